"""The stages that take a batch of posts to matches."""
