"""The states that type a line or ask a question in a window."""
