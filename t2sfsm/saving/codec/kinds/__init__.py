"""How each type that is not saved field by field is converted to and from a list of values."""
