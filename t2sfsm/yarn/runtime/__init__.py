"""The states that play a compiled program, and the story state that they change."""
