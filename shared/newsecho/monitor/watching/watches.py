"""All the watches, as a fold over the ledger's changes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.settings import KEPT_CHARACTERS
from newsecho.monitor.phrases import cues_of, terms_of
from newsecho.monitor.watching.watch import Watch
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.text.terms import Memo

# The watches have equal shares of so many posts, so that a broad one cannot push out those of the others.
MOST_WATCHES, MOST_WATCHED_POSTS = 100, 300_000
_CHUNKS_REMEMBERED = 300_000


class Sieve:
    """Finds the watches that a text is about. Most of its words have been seen before, and cost one look-up each."""

    def __init__(self, watches: Iterable[Watch]) -> None:
        self._watches = list(watches)
        # For each cue, a bit for each watch that has it.
        self._bits: defaultdict[str, int] = defaultdict(int)
        for place, watch in enumerate(self._watches):
            for cue in watch.filter.cues:
                self._bits[cue] |= 1 << place
        self._bits_of_chunk = Memo(self._find_bits, _CHUNKS_REMEMBERED).__getitem__

    def watches_of(self, text: str) -> list[Watch]:
        """It reads as much of the text as is kept, so that a post gives the same answer later."""
        text = text[:KEPT_CHARACTERS]
        if not (bits := reduce(or_, filter(None, map(self._bits_of_chunk, text.split())), 0)):
            return []
        terms, found = terms_of(text), []
        while bits:
            bits ^= 1 << (place := bits.bit_length() - 1)
            if self._watches[place].filter.passes(terms):
                found.append(self._watches[place])
        return found

    def _find_bits(self, chunk: str) -> int:
        bits = 0
        for cue in cues_of(chunk):
            bits |= self._bits.get(cue, 0)
        return bits


class Watches:
    """Each sees matched and unmatched posts alike, and takes none from a story or from another watch."""

    def __init__(self) -> None:
        # In the order in which they were added.
        self.by_id: dict[str, Watch] = {}
        self._sieve = Sieve(())

    def put(self, watch: Watch) -> None:
        """Add it, in place of any with its id."""
        self.by_id[watch.id] = watch
        self._rearrange()

    def remove(self, watch_id: str) -> None:
        """It must be there."""
        del self.by_id[watch_id]
        self._rearrange()

    def count(self, changes: Sequence[Change], sequence: int = 0, *, only_sequence: bool = True) -> None:
        """Follow the ledger's changes. `sequence` is as in `Monitor.count`, and may be one of several."""
        if not self.by_id:
            return
        places: defaultdict[str, list[int]] = defaultdict(list)
        closings: dict[int, Change] = {}
        found: defaultdict[Watch, dict[int, Matched]] = defaultdict(dict)
        for place, change in enumerate(changes):
            if isinstance(change, Deleted):
                places[change.post_id].append(place)
            elif isinstance(change, Closed):
                # The ledger names only the matched posts that go, so here the closing's place must decide.
                closings[place] = replace(change, through=math.inf) if only_sequence and change.in_order else change
            elif not change.from_parent:
                places[change.post.id].append(place)
                for watch in self._sieve.watches_of(change.post.text):
                    found[watch][place] = Matched(change.post, [watch.match(change.post)], change.edited)
        for watch in self.by_id.values():
            own: dict[int, Change] = dict(found[watch])
            for post_id in (watch.post_ids() & places.keys()).union(one.post.id for one in found[watch].values()):
                own.update({place: _leaving(changes[place]) for place in places[post_id] if place not in own})
            if own or (closings and len(watch)):
                own.update(closings)
                watch.count([own[place] for place in sorted(own)], sequence)

    def _rearrange(self) -> None:
        self._sieve = Sieve(self.by_id.values())
        for watch in self.by_id.values():
            watch.set_capacity(MOST_WATCHED_POSTS // len(self.by_id))


def _leaving(change: Change) -> Change:
    """The change, for a watch that its post is not about."""
    return Unmatched(change.post, Reason.NO_CANDIDATE, change.edited) if isinstance(change, Matched) else change
