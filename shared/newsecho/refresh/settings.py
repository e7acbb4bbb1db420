"""What can be chosen about a refresh."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RefreshSettings:
    max_posts: int = 200_000
    # A new word must be used this often.
    min_count: int = 5
    # None makes more passes over fewer posts.
    epochs: int | None = None
    threads: int = 1
    # Of held-out anchors, the matrix must find at least this share. Shuffled pairs find about 1%.
    min_found: float = 0.05
