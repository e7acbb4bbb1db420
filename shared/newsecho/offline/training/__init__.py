"""Training word vectors, and testing them on analogies."""
