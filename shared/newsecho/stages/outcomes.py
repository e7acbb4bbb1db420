"""How each of a closed set of posts ends up, such as a data frame's or a request's. Nothing outlives the set."""

from array import array
from collections.abc import Iterable, Iterator, Sequence

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.events import digest_of, version_of
from newsecho.core.records import Match, Post
from newsecho.stages.changes import Deleted, Matched, Unmatched
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import CAPACITY, Ledger
from newsecho.stages.pipeline import Pipeline

# The ledger keeps a quarter as many facts about threads as about posts, and a row may hold two posts.
_FACTS_A_POST = 8


class Outcomes:
    """Edits, deletions and replies among the posts count as in a file. `expected` is about how many posts there are."""

    def __init__(self, pipeline: Pipeline, expected: int) -> None:
        self._pipeline = pipeline
        capacity = min(_FACTS_A_POST * (expected + 1), CAPACITY)
        self._ledger = Ledger(capacity, inheritance=Inheritance.of(pipeline.setup))
        # For each post that was decided: its row, and itself.
        self.places = array("q")
        self.posts: list[Post] = []
        # The cause for each row whose post made a stage fail.
        self.failures: dict[int, str] = {}
        self._reasons = bytearray()
        # For each post, whether its id is only its position. And the matches of those, by their place in `posts`.
        self._anonymous = bytearray()
        self._anonymous_matches: dict[int, list[Match]] = {}
        # The last change of each post that was ever matched, edited or deleted. Most posts are none of those.
        self._latest: dict[str, Matched | Unmatched | Deleted] = {}

    def add(self, posts: Sequence[Post], places: Iterable[int], *, anonymous: bool = False) -> None:
        """Match the next posts, which are from those rows. If `anonymous`, their ids are only their positions."""
        decisions = self._pipeline.decide(posts)
        if causes := {id(failure.post): failure.cause for failure in decisions.failures}:
            rows = list(zip(places, map(id, posts), strict=True))
            self.failures |= {place: causes[post] for place, post in rows if post in causes}
            places = [place for place, post in rows if post not in causes]
        if anonymous:
            # In the ledger, the post at position 1 would pass for an edit of the one whose id is 1, or for a parent.
            self._anonymous_matches |= {len(self.posts) + place: own for place, own in decisions.matches.items()}
        else:
            decisions = self._settle(decisions)
        self.places.extend(places)
        self.posts += decisions.posts
        self._reasons += decisions.reasons.tobytes()
        self._anonymous += bytes([anonymous]) * len(decisions.posts)

    def final(self) -> tuple[bytearray, dict[int, list[Match]]]:
        """Each post's `Reason`, and the matches that stand, by the post's place in `posts`."""
        reasons, matches = self._reasons.copy(), dict(self._anonymous_matches)
        for place, post, change in self._changed():
            if isinstance(change, Deleted):
                reasons[place] = Reason.DELETED
            elif change.post is not post and version_of(digest_of(change.post)) != version_of(digest_of(post)):
                reasons[place] = Reason.SUPERSEDED
            elif isinstance(change, Matched):
                reasons[place], matches[place] = Reason.MATCHED, change.matches
            else:
                reasons[place] = change.reason
        return reasons, dict(sorted(matches.items()))

    def _settle(self, decisions: Decisions) -> Decisions:
        settled, latest = self._ledger.settle(decisions), self._latest
        for change in settled.changes:
            if type(change) is Unmatched:
                if change.edited or change.post.id in latest:
                    latest[change.post.id] = change
            elif isinstance(change, Matched):
                latest[change.post.id] = change
            elif isinstance(change, Deleted):
                latest[change.post_id] = change
        return settled.decisions

    def _changed(self) -> Iterator[tuple[int, Post, Matched | Unmatched | Deleted]]:
        latest = self._latest
        return (
            (place, post, latest[post.id])
            for place, post in enumerate(self.posts)
            if post.id in latest and self._reasons[place] != Reason.DELETED and not self._anonymous[place]
        )
