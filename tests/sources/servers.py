"""Servers on loopback that speak each source's protocol. Use each as a context manager.

A stream server keeps a log, to which `publish` adds from any thread. Its `script` lists what the coming
connections meet instead of normal service: an HTTP status, or a `Fault`.
"""

import asyncio
import gzip
import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.formats.wire import jetstream_frame

TOKEN = "invented-token-5f2c"


@dataclass
class Fault:
    """After `events` events: "drop" the connection, go "silent", or send the protocol's "error" message."""

    then: str
    events: int = 0


class Server:
    def __init__(self):
        self.requests = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *_):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        async def handle(request):
            self.requests.append(request)
            return await self.answer(request)

        self._runner = web.ServerRunner(web.Server(handle, handler_cancellation=True), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"


class StreamServer(Server):
    def __init__(self, *script):
        super().__init__()
        self.log = []
        self.script = deque(script)
        self.connections = []
        self.listeners = 0

    def publish(self, *events):
        self.log.extend(events)

    def refusal(self, request):
        """The scripted status for this connection, if there is one."""
        self.connections.append(request)
        if self.script and isinstance(self.script[0], int):
            return web.json_response({"title": "Refused"}, status=self.script.popleft())
        return None

    async def serve(self, request, at, send, *, heartbeat=None, error=None, ping=None):
        """Sends the log from `at`, and on as it grows."""
        fault, sent = self.script.popleft() if self.script else None, 0
        self.listeners += 1
        try:
            while not (fault and sent >= fault.events):
                if at < len(self.log):
                    await send(at)
                    at, sent = at + 1, sent + 1
                else:
                    await (heartbeat() if heartbeat else asyncio.sleep(0))
                    await asyncio.sleep(0.01)
            if fault.then == "drop":
                # Lets the client read what was sent, so that a test knows where the stream broke.
                await asyncio.sleep(0.05)
                request.transport.abort()
            elif fault.then == "error":
                await error()
            while ping and fault.then == "silent":
                await ping()
                await asyncio.sleep(0.05)
            await asyncio.Event().wait()
        finally:
            self.listeners -= 1


class JetstreamServer(StreamServer):
    """Takes the events of `tests.formats.wire`, or text to send as it is.

    Without a cursor a client gets the whole log. Events before `floor` are gone, and `replays` makes the
    server ignore cursors.
    """

    def __init__(self, *script, version=2, first_seq=1000):
        super().__init__(*script)
        self.version, self.first_seq = version, first_seq
        self.floor, self.replays = 0, False

    @property
    def ws_url(self):
        return f"ws://127.0.0.1:{self.port}"

    def publish(self, *events, time_us=None):
        for event in events:
            at = time_us or max(time.time_ns() // 1000, self.log[-1][0] + 1 if self.log else 0)
            seq = self.first_seq + len(self.log)
            frame = event if isinstance(event, str) else json.dumps(jetstream_frame(event, self.version, at, seq))
            self.log.append((at, frame))

    async def answer(self, request):
        if request.path != {1: "/subscribe", 2: "/xrpc/network.bsky.jetstream.subscribeEvents"}[self.version]:
            return web.Response(status=404)
        if (refusal := self.refusal(request)) is not None:
            return refusal
        if self.version == 2 and "wantedCollections" in request.query:
            return web.json_response({"error": "InvalidRequest"}, status=400)
        cursor = 0 if self.replays else int(request.query.get("cursor", 0))
        if cursor >= 10**15:
            at = next((place for place, (seen, _) in enumerate(self.log) if seen >= cursor), len(self.log))
        else:
            at = min(cursor - self.first_seq, len(self.log)) if cursor else self.floor
            if at < self.floor and self.version == 2:
                return web.json_response({"error": "CursorTooOld", "message": "below the floor"}, status=400)
        socket = web.WebSocketResponse(protocols=["xrpc.v1.json"] if self.version == 2 else [])
        await socket.prepare(request)
        if at < self.floor and self.version == 2:
            notice = {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "OutdatedCursor"}
            await socket.send_json({"$type": "message", "payload": notice})
        return await self.serve(
            request,
            max(at, self.floor),
            lambda place: socket.send_str(self.log[place][1]),
            error=lambda: socket.send_json({"$type": "error", "error": "ConsumerTooSlow"}),
            ping=socket.ping,
        )


class MastodonServer(StreamServer):
    """Takes (event, payload) pairs. The stream has only what is published after a client connects."""

    streaming_url = None

    async def answer(self, request):
        if request.path == "/api/v2/instance":
            streaming = self.streaming_url or f"ws://127.0.0.1:{self.port}"
            return web.json_response({"configuration": {"urls": {"streaming": streaming}}})
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"error": "Invalid access token"}, status=401)
        if request.path.startswith("/api/v1/timelines/"):
            statuses = [status for event, status in self.log if event == "update" and isinstance(status, dict)]
            newer = [status for status in statuses if int(status["id"]) > int(request.query["min_id"])]
            return web.json_response(newer[: int(request.query["limit"])][::-1])
        if (refusal := self.refusal(request)) is not None:
            return refusal
        at, response = len(self.log), web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        def send(place):
            event, payload = self.log[place]
            data = payload if isinstance(payload, str) else json.dumps(payload)
            return response.write(f"event: {event}\ndata: {data}\n\n".encode())

        return await self.serve(request, at, send, heartbeat=lambda: response.write(b":thump\n"))


