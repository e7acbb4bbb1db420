"""Finding stories by the words of their headlines, however they are typed."""

import re
import unicodedata
from collections.abc import Iterable

import regex

from newsecho.text.terms import strip_accents

# The modifier letter apostrophe is punctuation too.
_WORD = regex.compile(r"(?V1)[\p{L}\p{M}\p{N}--ʼ]+")
_QUOTED = re.compile('["“”„«»]([^"“”„«»]*)["“”„«»]')


def searched_text(lines: Iterable[str]) -> str:
    """What the terms are looked for in. A phrase does not run from one line into the next."""
    return "\n".join(dict.fromkeys(f" {_folded(line)} " for line in lines))


def search_terms(search: str) -> list[str]:
    """What a searched text must hold: each quoted phrase as whole words, and each other word as part of any."""
    phrases = [f" {phrase} " for phrase in map(_folded, _QUOTED.findall(search)) if phrase]
    return list(dict.fromkeys([*phrases, *filter(None, map(_folded, _QUOTED.sub(" ", search).split()))]))


def _folded(text: str) -> str:
    return " ".join(_WORD.findall(strip_accents(unicodedata.normalize("NFKC", text)).casefold()))
