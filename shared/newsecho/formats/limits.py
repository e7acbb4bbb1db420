"""Sizes past which input is refused."""

# One line, table row or JSON value, in characters. A full page of X's API is about a megabyte.
MAX_RECORD = 16 << 20
# Text deflates to about a fifth of its size, and a compression bomb to a thousandth.
MAX_INFLATION = 300
MAX_FEED_BYTES = 10 << 20
MAX_FEED_DEPTH = 1000

TOO_LONG = f"longer than the limit of {MAX_RECORD >> 20} MiB for one record"
