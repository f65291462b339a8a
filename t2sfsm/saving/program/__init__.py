"""The user's program: its modules, its variables, and what its source says about their values."""
