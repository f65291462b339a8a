"""Rewind and replay: snapshots combined with recorded input."""
