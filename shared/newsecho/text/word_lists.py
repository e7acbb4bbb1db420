"""The languages whose word frequencies are known."""

from newsecho.errors import InputError


def require_word_list(language: str) -> None:
    import wordfreq

    if language not in (available := wordfreq.available_languages()):
        raise InputError(f"No word list for {language!r}. There are: {' '.join(sorted(available))}.")
