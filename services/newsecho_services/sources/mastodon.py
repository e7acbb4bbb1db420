"""A Mastodon server's stream of server-sent events, and its timeline for what an outage missed."""

import asyncio
from typing import Any

import msgspec
from yarl import URL

from newsecho.core.records import Post
from newsecho.formats.json_text import decode_object
from newsecho.formats.mastodon import Status, post_of
from newsecho_services.sources.config import MastodonConfig, bearer_header
from newsecho_services.sources.state import Changes
from newsecho_services.sources.stream import Shared, Stream
from newsecho_services.sources.web import StatusError, read_body, stream_lines

_PAGE = 40
# A server allows 300 requests in five minutes.
_MOST_PAGES = 100
_MOST_BYTES = 8 << 20


class Mastodon(Stream):
    name = "mastodon"

    def __init__(self, shared: Shared, config: MastodonConfig) -> None:
        super().__init__(shared, config.silence)
        self._config = config
        self._server = URL(config.url)
        self._token = bearer_header(config.token_env, "Mastodon")
        self._cursor_key = f"{self.name} {self._server.host_port_subcomponent} {config.stream}"
        self._newest_id = (shared.outbox.recall("cursors", self._cursor_key) or b"").decode()

    async def _follow(self) -> None:
        base = await self._streaming_server()
        if tag := self._config.hashtag:
            url = (base / "api/v1/streaming/hashtag").with_query(tag=tag)
        else:
            url = base / "api/v1/streaming" / self._config.stream.replace(":", "/")
        # The streaming server often listens beside the instance, on another port.
        web = self._shared.web
        session = web.unguarded if url.host == self._server.host else web.session_for(url)
        async with asyncio.timeout(self._silence):
            response = await session.get(url, headers=self._token)
        async with response:
            self._opened(url.host)
            # With the stream open first, nothing falls between the timeline's end and the stream's start.
            await self._catch_up()
            event = b""
            async for line in stream_lines(response, self._silence):
                field, _, value = line.partition(b":")
                if field == b"event":
                    event = value.strip()
                elif field == b"data":
                    await self._take(event, value.strip())

    async def _streaming_server(self) -> URL:
        try:
            answer = await self._shared.web.fetch(self._server / "api/v2/instance", {}, self._silence, _MOST_BYTES)
            named = URL(decode_object(answer.body)["configuration"]["urls"]["streaming"])
        except StatusError as error:
            if error.status not in (401, 403, 404):
                raise
            return self._server
        except (ValueError, LookupError, TypeError):
            return self._server
        if not named.host:
            return self._server
        # The token never goes in the clear unless the user's own URL does.
        secure = self._server.scheme == "https" or named.scheme in ("wss", "https")
        return named.with_scheme("https" if secure else "http").origin()

    async def _catch_up(self) -> None:
        if not self._newest_id:
            return
        # No timeline lists what was deleted or edited.
        self._gap("Mastodon does not replay deletions or edits")
        try:
            for _ in range(_MOST_PAGES):
                before = self._newest_id
                for status in sorted(await self._page_after(before), key=lambda item: _order(str(item.get("id")))):
                    await self._take_status(status)
                if self._newest_id == before:
                    return
            self._gap(f"more than {_MOST_PAGES * _PAGE:,} posts came meanwhile")
        except (StatusError, ValueError, RecursionError) as error:
            self._gap(f"the timeline cannot be read: {error}")

    async def _page_after(self, status_id: str) -> list[dict[str, Any]]:
        tag, scope = self._config.hashtag, self._config.stream.partition("public:")[2]
        url = self._server / "api/v1/timelines" / (f"tag/{tag}" if tag else "public")
        query = {"min_id": status_id, "limit": str(_PAGE), **({scope: "true"} if scope else {})}
        session = self._shared.web.session_for(url)
        async with asyncio.timeout(self._silence), session.get(url, params=query, headers=self._token) as page:
            return msgspec.json.decode(await read_body(page, _MOST_BYTES), type=list[dict[str, Any]])

    async def _take(self, event: bytes, payload: bytes) -> None:
        if event == b"delete":
            # A post that was never delivered needs no deleting.
            if uri := self._shared.outbox.recall("mastodon_uris", self._key(payload.decode(errors="replace"))):
                await self._offer([Post(uri.decode(), deleted=True)], ["deleted"], {})
        elif event in (b"update", b"status.update"):
            try:
                value = decode_object(payload)
            except ValueError as error:
                self._bad_event(error)
            else:
                await self._take_status(value, changed=event == b"status.update")

    async def _take_status(self, value: dict[str, Any], *, changed: bool = False) -> None:
        try:
            status = msgspec.convert(value, Status)
            post = post_of(status)
        except (ValueError, RecursionError) as error:
            self._bad_event(error)
            return
        self._newest_id = max(self._newest_id, str(status.id), key=_order)
        changes: Changes = {("cursors", self._cursor_key): self._newest_id.encode()}
        if post.created_at and not changed:
            self._note_lag(post.created_at.timestamp())
        if status.is_private or status.account.noindex:
            self._drop("private")
            await self._offer([], [], changes)
            return
        if self._is_wanted(post):
            changes["mastodon_uris", self._key(str(status.id))] = post.id.encode()
        # An edit that arrives first makes the original out of date.
        edit = [f"{status.edited_at} {post.text} {post.urls}"] if changed or status.edited_at else []
        await self._offer([post], ["", *edit], changes)

    def _key(self, local_id: str) -> str:
        return f"{self._server.host_port_subcomponent} {local_id}"


def _order(status_id: str) -> tuple[int, str]:
    """Ids are strings that sort by length, then by letter."""
    return len(status_id), status_id
