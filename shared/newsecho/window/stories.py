"""Grouping wire copies and near-identical coverage into stories."""

import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Longs, kernel
from newsecho.core.records import stable_id
from newsecho.text.terms import Memo

_OPENING_WORDS = 150
_SUBJECT_WORDS = 60
# In a text this short, a headline with or without a summary, any word may be the subject.
_SHORT_TEXT = 40
_LEAST_OF_TITLE = 0.2
_MINHASHES = 6
_COMPARED_A_MINHASH = 3
# The share of the shorter opening's word pairs that the other must have, and of the longer's.
_LEAST_OF_SHORTER, _LEAST_OF_LONGER = 0.6, 0.15

_hash_of = Memo(lambda word: zlib.crc32(word.encode(errors="replace"))).__getitem__


class _Print(NamedTuple):
    """An article as sorted hashes."""

    story_id: str
    pairs: Longs
    words: Longs
    subject: Longs


class Stories:
    """Gives an article the story of a held article that it copies, or a new one. Stories never merge."""

    def __init__(self) -> None:
        self._prints: dict[str, _Print] = {}
        # Copies share most word pairs, so they very likely share one of their smallest pair hashes.
        self._by_minhash: dict[int, list[str]] = {}

    def assign(self, article_id: str, words: list[str], title_length: int, story_id: str | None = None) -> str:
        """The article's story: `story_id` if given, and for an edit the one it already has."""
        new = _take_print(words, title_length)
        if article_id in self._prints:
            story_id = story_id or self._prints[article_id].story_id
            self.remove(article_id)
        minhashes = new.pairs[:_MINHASHES].tolist()
        # An id may come again with other news, also when the monitor alone still has the story that it began.
        story_id = story_id or self._story_of_copy(new, minhashes) or stable_id("story", article_id, *words[:20])
        self._prints[article_id] = new._replace(story_id=story_id)
        for minhash in minhashes:
            self._by_minhash.setdefault(minhash, []).append(article_id)
        return story_id

    def remove(self, article_id: str) -> None:
        for minhash in self._prints.pop(article_id).pairs[:_MINHASHES].tolist():
            self._by_minhash[minhash].remove(article_id)
            if not self._by_minhash[minhash]:
                del self._by_minhash[minhash]

    def _story_of_copy(self, new: _Print, minhashes: list[int]) -> str | None:
        holders = (self._by_minhash.get(minhash, [])[-_COMPARED_A_MINHASH:] for minhash in minhashes)
        for article_id in dict.fromkeys(holder for some in holders for holder in some):
            if _same_story(new, self._prints[article_id]):
                return self._prints[article_id].story_id
        return None


def _take_print(words: list[str], title_length: int) -> _Print:
    hashes = np.fromiter(map(_hash_of, words), np.int64, len(words))
    opening = hashes[:_OPENING_WORDS]
    pairs = (opening[:-1] * 31 + opening[1:]) * 2654435761 % 4294967291
    counts = Counter(words[:_OPENING_WORDS])
    is_short = len(words) <= _SHORT_TEXT
    # Outlets reword a headline that sums up the text. Over boilerplate, or no text, it is all there is to go by.
    title, body = words[:title_length], words[title_length:_SUBJECT_WORDS]
    sums_up = sum(counts[word] > 1 for word in title) >= _LEAST_OF_TITLE * len(title)
    named = [word for word in title if not sums_up or counts[word] > 1]
    subject = [_hash_of(word) for word in named + [word for word in body if is_short or counts[word] > 1]]
    return _Print("", _distinct(pairs), _distinct(hashes), _distinct(np.array(subject, np.int64)))


def _same_story(one: _Print, other: _Print) -> bool:
    shorter, longer = sorted((len(one.pairs), len(other.pairs)))
    if _shared(one.pairs, other.pairs) < max(_LEAST_OF_SHORTER * shorter, _LEAST_OF_LONGER * longer):
        return False
    # Two reports can share a template and differ only in the place: each then has a subject the other lacks.
    return any(_shared(a.subject, b.words) == len(a.subject) for a, b in ((one, other), (other, one)))


def _distinct(values: Longs) -> Longs:
    """Several times quicker than `np.unique` on a few hundred values."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


@kernel
def _shared(one: Longs, other: Longs) -> int:
    i = j = count = 0
    while i < len(one) and j < len(other):
        a, b = one[i], other[j]
        count += a == b
        i += a <= b
        j += b <= a
    return count
