"""Joining two vector spaces by an orthogonal matrix."""
