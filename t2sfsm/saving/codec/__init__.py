"""Turns a graph of objects into JSON blocks, and back."""
