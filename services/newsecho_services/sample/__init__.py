"""A small sample in English and Portuguese. Every post, article, place and outlet in it is invented."""

from pathlib import Path

NEWS = Path(__file__).with_name("news.jsonl")
POSTS = Path(__file__).with_name("posts.jsonl")
