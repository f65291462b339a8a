"""What a game draws in addition to its scenes: transitions and notices."""
