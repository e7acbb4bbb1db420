"""From raw text to words, index terms and links."""
