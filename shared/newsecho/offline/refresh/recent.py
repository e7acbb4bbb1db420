"""The posts that a refresh learns from."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

from newsecho.batches.kinds import TokenizedPosts
from newsecho.core.records import Post


class Heard(NamedTuple):
    # With spaces between.
    words: str
    author: str | None
    # The whole post, only if it has links.
    linking: Post | None


class RecentPosts:
    """The last `capacity` posts, as edited. Deleted posts teach nothing."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._posts: OrderedDict[str, Heard] = OrderedDict()
        self._closed_accounts: set[str | None] = set()

    def __len__(self) -> int:
        return len(self._posts)

    def add(self, batch: TokenizedPosts) -> None:
        for place, post in enumerate(batch.posts):
            self._posts.pop(post.id, None)
            if post.deletes_account:
                self._closed_accounts.add(post.author)
            elif words := batch.words_of(place):
                self._posts[post.id] = Heard(" ".join(words), post.author, post if place in batch.links else None)
                if len(self._posts) > self._capacity:
                    self._posts.popitem(last=False)

    def texts(self) -> list[str]:
        """Each once, so that a much-copied post counts as one. Sorted, so that the order of arrival does not count."""
        return sorted({heard.words for heard in self._standing()})

    def linking(self) -> list[Post]:
        """One post for each text that has links."""
        return list({heard.words: heard.linking for heard in self._standing() if heard.linking}.values())

    def _standing(self) -> Iterator[Heard]:
        return (heard for heard in self._posts.values() if heard.author not in self._closed_accounts)
