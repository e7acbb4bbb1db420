"""The posts that topics are found among, kept in small pages so that a store writes few rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

_PAGE_POSTS = 64


class Talk(msgspec.Struct, array_like=True, gc=False, eq=False):
    """A post that no article covered when it was made. Times are seconds since 1970."""

    id: str
    time: float
    author: str | None
    text: str
    handle: str | None = None
    permalink: str | None = None
    # The story that it has matched since.
    story_id: str | None = None
    # Its place in the order of time, or -1 while it waits for its turn, and the stream's time at that turn.
    position: int = -1
    scanned: float = 0.0
    topic_id: str | None = None
    page: int = 0
    # It has no date of its own, and `time` is its arrival.
    by_arrival: bool = False

    @property
    def author_key(self) -> str:
        """A post with no author counts as that of an author with no other."""
        return self.author or self.id


class TalkPages:
    """Posts by id and by author. `dirty` has the numbers of the pages that have changed."""

    def __init__(self) -> None:
        self.by_id: dict[str, Talk] = {}
        self.pages: dict[int, list[Talk]] = {}
        self.dirty: set[int] = set()
        # Each page's authors, noted when an account is looked for and forgotten when the page changes.
        self._authors: dict[int, set[str | None]] = {}
        self._added = 0

    def add(self, new: dict[str, Talk]) -> None:
        """Keep posts, given by their ids, which are new."""
        self.by_id.update(new)
        rest = iter(new.values())
        while talks := list(islice(rest, _PAGE_POSTS - self._added % _PAGE_POSTS)):
            page = self._added // _PAGE_POSTS
            for talk in talks:
                talk.page = page
            self._added += len(talks)
            self.pages.setdefault(page, []).extend(talks)
            self._authors.pop(page, None)
            self.dirty.add(page)

    def remove(self, talks: Iterable[Talk]) -> None:
        """Let go of posts that are kept."""
        by_id = self.by_id
        for page, count in Counter([by_id.pop(talk.id).page for talk in talks]).items():
            # Most pages go whole.
            rest = self.pages[page] if count < len(self.pages[page]) else ()
            self._fill(page, [talk for talk in rest if by_id.get(talk.id) is talk])
            self.dirty.add(page)

    def by_author(self, author: str) -> Iterator[Talk]:
        """An account's posts."""
        for page in self.pages.keys() - self._authors.keys():
            self._authors[page] = {talk.author for talk in self.pages[page]}
        pages = [self.pages[page] for page in sorted(page for page, own in self._authors.items() if author in own)]
        return (talk for page in pages for talk in page if talk.author == author)

    def restore(self, talks: list[Talk]) -> None:
        """Take up a stored page."""
        for page in {talk.page for talk in talks}:
            self._fill(page, talks)
            self._added = max(self._added, (page + 1) * _PAGE_POSTS)
        self.by_id.update((talk.id, talk) for talk in talks)

    def _fill(self, page: int, talks: list[Talk]) -> None:
        self._authors.pop(page, None)
        if talks:
            self.pages[page] = talks
        else:
            del self.pages[page]
