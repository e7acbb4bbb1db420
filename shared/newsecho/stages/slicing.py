"""Cutting a batch of long posts into portions, so that its vectors, word distances and plans fit in memory."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import astuple

from newsecho.batches.kinds import Decisions, Tally, TokenizedPosts
from newsecho.core.arrays import Longs
from newsecho.core.records import Post
from newsecho.core.settings import Settings
from newsecho.scoring.candidates import contender_count
from newsecho.stages.tokenize import MAX_POST_WORDS
from newsecho.text.numbering import used_words
from newsecho.window.leads import LEAD_WORDS

# A full batch of ordinary posts stays whole, and needs a small part of this, since few of its pairs are kept.
SLICE_BYTES = 1 << 28
# For a word of a post and a word of a lead. Both are held twice while they are laid end to end.
_COST_BYTES, _PLAN_BYTES = 2 * 4, 2 * 8
# Ordinary text has twice as many for each content word, so this errs towards small portions.
_CHARACTERS_A_WORD = 6


def slices(word_counts: Longs, settings: Settings) -> list[slice]:
    """Runs of posts, each of which stays within `PORTION_BYTES` and one post more, were all its pairs kept."""
    sizes = word_counts * LEAD_WORDS * (contender_count(settings) * _COST_BYTES + settings.wanted_pairs * _PLAN_BYTES)
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // SLICE_BYTES)) + 1
    return [slice(*span) for span in pairwise([0, *starts.tolist(), len(sizes)])]


def guess_word_counts(posts: Sequence[Post]) -> Longs:
    """For a caller that must cut its batches before they are tokenized."""
    lengths = np.array([len(post.text) for post in posts], np.int64)
    return np.minimum(lengths // _CHARACTERS_A_WORD + 1, MAX_POST_WORDS)


def slice_of(batch: TokenizedPosts, some: slice) -> TokenizedPosts:
    offsets = batch.offsets[some.start : some.stop + 1]
    words, tokens = used_words(batch.words, batch.tokens[offsets[0] : offsets[-1]])
    links = {place - some.start: urls for place, urls in batch.links.items() if some.start <= place < some.stop}
    return TokenizedPosts(batch.posts[some], words, tokens, offsets - offsets[0], links)


def joined(parts: Sequence[Decisions]) -> Decisions:
    whole = Decisions([], np.concatenate([part.reasons for part in parts]), {}, Tally())
    for part in parts:
        whole.matches |= {len(whole.posts) + place: matches for place, matches in part.matches.items()}
        whole.posts += part.posts
    whole.tally = Tally(*map(sum, zip(*(astuple(part.tally) for part in parts), strict=True)))
    return whole
