"""Training word vectors, and judging them by analogies."""
