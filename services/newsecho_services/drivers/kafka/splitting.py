"""Part of a batch, for finding the post that makes a stage fail."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import EmbeddedPosts, ShortlistedPosts, Tally, TokenizedPosts
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize


def part_of(batch: Any, some: slice, load: Callable[[], Setup]) -> Any:
    """A batch of the same kind, with only those posts."""
    if isinstance(batch, ShortlistedPosts):
        return _shortlisted(batch, some)
    if not isinstance(batch, TokenizedPosts):
        return batch[some]
    # A batch's posts share its words, so the earlier stages are run again.
    tokenized = Tokenize().run(batch.posts[some])
    return load().embed().run(tokenized) if isinstance(batch, EmbeddedPosts) else tokenized


def _shortlisted(batch: ShortlistedPosts, some: slice) -> ShortlistedPosts:
    """It keeps the shortlists from the first to the last that those posts use: for one post, its own alone."""
    places, own = range(len(batch.posts))[some], batch.shortlist_of[some]
    used = own[own >= 0].tolist()
    first, stop = min(used, default=0), max(used, default=-1) + 1
    return replace(
        batch,
        posts=batch.posts[some],
        alignments={place - places.start: version for place, version in batch.alignments.items() if place in places},
        reasons=batch.reasons[some],
        tally=Tally(),
        shortlist_of=np.where(own >= 0, own - first, -1),
        offsets=batch.offsets[first : stop + 1],
        ceilings=batch.ceilings[first:stop],
        linked=batch.linked[first:stop],
    )
