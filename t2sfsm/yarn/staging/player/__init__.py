"""The game that plays a novel."""
