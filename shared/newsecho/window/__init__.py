"""The sliding window of articles and its indexes."""
