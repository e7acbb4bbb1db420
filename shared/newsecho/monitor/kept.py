"""The posts that the monitor keeps, by id, by author and by parent, and which go when there are too many."""

import heapq
from bisect import bisect_left
from collections.abc import Iterable, KeysView
from operator import attrgetter

from newsecho.monitor.mention import Mention

# An account floods once it holds a thousandth of the capacity. A small monitor still leaves each a few posts.
_FLOOD_SHARE, _LEAST_FLOOD = 0.001, 10

in_order = attrgetter("time", "number")


class KeptPosts:
    """Each post's mentions: one for each story that it was matched to."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._by_id: dict[str, tuple[Mention, ...]] = {}
        self._by_author: dict[str, set[str]] = {}
        self._by_parent: dict[str, set[str]] = {}
        self._wrong: set[str] = set()

    def __len__(self) -> int:
        return len(self._by_id)

    def __contains__(self, post_id: str) -> bool:
        return post_id in self._by_id

    def counted(self) -> int:
        """How many of the posts count for a story."""
        return len(self._by_id) - len(self._wrong)

    def ids(self) -> KeysView[str]:
        """Those of all the posts."""
        return self._by_id.keys()

    def get(self, post_id: str) -> tuple[Mention, ...]:
        """The mentions of a post, or none if it is not kept."""
        return self._by_id.get(post_id, ())

    def by_author(self, author: str) -> list[str]:
        """The ids of an author's posts."""
        return list(self._by_author.get(author, ()))

    def answers(self, post_id: str) -> Iterable[str]:
        """The ids of the replies to a post, and of its quotes."""
        return self._by_parent.get(post_id, ())

    def put(self, post_id: str, mentions: tuple[Mention, ...]) -> None:
        """Keep a post that is not kept."""
        self._by_id[post_id], first = mentions, mentions[0]
        if first.author:
            self._by_author.setdefault(first.author, set()).add(post_id)
        for parent in (first.reply_to, first.quote_of):
            if parent:
                self._by_parent.setdefault(parent, set()).add(post_id)
        if first.wrong and all(mention.wrong for mention in mentions):
            self._wrong.add(post_id)

    def pop(self, post_id: str) -> tuple[Mention, ...]:
        """Stop keeping a post, and give the mentions that it had."""
        if mentions := self._by_id.pop(post_id, ()):
            first = mentions[0]
            if first.author:
                _unfile(self._by_author, first.author, post_id)
            for parent in (first.reply_to, first.quote_of):
                if parent:
                    _unfile(self._by_parent, parent, post_id)
            self._wrong.discard(post_id)
        return mentions

    def flooding(self) -> list[Mention]:
        """If over the capacity, the oldest posts of the largest accounts, which cuts those down to one size."""
        if len(self) <= self.capacity:
            return []
        flood = max(int(self.capacity * _FLOOD_SHARE), _LEAST_FLOOD)
        floods = [posts for posts in self._by_author.values() if len(posts) > flood]
        sizes = [len(posts) for posts in floods]
        # From the highest down, to find the first that frees enough.
        levels = range(max(sizes, default=flood), flood - 1, -1)
        enough = bisect_left(levels, self._excess(), key=lambda level: sum(max(size - level, 0) for size in sizes))
        level = levels[min(enough, len(levels) - 1)]
        return [mention for posts in floods for mention in self._oldest(posts, len(posts) - level)]

    def surplus(self) -> list[Mention]:
        """If over the capacity, the oldest posts of all."""
        return self._oldest(self._by_id, self._excess()) if len(self) > self.capacity else []

    def _oldest(self, post_ids: Iterable[str], count: int) -> list[Mention]:
        return heapq.nsmallest(count, [self._by_id[post_id][0] for post_id in post_ids], key=in_order)

    def _excess(self) -> int:
        """Making room visits every post, so it frees a hundredth more than it must."""
        return len(self) - self.capacity * 99 // 100


def _unfile(index: dict[str, set[str]], key: str, post_id: str) -> None:
    if (filed := index.get(key)) is not None:
        filed.discard(post_id)
        if not filed:
            del index[key]
