"""Social text and news as lower-case content words, in linear time."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

import regex

from newsecho.text.compounds import split_compound
from newsecho.text.hashtags import split_cased
from newsecho.text.links import LINK
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import Memo

_ENTITY = re.compile(r"&#?\w{1,10};")
_INVISIBLE = regex.compile(r"[\u00ad\u200c-\u200f\u2060\ufeff\p{Variation_Selector}\p{Me}™℠]")
# Strokes and lines laid over or under each letter. None is an accent of a language that we read.
_LINES = re.compile("[\u0305\u0332-\u0338\u033f\u0347\u035e\u035f]")
# The styled alphabets that Unicode normalisation leaves: small capitals, and white letters on circles and squares.
_PLAIN_LETTERS = {
    **str.maketrans("ᴀʙᴄᴅᴇꜰғɢʜɪᴊᴋʟᴍɴᴏᴘꞯǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdeffghijklmnopqqrstuvwyz"),
    **{first + place: ord("a") + place for first in (0x1F150, 0x1F170) for place in range(26)},
    **{0x249C + place: ord("a") + place for place in range(26)},
}
# Two or more, since one alone is an emoji, a phonetic sign or a letter of another language.
_STYLED = re.compile("[{0}][^{0}]{{0,3}}[{0}]".format("".join(map(chr, _PLAIN_LETTERS))))
_TOKEN = regex.compile(
    r"(?<![\p{L}\p{N}])(?P<tag>[#@][\p{L}\p{M}\p{N}_]++)(?:@[\w.-]++)?"
    r"|(?P<initials>\p{L}(?:\.\p{L}(?![\p{L}\p{N}]))++)"
    r"|(?P<number>\d++(?:[.,]\d++)++)"
    r"|(?P<word>[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+(?:['’]\p{L}++)*+)"
)
# Handles that open a post say who is answered or quoted. Those further on are often its subject.
_ADDRESS = re.compile(r"(?:[.\s]*+(?:[Rr][Tt] )?@[\w.@-]++:?)++")
_ADDRESS_WITHIN = 5
_PUNCTUATION = ".,;:!?()[]\"'*-“”‘’…"
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$|['’]")
_THOUSANDS_MARK = re.compile(r"[.,](?=\d{3}(?!\d))")
_STRETCHED = re.compile(r"(\D)\1\1\1+")
# Spelled like stop words, but names when in capitals.
_ACRONYMS = {"US": "usa", "WHO": "w.h.o"}
_LONGEST_WORD = 40
# Unicode normalisation is quadratic in a run of combining marks, so long runs are taken in pieces.
_LONGEST_RUN = 500


class Tokenizer:
    """Drops links, emoji, punctuation and stop words; keeps accents; splits hashtags and handles."""

    def __init__(self, stop_words: frozenset[str] = STOP_WORDS, remembered: int = 500_000) -> None:
        self._stop_words = stop_words
        # Most space-separated chunks have been seen before, so most cost one look-up.
        self._words_of_chunk = Memo(self.split_chunk, remembered).__getitem__

    def __call__(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._words_of_chunk, without_address(text).split())))

    def split_chunk(self, chunk: str) -> tuple[str, ...]:
        """The words of a piece of text that has no space."""
        bare = chunk.strip(_PUNCTUATION)
        if bare.isascii() and bare.isalnum():
            word = _spell(bare)
            return (word,) if word not in self._stop_words and len(word) <= _LONGEST_WORD else ()
        if chunk.startswith(("http://", "https://")):
            return ()
        is_tag = bare.isascii() and bare[1:].isalnum() and bare[0] in "#@"
        words = _split_tag(bare) if is_tag else _scan(chunk)
        return tuple([word for word in words if word not in self._stop_words and len(word) <= _LONGEST_WORD])


def without_address(text: str) -> str:
    """The text less the handles that open a reply or a retweet."""
    if "@" in text[:_ADDRESS_WITHIN] and (address := _ADDRESS.match(text)):
        return text[address.end() :]
    return text


def _scan(chunk: str) -> Iterator[str]:
    if "&" in chunk:
        chunk = _ENTITY.sub(lambda entity: html.unescape(entity[0]), chunk)
    if "/" in chunk or "www." in chunk:
        chunk = LINK.sub(" ", chunk)
    for start in range(0, len(chunk), _LONGEST_RUN):
        run = chunk[start : start + _LONGEST_RUN]
        if not run.isascii():
            run = _LINES.sub("", _INVISIBLE.sub("", run))
            run = unicodedata.normalize("NFKC", run.translate(_PLAIN_LETTERS) if _STYLED.search(run) else run)
        for tag, initials, number, word in _TOKEN.findall(run):
            if word:
                yield _spell(word if word.isalnum() else _CLITIC.sub("", word.lower()))
            elif tag:
                yield from _split_tag(tag)
            elif initials:
                yield _spell(initials.replace(".", "").upper())
            else:
                yield _THOUSANDS_MARK.sub("", number).replace(",", ".")


def _split_tag(tag: str) -> list[str]:
    pieces = [_spell(piece) for piece in split_cased(tag)]
    if tag[0] == "@":
        # A handle's digits only tell it from a namesake's.
        return [piece for piece in pieces if not piece.isdigit()]
    return [word for piece in pieces for word in split_compound(piece)]


def _spell(word: str) -> str:
    lower = word.lower()
    return _STRETCHED.sub(r"\1", lower) if _STRETCHED.search(lower) else _ACRONYMS.get(word, lower)
