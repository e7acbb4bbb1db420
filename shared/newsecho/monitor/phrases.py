"""Looking for a user's words in a text, whatever their case, accents and inflection, and inside hashtags."""

import re
from collections.abc import Iterable
from itertools import chain

from newsecho.core.errors import InputError
from newsecho.monitor.inflection import forms_of, frequency
from newsecho.text.terms import Memo, strip_accents, term_of
from newsecho.text.tokenizer import Tokenizer

# Each starts with its sign and only then looks behind, which makes the search several times faster.
_HANDLE = re.compile(r"@(?<!\w@)\w+(?:[.-]\w+)*")
_HASHTAG = re.compile(r"#(?<![\w&/]#)(\w+)")
# A phrase of so many letters is found at either end of a longer hashtag too. A shorter one would be there by chance.
_TAG_END = 6
_CHUNKS_REMEMBERED = 50_000

# With no stop words, so that "The Who" and "Casa de Papel" can be asked for.
_split = Tokenizer(frozenset()).split_chunk


def words_of(chunk: str) -> tuple[str, ...]:
    """The lower-case words of some text with no spaces. A handle is one word, with its @."""
    if "@" in chunk and "/" not in chunk and (handle := _HANDLE.search(chunk)):
        return (*_split(chunk[: handle.start()]), handle[0].lower())
    return _split(chunk)


def _term(word: str) -> str:
    return word if word[0] == "@" else term_of(word)


def _tags(text: str) -> list[str]:
    return [strip_accents(tag.lower()).replace("_", "") for tag in _HASHTAG.findall(text)] if "#" in text else []


_terms_of_chunk = Memo(lambda chunk: tuple(map(_term, words_of(chunk))), _CHUNKS_REMEMBERED).__getitem__


def terms_of(text: str) -> str:
    """What phrases are looked for in: the terms in order, then each hashtag whole."""
    terms = " ".join(chain.from_iterable(map(_terms_of_chunk, text.split())))
    return f" {terms} \n{''.join(f'#{tag} ' for tag in _tags(text))}"


def cues_of(chunk: str) -> list[str]:
    """What some text with no spaces has that may be among a phrase's `cues`."""
    return [*_terms_of_chunk(chunk), *tag_cues_of(chunk)]


def tag_cues_of(text: str) -> list[str]:
    """The cues that a text's hashtags give as wholes."""
    return [cue for tag in _tags(text) for cue in _tag_cues(tag)]


def handles_of(text: str) -> list[str]:
    """As they are among the cues."""
    return _HANDLE.findall(text.lower())


def _tag_cues(tag: str) -> tuple[str, str]:
    return f"#{tag[:_TAG_END]}", f"{tag[-_TAG_END:]}#"


class Phrase:
    """Words that stand together. Raises InputError if the text has none."""

    def __init__(self, text: str) -> None:
        self._words = [word for chunk in text.split() for word in words_of(chunk)]
        if not self._words:
            raise InputError(f"{text!r} has no word to look for")
        self._terms = [{word} if word[0] == "@" else set(map(term_of, forms_of(word))) for word in self._words]
        self._tag = strip_accents("".join(self._words))
        # That of its rarest word.
        self.frequency = min(map(frequency, self._words))

    def pattern(self) -> str:
        """A regular expression that finds it in what `terms_of` gives."""
        words = " ".join(f"(?:{'|'.join(map(re.escape, sorted(terms)))})" for terms in self._terms)
        tag = re.escape(self._tag)
        return rf" {words} |#{tag}|#\w*{tag} " if len(self._tag) >= _TAG_END else f" {words} |#{tag} "

    def cues(self, *, every_word: bool = False) -> set[str]:
        """A text that has the phrase has one of these. They stand for its rarest word, or with `every_word` for any."""
        pairs = zip(self._words, self._terms, strict=True)
        chosen = (terms for word, terms in pairs if every_word or frequency(word) == self.frequency)
        return set(_tag_cues(self._tag)).union(*chosen)


def any_of(phrases: Iterable[Phrase]) -> re.Pattern[str]:
    """Finds any of them in what `terms_of` gives. With none, it finds nothing."""
    return re.compile("|".join(phrase.pattern() for phrase in phrases) or r"\A(?!)")
