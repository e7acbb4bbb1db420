"""What a live monitor does by itself with its queries: the outlets' metrics, and the scheduled reports."""

import asyncio
from collections.abc import Awaitable

from newsecho_services.infra.console.terminal import printable
from newsecho_services.monitor.answers.requests import PeriodQuery
from newsecho_services.monitor.metrics import OUTLET_POSTS, OUTLET_SHARE
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.report.contents import leading_outlets
from newsecho_services.monitor.report.schedule import ReportSchedule
from newsecho_services.monitor.service import MonitorService

_SECONDS_BETWEEN_COUNTS, _SECONDS_WHILE_EMPTY = 60, 2
_LONGEST_LABEL = 80


def background_work(monitor: MonitorService, queries: Queries, reports: ReportSchedule | None) -> list[Awaitable[None]]:
    """Each runs until it is cancelled. `queries` are the page's, which know of the changes made there."""
    return [*(reports.senders(monitor, queries) if reports else ()), _export_outlets(queries)]


async def _export_outlets(queries: Queries) -> None:
    """At most fifteen outlets at a time, and they change once a minute at most, which bounds the churn too."""
    try:
        while True:
            rows = [row for row in leading_outlets(queries, PeriodQuery(last="24h"))[0] if row["posts"]]
            _clear_outlets()
            for row in rows:
                labels = printable(row["outlet"])[:_LONGEST_LABEL] or "(none)", str(row["ours"]).lower()
                OUTLET_POSTS.labels(*labels).set(row["posts"])
                OUTLET_SHARE.labels(*labels).set(row["share"])
            await asyncio.sleep(_SECONDS_BETWEEN_COUNTS if rows else _SECONDS_WHILE_EMPTY)
    finally:
        _clear_outlets()


def _clear_outlets() -> None:
    OUTLET_POSTS.clear()
    OUTLET_SHARE.clear()
