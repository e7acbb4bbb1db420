"""Who drove a story."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Literal

import msgspec

from newsecho.monitor.mention import UNDATED, Mention

PeopleOrder = Literal["drew", "earliest", "followers", "posts"]

_RETWEET = "RT @"


class PersonFigures(msgspec.Struct):
    """An author of some posts. Replies and quotes are other authors', among the same posts.

    A post's reposts are those among the same posts, or its record's count, which includes them, if that is higher.
    """

    author: str
    handle: str | None
    followers: int | None
    posts: int
    replies: int
    quotes: int
    reposts: int
    likes: int
    # Replies, quotes and reposts.
    drew: int


class Person(PersonFigures):
    """With their first post, and the one that drew most."""

    first: Mention
    best: Mention


class People:
    """The authors of some posts, which must be in order of time. A post with no author is nobody's."""

    def __init__(self, mentions: Sequence[Mention]) -> None:
        self._mentions = [mention for mention in mentions if mention.author]
        answers = [mention for mention in mentions if mention.reply_to or mention.quote_of]
        parents = {mention.reply_to for mention in answers} | {mention.quote_of for mention in answers}
        self._parents = {one.post_id: one for one in self._mentions if one.post_id in parents}
        self._replies, self._quotes, self._reposts = Counter[str](), Counter[str](), Counter[str]()
        for answer in answers:
            if (parent := self._parents.get(answer.reply_to or "")) and parent.author != answer.author:
                self._replies[parent.post_id] += 1
            if (parent := self._parents.get(answer.quote_of or "")) and parent.author != answer.author:
                (self._reposts if _is_repost(answer, parent) else self._quotes)[parent.post_id] += 1

    def ranked(self, order: PeopleOrder) -> list[str]:
        """All the authors, best first, and of equals the earliest. Undated posts count as the latest."""
        undated = bisect_right(self._mentions, UNDATED, key=attrgetter("time"))
        authors = list(map(attrgetter("author"), self._mentions[undated:] + self._mentions[:undated]))
        weights = dict.fromkeys(authors, 0)
        if order == "posts":
            weights |= Counter(authors)
        elif order == "followers":
            weights |= {one.author: one.followers for one in self._mentions if one.followers is not None}
        elif order == "drew":
            for post_id, count in chain(self._replies.items(), self._quotes.items()):
                weights[self._parents[post_id].author] += count
            for mention in self._mentions:
                if mention.reposts or mention.post_id in self._reposts:
                    weights[mention.author] += self._reposts_of(mention)
        return sorted(weights, key=weights.__getitem__, reverse=True)

    def posts_of(self, authors: Iterable[str]) -> dict[str, list[Mention]]:
        """Each one's posts, in one pass."""
        posts: dict[str, list[Mention]] = {author: [] for author in authors}
        for mention in self._mentions if posts else ():
            if mention.author in posts:
                posts[mention.author].append(mention)
        return posts

    def person(self, posts: Sequence[Mention]) -> Person:
        """The figures of one author's posts, of which there must be some."""
        replies, quotes = ([counts.get(one.post_id, 0) for one in posts] for counts in (self._replies, self._quotes))
        reposts = list(map(self._reposts_of, posts))
        drew = list(map(sum, zip(replies, quotes, reposts, strict=True)))
        return Person(
            author=posts[0].author_key,
            handle=next((one.handle for one in reversed(posts) if one.handle), None),
            followers=next((one.followers for one in reversed(posts) if one.followers is not None), None),
            posts=len(posts),
            replies=sum(replies),
            quotes=sum(quotes),
            reposts=sum(reposts),
            likes=sum(one.likes or 0 for one in posts),
            drew=sum(drew),
            first=next((one for one in posts if one.time > UNDATED), posts[0]),
            best=posts[drew.index(max(drew))],
        )

    def _reposts_of(self, mention: Mention) -> int:
        # An export gives each retweet the original's count, even if it does not name the original.
        counted = 0 if mention.text.startswith(_RETWEET) else mention.reposts or 0
        return max(counted, self._reposts[mention.post_id])


def _is_repost(quote: Mention, parent: Mention) -> bool:
    """A retweet or a boost has the original's text, which some exports cut after "RT @", and Bluesky's has none."""
    return not quote.text or quote.text == parent.text or quote.text.startswith(_RETWEET)
