"""What a question shows once it is typed: a list of options or a text field."""
