"""The drawing of text blocks, panels and images, and its caches."""
