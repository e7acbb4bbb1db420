"""The defaults, apart from the code so that a command's help needs no numerical library."""

from datetime import timedelta

HOLD_FOR = timedelta(hours=2)
HOLD_POSTS = 400_000
