"""Whether a line's capitals can show its names."""

import re

# A line with no such word is in title case or capitals.
_LOWER_CASE_WORD = re.compile(r" (?!(?:with|from|over|into|amid|than|that|after|about|para|sobre)\b)[a-zß-öø-ÿ]{4}")


def is_prose(line: str) -> bool:
    """False for a line in title case or in capitals."""
    return bool(_LOWER_CASE_WORD.search(line))
