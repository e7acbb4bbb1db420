"""All the watches, as a fold over the ledger's changes."""

from collections import defaultdict
from collections.abc import Sequence

from newsecho.batches.kinds import Reason
from newsecho.monitor.watching.sieve import Sieve
from newsecho.monitor.watching.watch import Watch
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched

# The watches have equal shares of so many posts, so that a broad one cannot push out those of the others.
MOST_WATCHES, MOST_WATCHED_POSTS = 100, 300_000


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

    def count(self, changes: Sequence[Change], sequence: int = 0) -> None:
        """Follow the changes that `Monitor.closing_by_place` gives. `sequence` is as in `Monitor.count`."""
        if not self.by_id:
            return
        places: defaultdict[str, list[int]] = defaultdict(list)
        closings: dict[int, Change] = {}
        standing: list[tuple[int, Matched | Unmatched]] = []
        for place, change in enumerate(changes):
            if isinstance(change, Deleted):
                places[change.post_id].append(place)
            elif isinstance(change, Closed):
                closings[place] = change
            elif not change.from_parent:
                places[change.post.id].append(place)
                standing.append((place, change))
        found: defaultdict[Watch, dict[int, Matched]] = defaultdict(dict)
        for number, watch in self._sieve.sift([one.post.text for _, one in standing]):
            place, one = standing[number]
            found[watch][place] = Matched(one.post, [watch.match(one.post)], one.edited)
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
