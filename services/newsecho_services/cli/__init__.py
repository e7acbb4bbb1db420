"""The `newsecho` command."""
