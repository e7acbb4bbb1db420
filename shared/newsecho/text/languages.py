"""Language tags, the languages whose word frequencies are known, and whether a text is English."""

import functools

import regex

from newsecho.core.errors import InputError

# Undetermined, several, and no words at all. X also uses the private range qaa-qtz for such posts.
_NO_LANGUAGE = frozenset({"", "und", "mul", "zxx", "art"})
# Monitoring tools write a language's name, and catalogues its three-letter code.
_OTHER_NAMES = {
    name: code
    for code, names in {
        "en": "eng english inglês ingles",
        "pt": "por portuguese português portugues",
        "es": "spa spanish espanhol español",
        "fr": "fra fre french francês français",
    }.items()
    for name in names.split()
}

_WORD = regex.compile(r"(?<![#@\w])\p{L}+")
# An English text has at least this share of its letters in the commonest English words.
_ENGLISH_WORDS, _ENGLISH_SHARE, _ENGLISH_SHARE_WITH_NAMES, _FEWEST_WORDS = 25_000, 0.62, 0.45, 3


def primary_language(tag: str | None) -> str | None:
    """`pt` for `pt-BR`, and None for a tag that names no language."""
    if tag and len(tag) == 2 and tag.isalpha():
        return tag.lower()
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0].partition(" (")[0]
    code = _OTHER_NAMES.get(code, code)
    return None if code in _NO_LANGUAGE or (len(code) == 3 and "qaa" <= code <= "qtz") else code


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


def require_word_list(language: str) -> None:
    """Raise InputError unless the language's word frequencies are known."""
    import wordfreq

    if language not in (available := wordfreq.available_languages()):
        raise InputError(f"No word list for {language!r}. There are: {' '.join(sorted(available))}.")
