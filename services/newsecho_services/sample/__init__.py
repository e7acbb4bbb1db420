"""A small sample in English and Portuguese. Every post, article, place and outlet in it is invented."""

from pathlib import Path

NEWS = Path(__file__).with_name("news.jsonl")
POSTS = Path(__file__).with_name("posts.jsonl")
# The rest of the same day, for the monitor: other outlets' reports, a second flood that looks like the first, and
# enough posts for a story to take off, with replies and quotes. Talk of a gas leak comes before its article, and talk
# of bees never gets one.
DAY_NEWS = Path(__file__).with_name("day-news.jsonl")
DAY_POSTS = Path(__file__).with_name("day-posts.jsonl")
# The day is seen from this outlet's desk.
OUR_OUTLET = "Invented Gazette"
