"""Whether a text is English."""

import functools

import regex

_WORD = regex.compile(r"(?<![#@\w])\p{L}+")
# An English text has at least this share of its letters in the commonest English words.
_ENGLISH_WORDS, _ENGLISH_SHARE, _ENGLISH_SHARE_WITH_NAMES, _FEWEST_WORDS = 25_000, 0.62, 0.45, 3


def is_english(text: str) -> bool:
    """Judged by the words, since tags are often missing or wrong. Names, which no word list has, are left out."""
    words = _WORD.findall(text)
    plain = [word for word in words if not word[0].isupper()]
    # In title case or capitals, names cannot be told from the other words.
    judged, least = (plain, _ENGLISH_SHARE) if len(plain) >= _FEWEST_WORDS else (words, _ENGLISH_SHARE_WITH_NAMES)
    common = _common_english()
    return sum(len(word) for word in judged if word.lower() in common) >= least * sum(map(len, judged))


@functools.cache
def _common_english() -> frozenset[str]:
    import wordfreq

    return frozenset(wordfreq.top_n_list("en", _ENGLISH_WORDS, "small"))
