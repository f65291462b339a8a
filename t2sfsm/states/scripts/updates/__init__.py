"""Maps a saved run onto a version of its function that was edited after the save."""
