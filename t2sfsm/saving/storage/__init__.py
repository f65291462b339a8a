"""The files of a save directory: slots and settings, and the thread that writes them."""
