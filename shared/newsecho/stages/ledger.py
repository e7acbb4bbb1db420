"""The stateful last step of `score`: decisions become matches and retractions."""

import copy
import math
from collections import OrderedDict
from typing import NamedTuple

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.records import Match, Post, Retraction, epoch_seconds, stable_id
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched

# How many matched posts, deleted posts and deleted accounts are remembered, each. The oldest go first.
CAPACITY = 1_000_000

# The name of one thing that a ledger knows: ("matched" or "deleted", a post's id) or ("closed", an author).
Fact = tuple[str, str]


class Settled(NamedTuple):
    # As given, but a post that is known to be deleted has no match.
    decisions: Decisions
    # For subscribers, in order.
    records: list[Match | Retraction]
    changes: list[Change]


class Ledger:
    """A fold over decisions: giving a new ledger the same decisions again restores it.

    With `journal`, it can instead be stored piecemeal: see `take_changes` and `restore`.
    """

    def __init__(self, capacity: int = CAPACITY, *, journal: bool = False) -> None:
        self._capacity = capacity
        self._journal = journal
        self._changes: dict[Fact, tuple[str, ...] | None] = {}
        # A matched post's author, then its articles' ids.
        self._matched: OrderedDict[str, tuple[str, ...]] = OrderedDict()
        self._posts_of_author: dict[str, dict[str, None]] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        # When each account was deleted. One that is reopened may post again after that.
        self._closed: OrderedDict[str, float] = OrderedDict()

    def settle(self, decisions: Decisions) -> Settled:
        settled = copy.copy(decisions)
        settled.matches, settled.reasons = dict(decisions.matches), decisions.reasons.copy()
        records: list[Match | Retraction] = []
        changes: list[Change] = []
        matches, matched, deleted, closed = settled.matches, self._matched, self._deleted, self._closed
        for place, post in enumerate(decisions.posts):
            if post.deleted and post.id:
                records += self._delete(post.id)
                changes.append(Deleted(post.id))
            elif post.deleted:
                gone = self._close(post.author or "", epoch_seconds(post.created_at))
                records += gone
                changes += [Deleted(one.post_id) for one in gone]
                changes.append(Closed(post.author or "", post.created_at.timestamp() if post.created_at else math.inf))
            elif post.id in deleted or (post.author in closed and not self._reopened(post)):
                matches.pop(place, None)
                settled.reasons[place] = Reason.DELETED
                # A ledger stored part-way through a deletion can still have it.
                records += self._forget(post.id)
            elif place in matches or (post.id in matched and self._is_informed(settled, place)):
                records += self._replace(post, matches.get(place, []))
                changes.append(
                    Matched(post, matches[place]) if place in matches else Unmatched(post, settled.reason(place))
                )
            elif post.id not in matched:
                changes.append(Unmatched(post, settled.reason(place)))
        return Settled(settled, records, changes)

    def take_changes(self) -> dict[Fact, tuple[str, ...] | None]:
        """The facts that changed since the last call, the latest last. A forgotten one's value is None."""
        changes, self._changes = self._changes, {}
        return changes

    def restore(self, fact: Fact, value: tuple[str, ...] | None) -> None:
        """Take up one stored change. Give them in the order in which they were taken."""
        kind, name = fact
        if kind == "matched":
            self._forget(name)
            if value is not None:
                self._remember(name, value)
        elif value is None:
            (self._deleted if kind == "deleted" else self._closed).pop(name, None)
        elif kind == "deleted":
            self._deleted[name] = None
        else:
            self._closed[name] = float(value[0])
        self._changes.pop(fact, None)

    def _note(self, kind: str, name: str, value: tuple[str, ...] | None) -> None:
        if self._journal:
            self._changes.pop((kind, name), None)
            self._changes[kind, name] = value

    def _remember(self, post_id: str, author_and_articles: tuple[str, ...]) -> None:
        self._matched[post_id] = author_and_articles
        self._note("matched", post_id, author_and_articles)
        if author := author_and_articles[0]:
            self._posts_of_author.setdefault(author, {})[post_id] = None

    @staticmethod
    def _is_informed(decisions: Decisions, place: int) -> bool:
        """A repeat that comes after its article has expired says nothing against the earlier match."""
        return decisions.reason(place) != Reason.TOO_OLD

    def _reopened(self, post: Post) -> bool:
        return epoch_seconds(post.created_at) > self._closed.get(post.author or "", math.inf)

    def _replace(self, post: Post, matches: list[Match]) -> list[Match | Retraction]:
        articles = [match.article_id for match in matches]
        retractions = [old for old in self._forget(post.id) if old.article_id not in articles]
        if matches:
            self._remember(post.id, (post.author or "", *articles))
            if len(self._matched) > self._capacity:
                self._forget(next(iter(self._matched)))
        return [*retractions, *matches]

    def _delete(self, post_id: str) -> list[Retraction]:
        self._deleted[post_id] = None
        self._note("deleted", post_id, ())
        if len(self._deleted) > self._capacity:
            self._note("deleted", self._deleted.popitem(last=False)[0], None)
        return self._forget(post_id)

    def _close(self, author: str, closed: float) -> list[Retraction]:
        # A repeat must spare what the account has posted since it reopened.
        if closed <= self._closed.get(author, math.nan):
            return []
        retractions = [one for post_id in list(self._posts_of_author.get(author, ())) for one in self._delete(post_id)]
        # Noted last, so that a closing that was only partly stored is done again.
        self._closed[author] = closed
        self._note("closed", author, (repr(closed),))
        if len(self._closed) > self._capacity:
            self._note("closed", self._closed.popitem(last=False)[0], None)
        return retractions

    def _forget(self, post_id: str) -> list[Retraction]:
        author, *articles = self._matched.pop(post_id, ("",))
        if articles:
            self._note("matched", post_id, None)
        if author:
            del self._posts_of_author[author][post_id]
            if not self._posts_of_author[author]:
                del self._posts_of_author[author]
        return [Retraction(stable_id(post_id, article), post_id, article) for article in articles]
