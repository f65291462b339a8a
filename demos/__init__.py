"""The demos. Each uses the public API alone."""
