"""Bluesky's Jetstream, versions 1 and 2."""

import asyncio
import time

import aiohttp
import msgspec
from yarl import URL

from newsecho.formats import bluesky
from newsecho.formats.json_text import decode_object
from newsecho_services.sources.config import BlueskyConfig
from newsecho_services.sources.resyncs import Resyncs
from newsecho_services.sources.state import Changes
from newsecho_services.sources.stream import SourceContext, Stream
from newsecho_services.sources.web import SourceError, StatusError

_V1_PATH = "/subscribe"
_V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_COLLECTIONS = [bluesky.POSTS, bluesky.REPOSTS]
# With commits alone, deleted accounts and voided records would go unseen.
_KINDS = ["commit", "account", "sync"]
_SECOND = 1_000_000
# Servers see an event at slightly different times, and can drop some as a replay turns live.
_REWIND = 5 * _SECOND
_LOOKBACK = 36 * 3600 * _SECOND


class Cursor(msgspec.Struct, frozen=True):
    """A time, which every server understands, and a sequence number, which only `host` does."""

    time_us: int = 0
    seq: int | None = None
    host: str = ""

    def after(self, time_us: int, seq: int | None, host: str) -> "Cursor":
        """Never moves back, though it follows a server that has started to count again."""
        if seq is None or self.seq is None or host != self.host:
            moved = time_us >= self.time_us
        else:
            moved = seq > self.seq or time_us > self.time_us + 60 * _SECOND
        return Cursor(max(time_us, self.time_us), seq, host) if moved else self


