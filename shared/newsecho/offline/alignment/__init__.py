"""Fitting the matrix between two spaces of word vectors."""
