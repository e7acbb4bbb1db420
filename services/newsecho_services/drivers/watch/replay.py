"""Files through the monitor, in the order of their own times."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho_services.drivers.watch.engine import Engine
from newsecho_services.drivers.watch.inputs import await_batches
from newsecho_services.drivers.watch.session import page_of
from newsecho_services.drivers.watch.time_order import TimeOrder
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.health import log
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.intake import Intake

_SECONDS_FOR_DELIVERIES = 30


class Replay:
    """With a page, it stays up once the files are done, and `on_ready` is told where."""

    def __init__(
        self,
        news: Sequence[str],
        posts: Sequence[str],
        page: PageAddress | None,
        on_ready: Callable[[str], object] = lambda url: None,
    ) -> None:
        self.files, self._intake = InputFiles(), Intake()
        self._news, self._posts, self._page, self._on_ready = news, posts, page, on_ready

    async def run(self, engine: Engine) -> None:
        """Replay the files. With no page, raise `NewsechoError` if a delivery then fails."""
        async with page_of(engine, self._page, self._intake) if self._page else contextlib.nullcontext() as url:
            await self._replay(engine)
            if url:
                log.info("The page is at %s (Ctrl-C stops it). Marks go to %s.", url, engine.monitor.marks.folder)
                self._on_ready(url)
                await asyncio.Future()
        outbox = engine.monitor.outbox
        await outbox.emptied(_SECONDS_FOR_DELIVERIES)
        if failed := outbox.given_up + outbox.waiting():
            raise NewsechoError(f"Deliveries to webhooks or by mail that failed: {failed:,}.")

    async def _replay(self, engine: Engine) -> None:
        monitor, undated = engine.monitor, 0
        async for articles in await_batches(self.files, self._news, Article):
            engine.add_news(articles)
        self._intake.has_news.set()
        with contextlib.closing(TimeOrder()) as order:
            async for posts in await_batches(self.files, self._posts, Post):
                order.add(posts)
                undated += sum([not (post.created_at or post.deleted) for post in posts])
            for posts in order.batches():
                engine.add_posts(posts)
                monitor.save()
                await asyncio.sleep(0)
        monitor.save()
        self.files.bad_records += engine.failures
        engine.note_window()
        if undated:
            log.info(
                "Note: %s posts have no time, so they count in the totals, but in no chart, period or alert.",
                f"{undated:,}",
            )
        counts = monitor.posts_seen, len(monitor.counts), len(monitor.counts.with_posts()), monitor.alerts_raised
        log.info("Posts: {:,}. Matched: {:,}. Stories: {:,}. Alerts: {:,}.".format(*counts))
