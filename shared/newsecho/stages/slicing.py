"""Cutting batches and joining them: to fit long posts in memory, and to find the post that makes a stage fail."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import astuple, replace

from newsecho.batches.kinds import Decisions, Failure, ShortlistedPosts, Tally, TokenizedPosts
from newsecho.core.settings import Settings
from newsecho.scoring.candidates import contender_count, wanted_pairs
from newsecho.window.leads import LEAD_WORDS

# A full batch of ordinary posts stays whole, and needs a small part of this, since few of its pairs are kept.
SLICE_BYTES = 320 << 20
# For a word of a post and a word of a lead. Both are held twice while they are laid end to end.
_COST_BYTES, _PLAN_BYTES = 2 * 4, 2 * 8


def slices(batch: TokenizedPosts, settings: Settings) -> list[slice]:
    """Runs of posts, each of which stays within `SLICE_BYTES` and one post more, were all its pairs kept."""
    word_counts = np.bincount(batch.owners, np.diff(batch.offsets), len(batch.posts))
    sizes = word_counts * LEAD_WORDS * (contender_count(settings) * _COST_BYTES + wanted_pairs(settings) * _PLAN_BYTES)
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // SLICE_BYTES)) + 1
    return [slice(*span) for span in pairwise([0, *starts.tolist(), len(sizes)])]


def slice_shortlisted(batch: ShortlistedPosts, some: slice) -> ShortlistedPosts:
    """Those posts, with the shortlists from the first to the last that they use."""
    places = range(len(batch.posts))[some]
    passages = {text: one for text, one in enumerate(batch.passages, len(batch.posts)) if one.post in places}
    own = batch.shortlist_of[[*places, *passages]]
    used = own[own >= 0].tolist()
    first, stop = min(used, default=0), max(used, default=-1) + 1
    return replace(
        batch,
        posts=batch.posts[some],
        alignments={place - places.start: version for place, version in batch.alignments.items() if place in places},
        reasons=batch.reasons[some],
        tally=Tally(),
        passages=[one._replace(post=one.post - places.start) for one in passages.values()],
        shortlist_of=np.where(own >= 0, own - first, -1),
        offsets=batch.offsets[first : stop + 1],
        ceilings=batch.ceilings[first:stop],
        linked=batch.linked[first:stop],
        keys=batch.keys[some],
    )


def joined(parts: Sequence[Decisions], failures: list[Failure]) -> Decisions:
    """The parts' posts as one batch, in order."""
    reasons = np.concatenate([np.empty(0, np.uint8), *(part.reasons for part in parts)])
    tally = Tally(*map(sum, zip(*(astuple(part.tally) for part in parts), strict=True)))
    whole = Decisions([], reasons, {}, tally, failures=failures)
    for part in parts:
        whole.matches |= {len(whole.posts) + place: matches for place, matches in part.matches.items()}
        whole.posts += part.posts
        whole.keys += part.keys
    return whole
