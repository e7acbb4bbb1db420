"""A Mastodon server's stream of server-sent events, and its timeline for what an outage missed."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from newsecho.core.errors import InputError
from newsecho.core.records import Post
from newsecho.formats.json_text import decode_object
from newsecho.formats.mastodon import Status, post_of
from newsecho_services.sources.config import MastodonConfig, bearer_header
from newsecho_services.sources.state import Changes
from newsecho_services.sources.stream import SourceContext, Stream
from newsecho_services.sources.web import SourceError, StatusError, read_body, stream_lines

_log = logging.getLogger("newsecho.sources")

_PAGE = 40
_MOST_PAGES = 100
_MOST_BYTES = 8 << 20
# For a timeline that answers with a server error. A rate limit is waited out however often it comes.
_MOST_TRIES = 5


class _Urls(msgspec.Struct):
    streaming: str | None = None


class _Configuration(msgspec.Struct):
    urls: _Urls = msgspec.field(default_factory=_Urls)
    # By kind of feed, then "local" or "remote": "public", "authenticated" or "disabled". Since Mastodon 4.5.
    timelines_access: dict[str, dict[str, Any]] = {}


class _Instance(msgspec.Struct):
    configuration: _Configuration


class Mastodon(Stream):
    """The posts, edits and deletions of one stream of one server."""

    name = "mastodon"
    heartbeat = 15

    def __init__(self, context: SourceContext, config: MastodonConfig) -> None:
        super().__init__(context, config.silence, label=f"{URL(config.url).host} {config.stream}")
        self._config = config
        self._server = URL(config.url)
        self._token = bearer_header(config.token_env, "Mastodon")
        self._cursor_key = f"{self.name} {self._server.host_port_subcomponent} {config.stream}"
        # The cursor: every status up to this one has been queued. It trails the stream's while catching up.
        self._newest_id = context.outbox.recall("cursors", self._cursor_key, bytes.decode) or ""
        self._newest_streamed_id = ""
        self._catching_up = False
        # What the stream deleted while a page of the timeline was on its way.
        self._just_deleted: set[str] = set()

    async def _follow(self) -> None:
        configuration = await self._configuration()
        await self._check_access(configuration)
        base = self._streaming_server(configuration)
        if tag := self._config.hashtag:
            url = (base / "api/v1/streaming/hashtag").with_query(tag=tag)
        else:
            url = base / "api/v1/streaming" / self._config.stream.replace(":", "/")
        # The streaming server often listens beside the instance, on another port.
        http = self._context.http
        session = http.unguarded if url.host == self._server.host else http.session_for(url)
        async with asyncio.timeout(self._silence):
            response = await session.get(url, headers=self._token)
        async with response:
            self._opened(url.host)
            # With the stream open first, nothing falls between the timeline's end and the stream's start.
            await self._read(response)

    async def _read(self, stream: aiohttp.ClientResponse) -> None:
        """The timeline comes first, to keep posts in order. But a stream left unread in a long wait would break."""
        self._catching_up, self._newest_streamed_id = True, ""
        may_stream = asyncio.Event()
        catch_up = asyncio.create_task(self._catch_up(on_wait=may_stream.set))
        catch_up.add_done_callback(lambda _: may_stream.set())
        try:
            await may_stream.wait()
            event = b""
            async for line in stream_lines(stream, self._silence):
                self._health.heard()
                if catch_up.done():
                    catch_up.result()
                field, _, value = line.partition(b":")
                if field == b"event":
                    event = value.strip()
                elif field == b"data":
                    await self._handle(event, value.strip())
        finally:
            catch_up.cancel()
            await asyncio.gather(catch_up, return_exceptions=True)

    async def _configuration(self) -> _Configuration:
        try:
            answer = await self._context.http.fetch(self._server / "api/v2/instance", {}, self._silence, _MOST_BYTES)
            return msgspec.convert(decode_object(answer.body), _Instance).configuration
        except StatusError as error:
            if error.status not in (401, 403, 404):
                raise
        except ValueError:
            pass
        return _Configuration()

    def _streaming_server(self, configuration: _Configuration) -> URL:
        try:
            named = URL(configuration.urls.streaming or "")
        except ValueError:
            return self._server
        if not named.host:
            return self._server
        # The token never goes in the clear unless the user's own URL does.
        secure = self._server.scheme == "https" or named.scheme in ("wss", "https")
        return named.with_scheme("https" if secure else "http").origin()

    async def _check_access(self, configuration: _Configuration) -> None:
        """The stream of a feed that is turned off opens, sends its heartbeats, and never has a post."""
        feeds = "hashtag_feeds" if self._config.hashtag else "live_feeds"
        access = configuration.timelines_access.get(feeds, {})
        origins = [self._config.origin] if self._config.origin else ["local", "remote"]
        disabled = [origin for origin in origins if access.get(origin) == "disabled"]
        if not disabled or await self._has_posts(disabled):
            return
        cause = (
            f"{self._server.host} has turned off its {feeds.replace('_', ' ')} of {' and '.join(disabled)} posts "
            f"(timelines_access.{feeds})"
        )
        if disabled != origins:
            _log.warning("%s: %s, so only the others will come", self.name, cause)
            return
        tags_are_on = set(configuration.timelines_access.get("hashtag_feeds", {}).values()) - {"disabled"}
        remedy = (
            f"Follow {'a hashtag with --mastodon-stream hashtag:NAME, or ' if tags_are_on else ''}another server, "
            "or use the token of an account whose role may view live and topic feeds"
        )
        message = f"{cause}, so the stream would be empty. {remedy}"
        raise SourceError("disabled", message) if self._ever_opened else InputError(f"{self.name}: {message}.")

    async def _has_posts(self, origins: list[str]) -> bool:
        """Some roles may read a feed that is turned off. A token for reading statuses cannot ask for its role."""
        try:
            return bool(await self._timeline(origins[0] if len(origins) == 1 else "", limit="1"))
        except StatusError as error:
            if error.status in (401, 429, 502, 503, 504):
                raise
        except (ValueError, RecursionError):
            pass
        return False

    async def _catch_up(self, on_wait: Callable[[], None]) -> None:
        if self._newest_id:
            # No timeline lists what was deleted or edited.
            self._report_gap("Mastodon does not replay deletions or edits")
            try:
                await self._read_timeline(on_wait)
            except (StatusError, ValueError, RecursionError) as error:
                self._report_gap(f"the timeline cannot be read: {error}")
        self._newest_id = max(self._newest_id, self._newest_streamed_id, key=_order)
        self._catching_up = False

    async def _read_timeline(self, on_wait: Callable[[], None]) -> None:
        for _ in range(_MOST_PAGES):
            before = self._newest_id
            page = await self._next_page(on_wait)
            for status in sorted(page, key=lambda item: _order(_id_of(item))):
                status_id = _id_of(status)
                self._newest_id = max(self._newest_id, status_id, key=_order)
                if status_id not in self._just_deleted:
                    await self._handle_status(status)
            if self._newest_id == before:
                return
        self._report_gap(f"more than {_MOST_PAGES * _PAGE:,} posts came meanwhile")

    async def _next_page(self, on_wait: Callable[[], None]) -> list[dict[str, Any]]:
        failures = 0
        while True:
            self._just_deleted.clear()
            try:
                return await self._timeline(self._config.origin, min_id=self._newest_id, limit=str(_PAGE))
            except StatusError as error:
                failures += 1
                if not (error.status == 429 or (error.status >= 500 and failures < _MOST_TRIES)):
                    raise
                wait = error.asked_wait() or self._wait_after(error.cause, failures)
                self._context.metrics.failures.labels(self.name, error.cause).inc()
                _log.warning("%s: %s; reading the rest of the timeline in %g s", self.name, error, wait)
            on_wait()
            await self._context.sleep(wait)

    async def _timeline(self, origin: str, **query: str) -> list[dict[str, Any]]:
        tag = self._config.hashtag
        url = self._server / "api/v1/timelines" / (f"tag/{tag}" if tag else "public")
        query |= {origin: "true"} if origin else {}
        session = self._context.http.session_for(url)
        async with asyncio.timeout(self._silence), session.get(url, params=query, headers=self._token) as page:
            return msgspec.json.decode(await read_body(page, _MOST_BYTES), type=list[dict[str, Any]])

    async def _handle(self, event: bytes, payload: bytes) -> None:
        if event == b"delete":
            status_id = payload.decode(errors="replace")
            if self._catching_up:
                self._just_deleted.add(status_id)
            await self._delete(status_id, {})
        elif event in (b"update", b"status.update"):
            try:
                value = decode_object(payload)
            except ValueError as error:
                self._bad_event(error)
            else:
                self._note_streamed(_id_of(value))
                await self._handle_status(value, changed=event == b"status.update")

    def _note_streamed(self, status_id: str) -> None:
        self._newest_streamed_id = max(self._newest_streamed_id, status_id, key=_order)
        if not self._catching_up:
            self._newest_id = max(self._newest_id, status_id, key=_order)

    async def _delete(self, status_id: str, changes: Changes) -> None:
        # A post that was never delivered needs no deleting.
        uri = self._uri_of(status_id)
        await self._enqueue([Post(uri, deleted=True)] if uri else [], ["deleted"], changes)

    async def _handle_status(self, value: dict[str, Any], *, changed: bool = False) -> None:
        try:
            status = msgspec.convert(value, Status)
            post = post_of(status, self._uri_of)
        except (ValueError, RecursionError) as error:
            self._bad_event(error)
            return
        changes: Changes = {("cursors", self._cursor_key): self._newest_id.encode()}
        if post.created_at and not changed:
            self._note_lag(post.created_at.timestamp())
        if status.is_private or not status.is_indexable:
            self._drop("private")
            # If this is an edit, the earlier text must not stay in its place.
            await self._delete(str(status.id), changes)
            return
        if self._is_wanted(post):
            changes["mastodon_uris", self._key(str(status.id))] = post.id.encode()
        # An edit that arrives first makes the original out of date.
        edit = [f"{status.edited_at} {post.text} {post.urls}"] if changed or status.edited_at else []
        await self._enqueue([post], ["", *edit], changes)

    def _uri_of(self, local_id: str) -> str | None:
        """Of a status that was delivered."""
        return self._context.outbox.recall("mastodon_uris", self._key(local_id), bytes.decode)

    def _key(self, local_id: str) -> str:
        return f"{self._server.host_port_subcomponent} {local_id}"


def _id_of(status: dict[str, Any]) -> str:
    return str(status_id) if isinstance(status_id := status.get("id"), str | int) else ""


def _order(status_id: str) -> tuple[int, str]:
    """Ids are strings that sort by length, then by letter."""
    return len(status_id), status_id
