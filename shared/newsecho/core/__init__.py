"""Records, events, settings and errors: what every other package shares."""
