"""The window, and the loop that runs a game in it."""
