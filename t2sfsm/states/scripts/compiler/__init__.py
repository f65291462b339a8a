"""Recompiles a generator function so that it can be entered at any `yield`."""
