"""The entries of the window's log. A window is what folding them, in order, leaves."""

from typing import NamedTuple

import msgspec

from newsecho.core.records import Article


class Upsert(msgspec.Struct, frozen=True, tag="upsert", gc=False):
    """An article enters the window, or replaces its earlier version."""

    # Its text is cut to the opening; `words` stands for the whole.
    article: Article
    story_id: str
    # The title's words, then the body's, joined by spaces.
    words: str
    title_length: int
    # What grouping needs in order to go on from each article's last entry alone. Entries of 0.1.0 have none of it.
    # Whether `published` is only the time of arrival.
    undated: bool = False
    # When the story's first article was published, or for an undated article when its first undated one arrived.
    story_opened: float | None = None
    # Whether later articles are compared with this one. A copy adds nothing, and a large story stops changing.
    shapes_story: bool = True

    @property
    def id(self) -> str:
        """The article's id, as a removal has it."""
        return self.article.id


class Removal(msgspec.Struct, frozen=True, tag="removal", gc=False):
    """An article was deleted, or has expired."""

    id: str
    # Set on expiry: when the article was published, in seconds since 1970.
    expired: float | None = None


Entry = Upsert | Removal


class IndexedArticle(NamedTuple):
    """What a window keeps of an upsert, beside its indexes."""

    article: Article
    story_id: str
