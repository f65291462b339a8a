"""The base of the scenes that cover the game, and those that have no rows."""