class Jetstream(Stream):
    """Bluesky's posts, reposts, deletions and closed accounts, resumed from a stored cursor."""

    name = "bluesky"

    def __init__(self, context: SourceContext, config: BlueskyConfig) -> None:
        super().__init__(context, config.silence, len(config.urls))
        self._urls = [URL(url) for url in config.urls]
        self._cursor = context.outbox.recall("cursors", self.name, msgspec.json.Decoder(Cursor).decode) or Cursor()
        self._resyncs = Resyncs(context.outbox)
        self._first_event = self._missed_events = False

    async def _follow(self) -> None:
        url, heard = self._urls[0], False
        try:
            async with asyncio.timeout(self._silence):
                socket = await self._connect(url)
            async with socket:
                self._opened(url.host)
                self._first_event = True
                while (frame := await self._receive(socket)).type is aiohttp.WSMsgType.TEXT:
                    heard = True
                    await self._handle(frame.data, url.host_port_subcomponent or "")
        finally:
            if not heard:
                self._urls.append(self._urls.pop(0))

    async def _receive(self, socket: aiohttp.ClientWebSocketResponse) -> aiohttp.WSMessage:
        # aiohttp's own timeout starts again at each ping, which a stuck server may still send.
        async with asyncio.timeout(self._silence):
            return await socket.receive()

    async def _connect(self, url: URL) -> aiohttp.ClientWebSocketResponse:
        if url.path != "/":
            return await self._resume(url)
        try:
            return await self._resume(url.with_path(_V2_PATH, keep_query=True))
        except StatusError as answer:
            if answer.status != 404:
                raise
        return await self._resume(url.with_path(_V1_PATH, keep_query=True))

    async def _resume(self, url: URL) -> aiohttp.ClientWebSocketResponse:
        """From the sequence number if this server gave it, else from the time, else from now."""
        cursor = self._cursor
        starts = [cursor.time_us - _REWIND] if cursor.time_us else []
        if url.path.endswith(_V2_PATH):
            url = url.extend_query(collections=_COLLECTIONS, kinds=_KINDS)
            if cursor.seq is not None and cursor.host == url.host_port_subcomponent:
                starts.insert(0, cursor.seq)
        else:
            url = url.extend_query(wantedCollections=_COLLECTIONS)
        for start in starts:
            try:
                socket = await self._dial(url.update_query(cursor=start))
            except StatusError as answer:
                if b"CursorTooOld" not in answer.body:
                    raise
            else:
                if not url.path.endswith(_V2_PATH) and time.time() * _SECOND - start > _LOOKBACK:
                    self._report_gap("the cursor is older than the 36 hours that servers keep")
                return socket
        socket = await self._dial(url)
        if starts:
            self._report_gap("the cursor is too old, so the stream goes on from now")
        return socket

    async def _dial(self, url: URL) -> aiohttp.ClientWebSocketResponse:
        return await self._context.http.session_for(url).ws_connect(
            url,
            protocols=["xrpc.v1.json"] if url.path.endswith(_V2_PATH) else [],
            # A silent server would not answer the closing handshake either.
            timeout=aiohttp.ClientWSTimeout(ws_close=0.2),
        )

    def _report_gap(self, reason: str) -> None:
        self._missed_events = True
        super()._report_gap(reason)

    async def _handle(self, frame: str, host: str) -> None:
        try:
            event = bluesky.event_of(decode_object(frame))
        except ValueError as error:
            self._bad_event(error)
            return
        if (seen := bluesky.seen_at(event)) is None:
            self._handle_notice(event)
            return
        self._note_lag(seen.timestamp())
        # One event dated in the future must not make every later resumption skip to the present.
        time_us = round(min(seen.timestamp(), time.time() + 60) * _SECOND)
        before, self._cursor = self._cursor, self._cursor.after(time_us, event.seq, host)
        changes: Changes = {("cursors", self.name): msgspec.json.encode(self._cursor)}
        voided = self._track_resyncs(event, before, changes)
        try:
            posts = bluesky.posts_of(event, self._context.languages)
        except ValueError as error:
            self._bad_event(error)
            posts = []
        if voided:
            # It may have been edited while the server was out of step with the account.
            posts = [post if post.deleted else msgspec.structs.replace(post, edited_at=seen) for post in posts]
        # Repeats are told by what they are, never by the cursor, whose kind or origin may have changed.
        commit = event.commit or event
        version = (
            f"{commit.operation} {commit.rev} {commit.cid}" if commit.rev else f"{event.did} {seen} {commit.operation}"
        )
        posts = self._new_posts(posts, [version], changes)
        if posts and commit.rkey:
            self._resyncs.note_delivery(event.did, bluesky.record_key(commit), posts[0].deleted, changes)
        posts += self._resyncs.finish_due(self._cursor.time_us, changes)
        await self._context.outbox.put(self.name, posts, changes)

    def _handle_notice(self, event: bluesky.Event) -> None:
        if event.error:
            raise SourceError("closed", f"the server ended the stream with {event.error[:40]!r}")
        if event.name == "OutdatedCursor":
            self._report_gap("the cursor is too old, so the stream goes on from the server's oldest event")
        elif event.name == "FutureCursor" and self._cursor.seq is not None:
            # The server would go on from now, where the cursor's time loses nothing.
            self._cursor = Cursor(self._cursor.time_us)
            raise SourceError("closed", "the server has started to count events again")

    def _track_resyncs(self, event: bluesky.Event, before: Cursor, changes: Changes) -> bool:
        """Returns whether the event sends again a post that a sync had voided."""
        resyncs, now, commit = self._resyncs, self._cursor.time_us, event.commit or event
        if self._first_event:
            resyncs.restart_waits(now)
        # Each server repairs an account by itself, so another need not send the rest of the records.
        if self._missed_events or (self._first_event and event.seq is None) or before.host != self._cursor.host:
            resyncs.abandon(changes)
        self._first_event = self._missed_events = False
        # A replayed sync would also void the posts that followed it.
        if event.sync is not None and self._cursor != before:
            resyncs.start(event.did, now, changes)
        return commit.collection in _COLLECTIONS and resyncs.note_commit(
            event.did, bluesky.record_key(commit), now, changes
        )
