"""Language tags, and the languages whose word frequencies are known."""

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


def primary_language(tag: str | None) -> str | None:
    """`pt` for `pt-BR`, and None for a tag that names no language."""
    if tag and len(tag) == 2 and tag.isalpha():
        return tag.lower()
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0].partition(" (")[0]
    code = _OTHER_NAMES.get(code, code)
    return None if code in _NO_LANGUAGE or (len(code) == 3 and "qaa" <= code <= "qtz") else code


def require_word_list(language: str) -> None:
    """Raise InputError unless the language's word frequencies are known."""
    import wordfreq

    if language not in (available := wordfreq.available_languages()):
        raise InputError(f"No word list for {language!r}. There are: {' '.join(sorted(available))}.")
