"""Giving new words a meaning from recent posts, and testing the result before it goes live."""