class XServer(StreamServer):
    """Takes stream lines as dicts. With `backfill_minutes` a client gets the whole log again."""

    def __init__(self, *script):
        super().__init__(*script)
        self.rules = [{"id": "1", "value": "storm", "tag": "another program's"}]

    async def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"title": "Unauthorized"}, status=401)
        if request.path == "/2/tweets/search/stream/rules":
            return self._change_rules(await request.json() if request.method == "POST" else {})
        if (refusal := self.refusal(request)) is not None:
            return refusal
        at, response = 0 if "backfill_minutes" in request.query else len(self.log), web.StreamResponse()
        await response.prepare(request)

        def write(line):
            return response.write(json.dumps(line).encode() + b"\r\n")

        return await self.serve(
            request,
            at,
            lambda place: write(self.log[place]),
            heartbeat=lambda: response.write(b"\r\n"),
            error=lambda: write({"errors": [{"title": "operational-disconnect"}]}),
        )

    def _change_rules(self, change):
        self.rules = [rule for rule in self.rules if rule["id"] not in change.get("delete", {}).get("ids", ())]
        for rule in change.get("add", ()):
            if rule["value"].count("(") != rule["value"].count(")"):
                problem = {"value": rule["value"], "title": "UnprocessableEntity", "details": ["Unmatched '('"]}
                return web.json_response({"errors": [problem]})
            self.rules.append({"id": str(100 + len(self.requests) + len(self.rules)), **rule})
        return web.json_response({"data": self.rules} if self.rules else {"meta": {"result_count": 0}})


@dataclass
class Page:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    trickles: bool = False
    gzipped: bool = False


class FeedServer(Server):
    """Serves `pages`, from a path to a `Page` or a body, and honours a page's ETag."""

    def __init__(self, pages=None):
        super().__init__()
        self.pages = pages or {}

    def hits(self, path):
        return [request for request in self.requests if request.path == path]

    async def answer(self, request):
        page = self.pages.get(request.path, Page(status=404))
        page = page if isinstance(page, Page) else Page(page)
        if request.headers.get("If-None-Match", "") == page.headers.get("ETag"):
            return web.Response(status=304)
        headers = {"Content-Type": "application/rss+xml", **page.headers}
        if page.gzipped:
            return web.Response(body=gzip.compress(page.body, 1), headers=headers | {"Content-Encoding": "gzip"})
        if not page.trickles:
            return web.Response(body=page.body, status=page.status, headers=headers)
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.02)
