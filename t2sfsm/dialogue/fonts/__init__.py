"""Font files, font fallback, and the measuring and rasterizing of text runs."""
