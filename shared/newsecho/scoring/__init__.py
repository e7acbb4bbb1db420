"""Features, their fitted weights, the bounds that skip work, and the reranker."""
