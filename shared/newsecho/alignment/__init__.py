"""A matrix that maps one space of word vectors into another, and its file."""
