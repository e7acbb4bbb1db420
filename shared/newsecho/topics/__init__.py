"""Bursts of talk that no article covers yet."""
