"""What a bridge makes of a batch's words, and how that enters the batch."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.arrays import Flags, Floats, Ints, Longs, kernel
from newsecho.retrieval.queries import SHORT_POST
from newsecho.text.cases import TRANSLATION, UNTRANSLATED
from newsecho.text.idf import general_idf
from newsecho.text.terms import term_of
from newsecho.vectors.model import Model


class Translations(NamedTuple):
    """Some of the words that a bridge was shown, by their places, as the news space sees them."""

    places: Longs
    terms: list[str]
    general_idf: Floats
    vectors: Floats

    @classmethod
    def as_words(cls, places: Longs, model: Model, rows: Longs, vectors: Floats) -> Self:
        """Each is looked up and weighed as the model's word of that row."""
        terms = [term_of(model.words[row]) for row in rows.tolist()]
        return cls(places, terms, general_idf(model.surprisal(rows)), vectors)


class Bridge(Protocol):
    """A way to read posts' words as words of the news."""

    def read(self, words: Sequence[str]) -> Translations:
        """The translations of those words that have one."""


def in_place_of_words(batch: EmbeddedPosts, posts: Flags, bridge: Bridge, table_rows: int) -> EmbeddedPosts:
    """The batch, with the words of those posts replaced by their translations."""
    batch, read = _enter(batch, posts, bridge, table_rows)
    return replace(batch, tokens=np.where(read >= 0, read, batch.tokens).astype(np.int32))


def beside_words(batch: EmbeddedPosts, posts: Flags, bridge: Bridge, table_rows: int) -> EmbeddedPosts:
    """The batch, with those posts' words both read and as they were: an article may well spell them as the post does.

    Readings take their words' places, so that phrases survive, and the words themselves follow the post.
    """
    batch, read = _enter(batch, posts, bridge, table_rows)
    owners = np.repeat(np.arange(len(batch.offsets) - 1), np.diff(batch.offsets))
    # Doubled, a bare name or a greeting would slip past the guard against very short posts.
    places = np.flatnonzero((read >= 0) & _are_long(batch.tokens, batch.offsets)[owners])
    tokens, cases = batch.tokens.copy(), batch.cases.copy()
    tokens[places], cases[places] = read[places], TRANSLATION
    ends = batch.offsets[owners[places] + 1]
    tokens, cases = np.insert(tokens, ends, batch.tokens[places]), np.insert(cases, ends, UNTRANSLATED)
    return replace(batch, tokens=tokens, cases=cases, offsets=batch.offsets + np.searchsorted(places, batch.offsets))


@kernel
def _are_long(tokens: Ints, offsets: Longs) -> Flags:
    """Whether each post has more than `SHORT_POST` distinct words."""
    are_long, seen = np.empty(len(offsets) - 1, np.bool_), np.empty(SHORT_POST + 1, np.int32)
    for post in range(len(are_long)):
        count = 0
        for token in tokens[offsets[post] : offsets[post + 1]]:
            if count <= SHORT_POST and token not in seen[:count]:
                seen[count] = token
                count += 1
        are_long[post] = count > SHORT_POST
    return are_long


def _enter(batch: EmbeddedPosts, posts: Flags, bridge: Bridge, table_rows: int) -> tuple[EmbeddedPosts, Longs]:
    """List the translations among the batch's words. Also gives each token's translation, or -1."""
    is_shown = np.repeat(posts[batch.owners], np.diff(batch.offsets))
    shown = np.flatnonzero(np.bincount(batch.tokens[is_shown], minlength=len(batch.words)))
    translations = bridge.read([batch.words[word] for word in shown.tolist()])
    words, numbers = shown[translations.places], np.arange(len(translations.places))
    translation_of = np.full(len(batch.words), -1)
    translation_of[words] = len(batch.words) + numbers
    longer = replace(
        batch,
        words=batch.words + [batch.words[word] for word in words.tolist()],
        terms=batch.terms + translations.terms,
        general_idf=np.concatenate([batch.general_idf, translations.general_idf]),
        rows=np.concatenate([batch.rows, table_rows + len(batch.composed) + numbers]),
        composed=np.concatenate([batch.composed, translations.vectors]),
    )
    return longer, np.where(is_shown, translation_of[batch.tokens], -1)
