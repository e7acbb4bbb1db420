"""X's filtered stream."""

import asyncio
import math
import time
from typing import Any

import msgspec
from yarl import URL

from newsecho.core.errors import InputError
from newsecho.core.records import Post
from newsecho.formats import x_posts
from newsecho.formats.json_text import decode_object
from newsecho_services.sources.config import XConfig, bearer_header
from newsecho_services.sources.stream import Shared, Stream, doubling
from newsecho_services.sources.web import SourceError, read_body, stream_lines

_FIELDS = {
    "tweet.fields": "created_at,author_id,lang,entities,note_tweet,referenced_tweets",
    "expansions": "referenced_tweets.id",
}
# Marks the rules that this program added, which are the only ones it removes.
_RULE_TAG = "newsecho"
_MOST_BACKFILL_MINUTES = 5


class _Rule(msgspec.Struct):
    id: str
    value: str
    tag: str | None = None


class _Problem(msgspec.Struct):
    title: str = ""
    value: str = ""
    details: list[str] = []


class _Rules(msgspec.Struct):
    data: list[_Rule] = []
    errors: list[_Problem] = []


class XStream(Stream):
    name = "x"

    def __init__(self, shared: Shared, config: XConfig) -> None:
        super().__init__(shared, config.silence)
        self._config = config
        self._url = URL(config.url) / "2/tweets/search/stream"
        self._session = shared.web.session_for(self._url)
        self._token = bearer_header(config.token_env, "X")
        self._rules_are_set = False
        self._last_heard = float(shared.outbox.recall("cursors", self.name) or 0)

    def _wait_after(self, cause: str, failures: int) -> float:
        """As X's guide to disconnections prescribes."""
        if cause == "rate_limit":
            return doubling(60, 960, failures)
        return doubling(5, 320, failures) if cause == "http" else min(0.25 * failures, 16)

    async def _follow(self) -> None:
        query = dict(_FIELDS)
        missed = math.ceil((time.time() - self._last_heard) / 60) if self._last_heard else 0
        if missed and self._config.backfill:
            query["backfill_minutes"] = str(min(missed, _MOST_BACKFILL_MINUTES))
        async with asyncio.timeout(self._silence):
            if not self._rules_are_set:
                await self._set_rules()
            response = await self._session.get(self._url, params=query, headers=self._token)
        async with response:
            self._opened(self._url.host)
            if missed > int(query.get("backfill_minutes", 0)):
                self._gap("X replays five minutes at most, and only with backfill")
            async for line in stream_lines(response, self._silence):
                await self._take(line)

    async def _take(self, line: bytes) -> None:
        posts: list[Post] = []
        versions: list[str] = []
        try:
            page = decode_object(line) if line else {}
            if tweet := msgspec.convert(page.get("data") or {}, dict[str, Any]):
                posts = x_posts.read_tweet(tweet, x_posts.included_posts(page))
                history = tweet.get("edit_history_tweet_ids") or tweet.get("edit_history_post_ids") or []
                own = str(tweet.get("id"))
                versions = [*history[: history.index(own)], own] if own in history else [own]
            elif page.get("errors"):
                raise SourceError("closed", "X ended the stream with an error")
        except ValueError as error:
            self._bad_event(error)
        if posts and posts[0].created_at:
            self._note_lag(posts[0].created_at.timestamp())
        self._last_heard = time.time()
        await self._offer(posts, versions, {("cursors", self.name): str(self._last_heard).encode()})

    async def _set_rules(self) -> None:
        """Every post read is paid for, so rules that we added earlier and no longer want are removed."""
        wanted, existing = self._config.rules, (await self._call_rules()).data
        if not (wanted or existing):
            raise InputError("x: the app has no stream rules, so nothing would come; give --x-rule")
        if wanted and (stale := [rule.id for rule in existing if rule.tag == _RULE_TAG and rule.value not in wanted]):
            await self._call_rules({"delete": {"ids": stale}})
        if new := sorted(set(wanted) - {rule.value for rule in existing}):
            answer = await self._call_rules({"add": [{"value": value, "tag": _RULE_TAG} for value in new]})
            for problem in answer.errors:
                if problem.title != "DuplicateRule":
                    reason = " ".join(problem.details) or problem.title
                    raise InputError(f"x: the rule {problem.value!r} was refused: {reason}")
        self._rules_are_set = True

    async def _call_rules(self, change: dict[str, Any] | None = None) -> _Rules:
        method = "POST" if change else "GET"
        async with self._session.request(method, self._url / "rules", json=change, headers=self._token) as answer:
            try:
                return msgspec.json.decode(await read_body(answer, 4 << 20), type=_Rules)
            except (ValueError, RecursionError):
                raise SourceError("http", "the answer about rules cannot be read") from None
