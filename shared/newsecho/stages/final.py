"""For posts that have an end, such as a file's: each reply once, as it stands when its parents have been read."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.errors import NewsechoError
from newsecho.core.iteration import batched
from newsecho.core.records import Match, Post, Retraction
from newsecho.stages.changes import Deleted, Matched, Unmatched
from newsecho.stages.ledger import Settled

# Past this many, the oldest are given as they then stand.
MOST_WITHHELD = 250_000
_POSTS_A_PART = 4096


@dataclass(slots=True)
class _Row:
    """A post's outcome, and the records to give in its place."""

    post: Post
    reason: int
    matches: list[Match]
    records: list[Match | Retraction]
    is_withheld: bool = False


def final_outcomes(batches: Iterable[Settled], capacity: int = MOST_WITHHELD) -> Iterator[Settled]:
    """A ledger's batches, with the posts that a parent may yet change withheld until the end.

    So none is given a match that is then retracted. The last batch keeps its order, and what earlier ones withheld
    comes just before it. The batches' `changes` may be left out.
    """
    withholding = _Withholding(capacity)
    try:
        for settled in batches:
            yield from withholding.add(settled)
    except NewsechoError:
        # What was matched before a file turned out to be unreadable is not lost.
        yield from withholding.finish()
        raise
    yield from withholding.finish()


class _Withholding:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._withheld = OrderedDict[str, _Row]()
        # The latest batch, if it has withheld posts: it may be the last. And the records that come after its posts'.
        self._latest: list[_Row] = []
        self._rest: list[Match | Retraction] = []
        self._tally = Tally()

    def add(self, settled: Settled) -> Iterator[Settled]:
        """Take in the ledger's next batch, and give what is ready."""
        yield from self._release([row for row in self._latest if not row.is_withheld])
        excess = [self._withheld.popitem(last=False)[1] for _ in range(len(self._withheld) - self._capacity)]
        yield from _parts(excess)
        if not (self._withheld or settled.provisional):
            yield settled
            return
        decisions = settled.decisions
        for place in settled.provisional:
            post = decisions.posts[place]
            self._withheld[post.id] = _Row(post, Reason.DELETED, [], [], is_withheld=True)
        self._follow(settled)
        self._latest, self._rest = self._rows_of(settled)
        self._tally = decisions.tally

    def finish(self) -> Iterator[Settled]:
        """Give all the rest."""
        withheld = self._withheld
        for row in self._latest:
            if row.is_withheld:
                del withheld[row.post.id]
        yield from _parts(list(withheld.values()))
        yield from self._release(self._latest)

    def _release(self, rows: list[_Row]) -> Iterator[Settled]:
        if self._latest or self._rest:
            settled = _settled(rows, self._tally)
            settled.records.extend(self._rest)
            self._latest, self._rest = [], []
            yield settled

    def _follow(self, settled: Settled) -> None:
        for change in settled.changes:
            if isinstance(change, Deleted) and (row := self._withheld.get(change.post_id)):
                row.reason, row.matches, row.records = Reason.DELETED, [], []
            elif isinstance(change, Matched | Unmatched) and (row := self._withheld.get(change.post.id)):
                row.reason = Reason.MATCHED if isinstance(change, Matched) else change.reason
                row.matches = change.matches if isinstance(change, Matched) else []
                row.post, row.records = change.post, list(row.matches)

    def _rows_of(self, settled: Settled) -> tuple[list[_Row], list[Match | Retraction]]:
        decisions, withheld, provisional = settled.decisions, self._withheld, set(settled.provisional)
        records = [record for record in settled.records if record.post_id not in withheld]
        rows, given = [], 0
        for place, (post, reason) in enumerate(zip(decisions.posts, decisions.reasons.tolist(), strict=True)):
            if place in provisional:
                rows.append(withheld[post.id])
            elif post.id not in withheld:
                matches = decisions.matches.get(place, [])
                end = records.index(matches[-1], given) + 1 if matches else given
                rows.append(_Row(post, reason, matches, records[given:end]))
                given = end
        return rows, records[given:]


def _parts(rows: list[_Row]) -> Iterator[Settled]:
    return (_settled(some, Tally()) for some in batched(rows, _POSTS_A_PART))


def _settled(rows: list[_Row], tally: Tally) -> Settled:
    reasons = np.array([row.reason for row in rows], np.uint8)
    matches = {place: row.matches for place, row in enumerate(rows) if row.matches}
    decisions = Decisions([row.post for row in rows], reasons, matches, tally)
    return Settled(decisions, [record for row in rows for record in row.records], [], [])
