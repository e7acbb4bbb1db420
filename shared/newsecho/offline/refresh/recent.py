"""The posts that a refresh learns from."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from newsecho.batches.kinds import TokenizedPosts
from newsecho.core.records import Post
from newsecho.stages.changes import Closed, Deleted
from newsecho.stages.ledger import Ledger


class _RecentPost(NamedTuple):
    # With spaces between.
    words: str
    author: str | None
    # The whole post, only if it has links.
    linking: Post | None
    # How often its account had closed when it was read.
    closings: int


class RecentPosts:
    """The last `capacity` standing posts, as edited. Deleted posts teach nothing."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._ledger = Ledger()
        self._posts: OrderedDict[str, _RecentPost] = OrderedDict()
        self._closings: Counter[str | None] = Counter()

    def __len__(self) -> int:
        return len(self._posts)

    def add(self, batch: TokenizedPosts) -> None:
        """Take in the next records of the stream."""
        place_of = {id(post): place for place, post in enumerate(batch.posts)}
        for change in self._ledger.follow(batch.posts):
            if isinstance(change, Deleted):
                self._posts.pop(change.post_id, None)
            elif isinstance(change, Closed):
                self._closings[change.author] += 1
            else:
                post, place = change.post, place_of[id(change.post)]
                self._posts.pop(post.id, None)
                if words := batch.words_of(place):
                    linking = post if place in batch.links else None
                    self._posts[post.id] = _RecentPost(
                        " ".join(words), post.author, linking, self._closings[post.author]
                    )
                if len(self._posts) > self._capacity:
                    self._posts.popitem(last=False)

    def texts(self) -> list[str]:
        """Each once, so that a much-copied post counts as one. Sorted, so that the order of arrival does not count."""
        return sorted({post.words for post in self._standing()})

    def linking(self) -> list[Post]:
        """One post for each text that has links."""
        return list({post.words: post.linking for post in self._standing() if post.linking}.values())

    def _standing(self) -> Iterator[_RecentPost]:
        return (post for post in self._posts.values() if post.closings == self._closings[post.author])
