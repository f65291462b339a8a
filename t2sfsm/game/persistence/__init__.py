"""Connects a game to its slots, settings and automatic saves."""
