"""The defaults, apart from the code so that a command's help needs no numerical library."""

from datetime import timedelta

HOLD_FOR = timedelta(hours=2)
HOLD_POSTS = 400_000
# Held posts may have this many characters on average, ids and links included. Bluesky's longest text has 300.
CHARACTERS_A_POST = 500
# A longer post is not held, since a few such would push all others out. X's longest text has 25,000.
LONGEST_POST = 50_000
