"""Where the articles and posts that are sent to the page's server go."""

import asyncio
from collections.abc import Sequence

from newsecho.core.records import Article, Post
from newsecho.formats.entry_reader import BadRecord
from newsecho_services.infra.source_status import Carries


class Intake:
    """This one takes nothing. A driver that can store records overrides it."""

    # Why it takes nothing, and the remedy.
    refusal: str | None = (
        "This run shows a replay or a stopped run's state, and stores no new records. "
        "Start one that does: newsecho watch --http"
    )

    def __init__(self) -> None:
        # The run sets this once the news that it starts with is in the window.
        self.has_news = asyncio.Event()

    async def wait_for_news(self) -> None:
        """Return once posts can be matched."""
        await self.has_news.wait()

    async def add_news(self, articles: Sequence[Article]) -> list[str]:
        """Return once they are stored and can be matched, with any notes for the sender. Raises NewsechoError."""
        raise NotImplementedError

    async def add_posts(self, posts: Sequence[Post]) -> list[str]:
        """Return once they are stored, with any notes for the sender. Raises NewsechoError."""
        raise NotImplementedError

    def note_request(self, carries: Carries, records: int, bad: Sequence[BadRecord]) -> None:
        """Told of each request's sound and bad records, for the sources' health."""
