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
from newsecho.formats.x_objects import Includes
from newsecho_services.sources.config import XConfig, bearer_header
from newsecho_services.sources.stream import SourceContext, Stream, exponential_backoff
from newsecho_services.sources.web import SourceError, StatusError, read_body, stream_lines

_FIELDS = {
    "tweet.fields": "created_at,author_id,lang,entities,note_tweet,referenced_tweets,attachments,public_metrics",
    "expansions": "referenced_tweets.id,author_id,attachments.media_keys",
    "user.fields": "username,public_metrics",
    "media.fields": "alt_text",
}
# Marks the rules that this program added, which are the only ones it removes.
_RULE_TAG = "newsecho"
_TOO_MANY_RULES = "RulesCapExceeded"
_MOST_BACKFILL_MINUTES = 5


class _Rule(msgspec.Struct):
    id: str
    value: str
    tag: str | None = None


class _Problem(msgspec.Struct):
    title: str = ""
    value: str = ""
    detail: str = ""
    details: list[str] = []

    def describe(self) -> str:
        subject = f"the rule {self.value!r} was" if self.value else "the rules were"
        return f"{subject} refused: {' '.join(self.details) or self.detail or self.title}"


class _Rules(msgspec.Struct):
    data: list[_Rule] = []
    errors: list[_Problem] = []


class XStream(Stream):
    """The posts that pass the rules of X's filtered stream."""

    name = "x"
    heartbeat = 20

    def __init__(self, context: SourceContext, config: XConfig) -> None:
        super().__init__(context, config.silence)
        self._config = config
        self._url = URL(config.url) / "2/tweets/search/stream"
        self._session = context.http.session_for(self._url)
        self._token = bearer_header(config.token_env, "X")
        self._rules_are_set = False
        self._last_heard = context.outbox.recall("cursors", self.name, float) or 0.0

    def _wait_after(self, cause: str, failures: int) -> float:
        """As X's guide to disconnections prescribes."""
        if cause == "rate_limit":
            return exponential_backoff(60, 960, failures)
        return exponential_backoff(5, 320, failures) if cause == "http" else min(0.25 * failures, 16)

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
                self._report_gap("X replays five minutes at most, and only with backfill")
            async for line in stream_lines(response, self._silence):
                await self._handle(line)

    async def _handle(self, line: bytes) -> None:
        posts: list[Post] = []
        versions: list[str] = []
        try:
            page = decode_object(line) if line else {}
            if tweet := msgspec.convert(page.get("data") or {}, dict[str, Any]):
                posts = x_posts.read_tweet(tweet, Includes.of(page))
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
        await self._enqueue(posts, versions, {("cursors", self.name): str(self._last_heard).encode()})

    async def _set_rules(self) -> None:
        """Every post read is paid for, so rules that we added earlier and no longer want are removed."""
        wanted, existing = self._config.rules, (await self._call_rules()).data
        if not (wanted or existing):
            raise InputError("x: the app has no stream rules, so nothing would come; give --x-rule")
        stale = [rule for rule in existing if wanted and rule.tag == _RULE_TAG and rule.value not in wanted]
        new = sorted(set(wanted) - {rule.value for rule in existing})
        # Tried first, so that a bad rule leaves the app's rules as they were.
        problems = await self._add_rules(new, dry_run=True)
        if len(stale) >= len(new) and {problem.title for problem in problems} == {_TOO_MANY_RULES}:
            # The old rules must make room, and are put back if the new ones are then refused.
            await self._delete_rules(stale)
            if problems := await self._add_rules(new, dry_run=True) or await self._add_rules(new):
                await self._add_rules([rule.value for rule in stale])
        elif not (problems := problems or await self._add_rules(new)):
            await self._delete_rules(stale)
        if problems:
            raise InputError(f"x: {'; '.join(problem.describe() for problem in problems)}")
        self._rules_are_set = True

    async def _add_rules(self, values: list[str], *, dry_run: bool = False) -> list[_Problem]:
        change = {"add": [{"value": value, "tag": _RULE_TAG} for value in values]}
        problems = (await self._call_rules(change, dry_run=dry_run)).errors if values else []
        return [problem for problem in problems if problem.title != "DuplicateRule"]

    async def _delete_rules(self, rules: list[_Rule]) -> None:
        if rules:
            await self._call_rules({"delete": {"ids": [rule.id for rule in rules]}})

    async def _call_rules(self, change: dict[str, Any] | None = None, *, dry_run: bool = False) -> _Rules:
        method, query = "POST" if change else "GET", {"dry_run": "true"} if dry_run else {}
        try:
            async with self._session.request(
                method, self._url / "rules", params=query, json=change, headers=self._token
            ) as answer:
                return msgspec.json.decode(await read_body(answer, 4 << 20), type=_Rules)
        except StatusError as error:
            if _TOO_MANY_RULES.encode() not in error.body:
                raise
            return _Rules(errors=[_Problem(_TOO_MANY_RULES, detail="the app would have more than X allows it")])
        except (ValueError, RecursionError):
            raise SourceError("http", "the answer about rules cannot be read") from None
