"""Word vector models: their files, where they come from, and look-up."""
