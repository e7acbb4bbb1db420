"""Judging and fitting the score on labelled posts."""
