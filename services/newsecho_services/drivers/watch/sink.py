"""Records into the engine, from the sources' threads and from the page's server."""

import asyncio
import time
from collections.abc import Sequence

from newsecho.core.records import Article, Post, last_moment
from newsecho.formats.entry_reader import BadRecord
from newsecho_services.drivers.watch.engine import Engine
from newsecho_services.drivers.window_notes import expired_note
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.source_status import Carries
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.turns import in_turns
from newsecho_services.sources.health import Health, HealthBoard

# The page gets a turn after this much work at most.
_POSTS_A_TURN, ARTICLES_A_TURN, _ARTICLES_A_TURN_WITH_POSTS_HELD = 256, 32, 2
# A trickle of posts is taken this often, since each delivery ends in a write to disk.
_PACE_SECONDS = 0.25


class EngineSink:
    """Hands records to the engine, and returns once they are on disk."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._loop = asyncio.get_running_loop()

    def deliver(self, posts: Sequence[Post], articles: Sequence[Article]) -> None:
        """From another thread: block until the records are matched and saved. Never call it on the event loop."""
        started = time.monotonic()
        asyncio.run_coroutine_threadsafe(self.take(posts, articles), self._loop).result()
        if len(posts) < 2 * _POSTS_A_TURN and len(articles) < ARTICLES_A_TURN:
            time.sleep(max(started + _PACE_SECONDS - time.monotonic(), 0))

    async def take(self, posts: Sequence[Post], articles: Sequence[Article]) -> None:
        """On the event loop: match and save the records."""
        engine = self._engine
        step = _ARTICLES_A_TURN_WITH_POSTS_HELD if len(engine.lookback.held) else ARTICLES_A_TURN
        async for some in in_turns(articles, step):
            engine.add_news(articles[some])
        async for some in in_turns(posts, _POSTS_A_TURN):
            engine.add_posts(posts[some])
        engine.monitor.save()


class EngineIntake(Intake):
    """Takes the server's records, one request at a time. Each kind is listed among the sources once any has come."""

    refusal = None

    def __init__(self, engine: Engine, board: HealthBoard) -> None:
        super().__init__()
        self._engine, self._sink, self._board = engine, EngineSink(engine), board
        self._health: dict[Carries, Health] = {}
        self._lock = asyncio.Lock()
        # It takes the error of a request that left the engine half way, on which the run must end.
        self.failure: asyncio.Future[None] = asyncio.Future()

    def health(self, carries: Carries) -> Health:
        """List that kind of record among the sources, if it is not there yet."""
        if carries not in self._health:
            health = self._health[carries] = self._board.add(Health(f"{carries} by HTTP", "http", carries))
            if carries == "news" and len(self._engine.window):
                health.enter("ok")
            else:
                health.enter("waiting", "no record has been sent yet")
        return self._health[carries]

    async def add_news(self, articles: Sequence[Article]) -> list[str]:
        """With a note if some are too old for the window."""
        await self._take([], articles)
        expired = sum(last_moment(article) <= self._engine.window.expired_through for article in articles)
        return [expired_note(expired, len(articles)).removeprefix("Note: ")] if expired else []

    async def add_posts(self, posts: Sequence[Post]) -> list[str]:
        """With a note if some made a stage fail."""
        await self.wait_for_news()
        failed = await self._take(posts, [])
        return [f"Posts that could not be matched: {failed:,}. The log names them."] if failed else []

    def note_request(self, carries: Carries, records: int, bad: Sequence[BadRecord]) -> None:
        """Count them for the page's list of sources."""
        health = self.health(carries)
        health.enter("ok")
        if lost := [one for one in bad if not one.kept]:
            health.reject(f"record {lost[-1].line}: {printable(lost[-1].cause)}", len(lost))
        health.read(records)

    async def _take(self, posts: Sequence[Post], articles: Sequence[Article]) -> int:
        async with self._lock:
            if self.failure.done():
                self.failure.result()
            failures = self._engine.failures
            try:
                await self._sink.take(posts, articles)
            except Exception as error:
                self.failure.set_exception(error)
                raise
            return self._engine.failures - failures
