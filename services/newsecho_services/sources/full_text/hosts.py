"""What each host allows: the rules of its robots.txt (RFC 9309), and one request at a time with a pause between."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from yarl import URL

from newsecho_services.sources.stream import SourceContext, exponential_backoff
from newsecho_services.sources.web import SourceError, StatusError

if TYPE_CHECKING:
    from protego import Protego

_RULES_KEPT_SECONDS = 24 * 3600
# The RFC asks that the first 500 KiB be read.
_RULES_READ, _RULES_FETCHED = 512 << 10, 2 << 20
# The size of all the files whose rules are kept, each counted as at least a thousandth of it.
_RULES_KEPT = 4 << 20
# A site that asks for more than this between requests does not want them.
_LONGEST_CRAWL_DELAY = 600
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 15, 900


class _Rules(NamedTuple):
    parsed: "Protego"
    size: int
    expires: float


@dataclass
class _Host:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    ready_at: float = 0
    failures: int = 0


def may_pass(error: SourceError) -> bool:
    """Whether the same request could work later."""
    if isinstance(error, StatusError):
        return error.status >= 500 or error.status in (408, 429)
    return error.cause in ("network", "deadline")


class Hosts:
    """Gives out turns to make a request. A host that fails, or asks for a wait, is left alone for longer."""

    def __init__(self, context: SourceContext, pause: float, deadline: float) -> None:
        self._context, self._pause, self._deadline = context, pause, deadline
        # Rules for newsecho hold under any other name that it is given.
        self._agent = f"newsecho {context.http.user_agent}"
        self._hosts: dict[str | None, _Host] = {}
        # By origin, the least recently used first.
        self._rules: dict[URL, _Rules] = {}

    @contextlib.asynccontextmanager
    async def turn(self, url: URL) -> AsyncIterator[None]:
        """Wait until the URL may be requested, and do so in the block. Raises `SourceError` if it may not be."""
        async with self._exclusive(url.host) as host:
            rules = await self._rules_for(url.origin(), host)
            delay = rules.crawl_delay(self._agent) or 0
            if delay > _LONGEST_CRAWL_DELAY or not rules.can_fetch(str(url), self._agent):
                raise SourceError("robots", "robots.txt does not allow it")
            async with self._paced(host, delay):
                yield

    @contextlib.asynccontextmanager
    async def _exclusive(self, name: str | None) -> AsyncIterator[_Host]:
        if name not in self._hosts:
            # Long enough to remember a run of failures.
            stale = time.monotonic() - _LONGEST_BACK_OFF
            self._hosts = {key: one for key, one in self._hosts.items() if one.users or one.ready_at > stale}
        host = self._hosts.setdefault(name, _Host())
        host.users += 1
        try:
            async with host.lock:
                yield host
        finally:
            host.users -= 1

    @contextlib.asynccontextmanager
    async def _paced(self, host: _Host, crawl_delay: float = 0) -> AsyncIterator[None]:
        wait = host.ready_at + max(crawl_delay - self._pause, 0) - time.monotonic()
        if wait > 0:
            await self._context.sleep(wait)
        failures, pause = 0, self._pause
        try:
            yield
        except SourceError as error:
            if may_pass(error):
                failures = host.failures + 1
                asked = error.asked_wait() if isinstance(error, StatusError) else 0
                pause = max(pause, asked, exponential_backoff(_FIRST_BACK_OFF, _LONGEST_BACK_OFF, failures))
            raise
        finally:
            host.failures, host.ready_at = failures, time.monotonic() + pause

    async def _rules_for(self, origin: URL, host: _Host) -> "Protego":
        from protego import Protego

        rules = self._rules.pop(origin, None)
        if rules is None or rules.expires < time.monotonic():
            async with self._paced(host):
                body = await self._robots_txt(origin)
            parsed = await asyncio.to_thread(Protego.parse, body.decode("utf-8-sig", "replace"))
            rules = _Rules(parsed, max(len(body), _RULES_KEPT // 1000), time.monotonic() + _RULES_KEPT_SECONDS)
            while sum(kept.size for kept in self._rules.values()) + rules.size > _RULES_KEPT:
                del self._rules[next(iter(self._rules))]
        self._rules[origin] = rules
        return rules.parsed

    async def _robots_txt(self, origin: URL) -> bytes:
        """A site with no such file allows everything. While it cannot be reached, nothing is allowed."""
        try:
            download = await self._context.http.fetch(origin / "robots.txt", {}, self._deadline, _RULES_FETCHED)
        except StatusError as answer:
            if may_pass(answer):
                raise
            return b""
        return download.body[:_RULES_READ]
