"""Turns pygame events into actions, in the built-in loop or in a host loop."""
