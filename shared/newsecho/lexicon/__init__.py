"""Ways for a post's words to reach the news space when the news would not spell them so."""
