"""Mapping the positions and counts of a story onto an edited script, after a load or reload."""
