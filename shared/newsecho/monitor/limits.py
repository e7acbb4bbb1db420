"""The defaults, apart from the code so that a command's help needs no numerical library."""

from datetime import timedelta

HISTORY = timedelta(hours=72)
MOST_POSTS = 300_000
# Of each post. Cutting a long one bounds memory, where letting posts go sooner would lower the counts.
KEPT_CHARACTERS, KEPT_LINKS = 2000, 20
