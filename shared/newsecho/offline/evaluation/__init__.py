"""Measuring the matcher on labelled folders, and fitting its score."""
