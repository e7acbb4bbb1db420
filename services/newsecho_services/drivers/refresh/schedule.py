"""`align refresh --every`: a service that outlives a refused candidate, an outage and a want of posts."""

import signal
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn

from prometheus_client import Counter

from newsecho.core.errors import NewsechoError
from newsecho.core.records import epoch_seconds
from newsecho.offline.refresh.verdict import Verdict
from newsecho_services.drivers.metrics import report_live_version
from newsecho_services.drivers.refresh.job import Refresh
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import Heartbeat, log, start_service

_RUNS = Counter("newsecho_refreshes", "Refreshes, by outcome.", ["outcome"])
_RETRY_SECONDS = 900
_LONGEST_RUN_SECONDS = 7200


def run_every(every: timedelta, refresh: Refresh, show: Callable[[Verdict], None], host: str, port: int) -> NoReturn:
    """Refresh at this interval, counted from the live version's time, until a signal ends the process."""
    heartbeat, interval = Heartbeat("refresh", _LONGEST_RUN_SECONDS), every.total_seconds()
    runs = {outcome: _RUNS.labels(outcome) for outcome in ("published", "refused", "failed")}
    report_live_version(refresh.live)
    start_service([heartbeat], host, port)
    # Publishing is atomic, so a run can be dropped at any point rather than waited for.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    live = refresh.live.current()
    due = min(epoch_seconds(live.created_at), time.time()) + interval if live else 0
    while True:
        heartbeat.beat()
        if time.time() < due:
            time.sleep(0.5)
            continue
        try:
            verdict = refresh.run()
        except (NewsechoError, OSError) as error:
            log.warning("refresh: %s", printable(str(error)))
            outcome, due = "failed", time.time() + min(interval, _RETRY_SECONDS)
        else:
            show(verdict)
            outcome, due = "published" if verdict.accepted else "refused", time.time() + interval
        runs[outcome].inc()
