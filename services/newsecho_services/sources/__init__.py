"""Live sources of posts and news: Bluesky, Mastodon, X, and RSS and Atom feeds."""
