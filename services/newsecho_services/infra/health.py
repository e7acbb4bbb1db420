"""What every long-running service has: a log, a stop signal, metrics, liveness and readiness."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import prometheus_client
from prometheus_client.exposition import ThreadingWSGIServer

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.console.terminal import printable

log = logging.getLogger("newsecho")

_READY = prometheus_client.Gauge("newsecho_ready", "1 while the work loop is turning and waits for nothing.", ["loop"])


class Heartbeat:
    """One work loop's signs of life. A loop that is waiting out an outage is alive, but not ready."""

    def __init__(self, name: str, timeout: float = 300) -> None:
        self.name = name
        self._timeout = timeout
        self._last_beat = time.monotonic()
        self._last_logged = -math.inf
        self._waiting: str | None = "starting"
        _READY.labels(name).set_function(lambda: self.not_ready_reason() is None)

    def beat(self, waiting: str | None = None) -> None:
        """Call on every turn of the loop, with what it is waiting for, if anything."""
        self._last_beat = time.monotonic()
        if waiting != self._waiting or (waiting and self._last_beat - self._last_logged > 60):
            log.info("%s: %s", self.name, printable(waiting or "ready"))
            self._waiting, self._last_logged = waiting, self._last_beat

    def stall(self) -> str | None:
        """Why the loop counts as dead, or None while it turns."""
        silence = time.monotonic() - self._last_beat
        return f"no progress for {silence:.0f} s" if silence > self._timeout else None

    def not_ready_reason(self) -> str | None:
        """Its stall or what it waits for, or None while it is ready."""
        return self.stall() or self._waiting


def start_service(heartbeats: Sequence[Heartbeat], host: str, port: int) -> threading.Event:
    """Start logging and serve /metrics, /healthz and /readyz. The event is set on SIGTERM or Ctrl-C."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    log.setLevel(logging.INFO)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    log.info("Metrics and health at http://%s:%d/metrics", host, serve_health(heartbeats, host, port).server_port)
    return stop


def serve_health(heartbeats: Sequence[Heartbeat], host: str, port: int) -> WSGIServer:
    """Serve /metrics, /healthz and /readyz from a thread of their own."""
    metrics = prometheus_client.make_wsgi_app()
    checks = {"/healthz": Heartbeat.stall, "/readyz": Heartbeat.not_ready_reason}

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return metrics(environ, start_response)
        status, text = "404 Not Found", "Try /metrics, /healthz or /readyz."
        if path in checks:
            faults = [f"{heartbeat.name}: {fault}" for heartbeat in heartbeats if (fault := checks[path](heartbeat))]
            status, text = ("503 Service Unavailable", "\n".join(faults)) if faults else ("200 OK", "ok")
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    try:
        server = make_server(host, port, application, ThreadingWSGIServer, _Handler)
    except OSError as error:
        raise NewsechoError(f"Cannot serve metrics on {host}:{port}: {error}. See --metrics-port.") from error
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        """Scrapes are not worth a line each."""
