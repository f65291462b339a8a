"""`MenuScene`, and the ready-made menus that subclass it."""
