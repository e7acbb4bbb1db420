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

from tests.formats.wire import iso, jetstream_frame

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
        self._kinds = []

    @property
    def ws_url(self):
        return f"ws://127.0.0.1:{self.port}"

    def publish(self, *events, time_us=None):
        for event in events:
            at = time_us or max(time.time_ns() // 1000, self.log[-1][0] + 1 if self.log else 0)
            seq = self.first_seq + len(self.log)
            frame = event if isinstance(event, str) else json.dumps(jetstream_frame(event, self.version, at, seq))
            self._kinds.append(None if isinstance(event, str) else event["kind"])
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
        is_future = self.first_seq + len(self.log) < cursor < 10**15
        if (at < self.floor or is_future) and self.version == 2:
            name = "FutureCursor" if is_future else "OutdatedCursor"
            notice = {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": name}
            await socket.send_json({"$type": "message", "payload": notice})
        kinds = request.query.getall("kinds", ["commit", "identity", "account", *["sync"] * (self.version == 2)])

        async def send(place):
            if self._kinds[place] in (None, *kinds):
                await socket.send_str(self.log[place][1])

        return await self.serve(
            request,
            max(at, self.floor),
            send,
            error=lambda: socket.send_json({"$type": "error", "error": "ConsumerTooSlow"}),
            ping=socket.ping,
        )


class MastodonServer(StreamServer):
    """Takes (event, payload) pairs. The stream has only what is published after a client connects.

    The feeds in `disabled`, such as ("live_feeds", "local"), are empty unless the token `may_view_feeds`.
    `timeline_script` is the statuses of the coming timeline requests, and while `rate_limited` each gets 429.
    """

    streaming_url = None
    disabled, may_view_feeds = (), False
    timeline_script, rate_limited = (), False

    def _shows(self, request, status):
        feeds = "hashtag_feeds" if "tag" in request.path else "live_feeds"
        origin = "remote" if isinstance(status, dict) and "@" in status["account"]["acct"] else "local"
        return self.may_view_feeds or (feeds, origin) not in self.disabled

    def _timeline(self, request):
        status, *self.timeline_script = self.timeline_script or [429 if self.rate_limited else 200]
        if status != 200:
            headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": iso(time.time_ns() // 1000 + 240 * 10**6)}
            return web.json_response({"error": "Too many requests"}, status=status, headers=headers)
        deleted = {payload for event, payload in self.log if event == "delete"}
        statuses = [status for event, status in self.log if event == "update" and isinstance(status, dict)]
        newer = [
            status
            for status in statuses
            if int(status["id"]) > int(request.query.get("min_id", 0))
            and status["id"] not in deleted
            and ("local" if "@" in status["account"]["acct"] else "remote") not in request.query
            and self._shows(request, status)
        ]
        return web.json_response(newer[: int(request.query["limit"])][::-1])

    async def answer(self, request):
        if request.path == "/api/v2/instance":
            streaming = self.streaming_url or f"ws://127.0.0.1:{self.port}"
            access = {
                feeds: {one: "disabled" if (feeds, one) in self.disabled else "public" for one in ("local", "remote")}
                for feeds in ("live_feeds", "hashtag_feeds")
            }
            return web.json_response({"configuration": {"urls": {"streaming": streaming}, "timelines_access": access}})
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"error": "Invalid access token"}, status=401)
        if request.path.startswith("/api/v1/timelines/"):
            return self._timeline(request)
        if (refusal := self.refusal(request)) is not None:
            return refusal
        at, response = len(self.log), web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def send(place):
            event, payload = self.log[place]
            data = payload if isinstance(payload, str) else json.dumps(payload)
            if event == "delete" or self._shows(request, payload):
                await response.write(f"event: {event}\ndata: {data}\n\n".encode())

        return await self.serve(request, at, send, heartbeat=lambda: response.write(b":thump\n"))


class XServer(StreamServer):
    """Takes stream lines as dicts. With `backfill_minutes` a client gets the whole log again."""

    def __init__(self, *script):
        super().__init__(*script)
        self.most_rules = 1000
        self.rules = [{"id": "1", "value": "storm", "tag": "another program's"}]

    async def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"title": "Unauthorized"}, status=401)
        if request.path == "/2/tweets/search/stream/rules":
            return self._change_rules(
                await request.json() if request.method == "POST" else {}, "dry_run" in request.query
            )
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

    def _change_rules(self, change, dry_run):
        rules = [rule for rule in self.rules if rule["id"] not in change.get("delete", {}).get("ids", ())]
        if len(rules) + len(change.get("add", ())) > self.most_rules:
            return web.json_response({"title": "RulesCapExceeded"}, status=403)
        problems = []
        for rule in change.get("add", ()):
            if rule["value"].count("(") != rule["value"].count(")"):
                problems.append({"value": rule["value"], "title": "UnprocessableEntity", "details": ["Unmatched '('"]})
            else:
                rules.append({"id": f"{len(self.requests)}0{len(rules)}", **rule})
        self.rules = self.rules if dry_run else rules
        answer = {"data": rules, "errors": problems, "meta": {"result_count": len(rules)}}
        return web.json_response({name: value for name, value in answer.items() if value})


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
