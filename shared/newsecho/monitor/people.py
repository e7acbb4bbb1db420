"""Who drove a story."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from newsecho.monitor.mention import UNDATED, Mention

PeopleOrder = Literal["drew", "earliest", "followers", "posts"]


class Person(NamedTuple):
    """An author of some posts. Replies and quotes are other authors', among the same posts."""

    author: str
    handle: str | None
    followers: int | None
    posts: int
    replies: int
    quotes: int
    reposts: int
    likes: int
    first: Mention
    # The post that drew most.
    best: Mention

    @property
    def drew(self) -> int:
        """Replies, quotes and reposts."""
        return self.replies + self.quotes + self.reposts


class People:
    """The authors of some posts, which must be in order of time. A post with no author is nobody's."""

    def __init__(self, mentions: Sequence[Mention]) -> None:
        self._posts: dict[str, list[Mention]] = {}
        for mention in mentions:
            if mention.author:
                self._posts.setdefault(mention.author, []).append(mention)
        self._author_of = {one.post_id: one.author for one in mentions if one.author}
        self._replies = self._answers([(one.reply_to, one.author) for one in mentions if one.reply_to])
        self._quotes = self._answers([(one.quote_of, one.author) for one in mentions if one.quote_of])
        self._mentions = mentions

    def ranked(self, order: PeopleOrder) -> list[str]:
        """All the authors, best first, and of equals the earliest."""
        weigh: Callable[[str], float]
        if order == "drew":
            drew: Counter[str] = Counter()
            for post_id, count in (*self._replies.items(), *self._quotes.items()):
                drew[self._author_of[post_id]] += count
            for mention in self._mentions:
                if mention.reposts and mention.author:
                    drew[mention.author] += mention.reposts
            weigh = drew.__getitem__
        elif order == "followers":
            known = {one.author: one.followers for one in self._mentions if one.followers is not None}
            weigh = Counter(known).__getitem__
        else:
            weigh = self._earliness if order == "earliest" else self._count
        return sorted(self._posts, key=weigh, reverse=True)

    def person(self, author: str, stands: Callable[[Mention], object]) -> Person | None:
        """An author's figures, from those of their posts that still stand. None if none does."""
        if not (posts := list(filter(stands, self._posts[author]))):
            return None
        replies, quotes = self._replies, self._quotes
        return Person(
            author=author,
            handle=next((one.handle for one in reversed(posts) if one.handle), None),
            followers=next((one.followers for one in reversed(posts) if one.followers is not None), None),
            posts=len(posts),
            replies=sum(replies[one.post_id] for one in posts),
            quotes=sum(quotes[one.post_id] for one in posts),
            reposts=sum(one.reposts or 0 for one in posts),
            likes=sum(one.likes or 0 for one in posts),
            first=next((one for one in posts if one.time > UNDATED), posts[0]),
            best=max(posts, key=lambda one: replies[one.post_id] + quotes[one.post_id] + (one.reposts or 0)),
        )

    def _answers(self, pairs: list[tuple[str, str | None]]) -> Counter[str]:
        author_of = self._author_of
        return Counter([parent for parent, author in pairs if author_of.get(parent, author) != author])

    def _count(self, author: str) -> int:
        return len(self._posts[author])

    def _earliness(self, author: str) -> float:
        return -next((one.time for one in self._posts[author] if one.time > UNDATED), float("inf"))
