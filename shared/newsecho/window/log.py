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

    @property
    def id(self) -> str:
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
