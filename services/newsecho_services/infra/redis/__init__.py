"""The window's log in Redis."""
