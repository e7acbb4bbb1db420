"""From recent posts to a lexicon."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from newsecho.alignment.mapping import Centre
from newsecho.alignment.matrix_file import Alignment, Method, Quality
from newsecho.alignment.neighbours import nearest
from newsecho.alignment.space import Space
from newsecho.alignment.translator import HUBNESS_WORDS, penalties
from newsecho.core.arrays import Floats, Longs, unit_rows
from newsecho.core.errors import InputError
from newsecho.core.records import Article, stable_id
from newsecho.lexicon.lexicon import Lexicon
from newsecho.offline.alignment.dictionary import dictionary_rows, pair_rows
from newsecho.offline.alignment.fitting import fit_supervised
from newsecho.offline.alignment.precision import hold_out, precision_at_1
from newsecho.offline.settings import RefreshSettings, TrainingSettings
from newsecho.offline.training.trainer import train, word_vectors
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.model import Model

FEWEST_POSTS = 1000
_WORDS_TRAINED, _FEWEST_EPOCHS, _MOST_EPOCHS = 4_000_000, 6, 15
# The learning rate times the epochs. With more, a small corpus is learned by heart and its synonyms drift apart.
_TOTAL_LEARNING = 0.6
# The vectors of rarer words are too noisy to fit on.
_ANCHOR_WORDS = 3000
# An anchor is found if its partner is among this share of the words, nearest first. So chance finds that share.
_FOUND_WITHIN = 0.01
_SHORTLIST = 20
# Unless posts use a new word this much like a known one, it is left without a meaning.
_LEAST_LIKENESS = 0.4


def train_post_space(texts: Sequence[str], settings: RefreshSettings) -> Space:
    """Word vectors learnt from these texts. Raises InputError if there are too few."""
    if len(texts) < FEWEST_POSTS:
        raise InputError(f"Too few posts to learn from: {len(texts):,} different texts, of {FEWEST_POSTS:,} needed.")
    words = sum(text.count(" ") + 1 for text in texts)
    epochs = settings.epochs or min(max(_WORDS_TRAINED // words, _FEWEST_EPOCHS), _MOST_EPOCHS)
    # No subwords: the news model already judges a word by its spelling, and what is wanted here is its use.
    training = TrainingSettings(
        subwords=False,
        window=2,
        epochs=epochs,
        learning_rate=_TOTAL_LEARNING / max(epochs, _FEWEST_EPOCHS),
        subsample=1e-3,
        min_count=settings.min_count,
        threads=settings.threads,
    )
    model = train((text.split() for text in texts), training)
    return Space(model.words, unit_rows(word_vectors(model)), stable_id(*model.words)[:16])


def make_candidate(
    posts: Space,
    news: Model,
    now: datetime,
    *,
    articles: Iterable[Article] = (),
    word_pairs: Sequence[tuple[str, str]] | None = None,
    fitted: Alignment | None = None,
) -> Lexicon:
    """The anchors are `word_pairs`, or else the words that both spaces have. A `fitted` matrix is only measured."""
    target, pairs = _paired_words(posts, news, word_pairs)
    anchors = pairs[np.isin(pairs[:, 0], np.unique(pairs[:, 0])[:_ANCHOR_WORDS])]
    testing = hold_out(anchors, posts)[1]
    if fitted is None:
        method: Method = "identical" if word_pairs is None else "dictionary"
        alignment = fit_supervised(posts, target, anchors, method, refinements=0)
    else:
        alignment = _measured_anew(fitted, posts, target, testing)
    mapped = alignment.mapping.apply(posts.vectors)
    new, meanings = _meanings(posts, target, pairs, mapped, _new_words(posts, news, articles))
    return Lexicon(
        news,
        replace(alignment, created_at=now),
        {posts.words[row]: target.words[meaning] for row, meaning in zip(new, meanings, strict=True)},
        mapped[new],
        _anchors_found(posts, target, testing, mapped),
    )


def _paired_words(posts: Space, news: Model, word_pairs: Sequence[tuple[str, str]] | None) -> tuple[Space, Longs]:
    """The news words that have a partner in the post space, and the pairs."""
    whole = Space.of(news)
    if word_pairs is None:
        pairs = pair_rows(zip(posts.words, posts.words, strict=True), posts, whole)
    else:
        pairs = dictionary_rows(word_pairs, posts, whole)
    rows, pairs[:, 1] = np.unique(pairs[:, 1], return_inverse=True)
    return Space([whole.words[row] for row in rows.tolist()], whole.vectors[rows], whole.fingerprint), pairs


def _measured_anew(fitted: Alignment, posts: Space, target: Space, testing: Longs) -> Alignment:
    if not len(testing):
        raise InputError("The post model and the news model share too few words to test the matrix on.")
    precision = precision_at_1(fitted.mapping, posts, target, testing)
    quality = Quality(fitted.quality.method, fitted.quality.pairs, precision.words, precision.csls, precision.cosine)
    return replace(fitted, quality=quality)


def _new_words(posts: Space, news: Model, articles: Iterable[Article]) -> Longs:
    """Numbers are not among them, nor what the articles write: that is mostly names, which need no other meaning."""
    tokenize = Tokenizer()
    written = {word for article in articles for word in tokenize(f"{article.title} {article.text}")}
    is_plain = np.array([word[0].isdigit() or word in written for word in posts.words], np.bool_)
    return np.flatnonzero((news.rows(posts.words) < 0) & ~is_plain)


def _meanings(posts: Space, target: Space, pairs: Longs, mapped: Floats, new: Longs) -> tuple[list[int], list[int]]:
    """The new words that get a meaning, and the news word for each.

    One matrix fits two unlike spaces only roughly. So it chooses, by CSLS, among the known words that posts use most
    like the new one.
    """
    centred = Centre.of(posts.vectors).remove(posts.vectors)
    likeness, places = nearest(centred[new], centred[pairs[:, 0]], _SHORTLIST)
    choices = pairs[places, 1]
    penalty = penalties(target.vectors, mapped[:HUBNESS_WORDS])
    cosines = np.array([target.vectors[some] @ mapped[row] for row, some in zip(new, choices, strict=True)])
    best = (2 * likeness + 2 * cosines.reshape(choices.shape) - penalty[choices]).argmax(axis=1)
    found = [
        (row, int(choices[place, best[place]]))
        for place, row in enumerate(new.tolist())
        if likeness[place, best[place]] >= _LEAST_LIKENESS
    ]
    found = [(row, meaning) for row, meaning in found if term_of(posts.words[row]) != term_of(target.words[meaning])]
    return [row for row, _ in found], [meaning for _, meaning in found]


def _anchors_found(posts: Space, target: Space, testing: Longs, mapped: Floats) -> dict[str, bool]:
    near = nearest(mapped[testing[:, 0]], target.vectors, max(int(_FOUND_WITHIN * len(target.words)), 1))[1]
    found = set(testing[(near == testing[:, 1:]).any(axis=1), 0].tolist())
    return {posts.words[row]: row in found for row in testing[:, 0].tolist()}
