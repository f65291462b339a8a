"""Pixel art of the village demo."""
