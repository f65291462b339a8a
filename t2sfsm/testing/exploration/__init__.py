"""`explore`, which plays every choice of a story or a game."""
