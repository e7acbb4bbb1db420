"""Fetching the pages of the articles that feeds only sum up."""
