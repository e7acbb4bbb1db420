"""The stateful last step of `score`: decisions become matches and retractions."""

import copy
import math
from collections import OrderedDict
from typing import NamedTuple

from newsecho.matching.batches import Decisions, Reason
from newsecho.records import Match, Post, Retraction, epoch_seconds, stable_id

# How many matched posts, deleted posts and deleted accounts are remembered, each. The oldest go first.
CAPACITY = 1_000_000


class Settled(NamedTuple):
    # As given, but a post that is known to be deleted has no match.
    decisions: Decisions
    # For subscribers, in order.
    records: list[Match | Retraction]


class Ledger:
    """A fold over decisions: giving a new ledger the same decisions again restores it."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        # A matched post's author, then its articles' ids.
        self._matched: OrderedDict[str, tuple[str, ...]] = OrderedDict()
        self._posts_of_author: dict[str, dict[str, None]] = {}
        self._deleted: OrderedDict[str, None] = OrderedDict()
        # When each account was deleted. One that is reopened may post again after that.
        self._closed: OrderedDict[str, float] = OrderedDict()

    def __call__(self, decisions: Decisions) -> Settled:
        settled = copy.copy(decisions)
        settled.matches, settled.reasons = dict(decisions.matches), decisions.reasons.copy()
        records: list[Match | Retraction] = []
        matches, matched, deleted, closed = settled.matches, self._matched, self._deleted, self._closed
        for place, post in enumerate(decisions.posts):
            if post.deleted:
                records += self._delete(post)
            elif post.id in deleted or (post.author in closed and not self._reopened(post)):
                matches.pop(place, None)
                settled.reasons[place] = Reason.DELETED
            elif place in matches or (post.id in matched and self._is_informed(settled, place)):
                records += self._replace(post, matches.get(place, []))
        return Settled(settled, records)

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
            self._matched[post.id] = (post.author or "", *articles)
            if post.author:
                self._posts_of_author.setdefault(post.author, {})[post.id] = None
            if len(self._matched) > self._capacity:
                self._forget(next(iter(self._matched)))
        return [*retractions, *matches]

    def _delete(self, post: Post) -> list[Retraction]:
        if post.deletes_account:
            self._closed[post.author or ""] = epoch_seconds(post.created_at)
            post_ids = list(self._posts_of_author.get(post.author or "", ()))
        else:
            post_ids = [post.id]
        self._deleted.update(dict.fromkeys(post_ids))
        for remembered in (self._deleted, self._closed):
            while len(remembered) > self._capacity:
                remembered.popitem(last=False)
        return [retraction for post_id in post_ids for retraction in self._forget(post_id)]

    def _forget(self, post_id: str) -> list[Retraction]:
        author, *articles = self._matched.pop(post_id, ("",))
        if author:
            del self._posts_of_author[author][post_id]
            if not self._posts_of_author[author]:
                del self._posts_of_author[author]
        return [Retraction(stable_id(post_id, article), post_id, article) for article in articles]
