"""The defaults, apart from the code so that a command's help needs no numerical library."""

from datetime import timedelta

HISTORY = timedelta(hours=72)
MOST_POSTS = 300_000
