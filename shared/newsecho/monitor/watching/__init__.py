"""Watches: subjects that a user names, counted like stories."""
