"""Finding a post's candidate articles in the window, by BM25 and by FAISS."""
