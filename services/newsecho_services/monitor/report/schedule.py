"""Sending each day's or week's report once it is over.

The state notes how far each destination has been served, and a report is made when it is sent. So nothing waits on disk
that a deletion would have to reach.
"""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Literal

from newsecho_services.monitor.answers.requests import PeriodQuery
from newsecho_services.monitor.delivery.outbox import Recipient
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.report.document import Report, make_report
from newsecho_services.monitor.service import MonitorService

_CHECK_SECONDS = 5.0
# If no later post shows that a period's posts are in, this long with none newer does.
_GRACE_SECONDS = 300
# After a long stop, only the latest are sent.
_MOST_OVERDUE = 7


def start_of(day: date, zone: tzinfo) -> datetime:
    """The whole UTC hour in which that day starts. Counts are kept by such hours, and none may be in two days."""
    return datetime.combine(day, time(), zone).astimezone(UTC).replace(minute=0, second=0)


@dataclass(frozen=True)
class ReportSchedule:
    """Days run from midnight in `zone`, and weeks from Monday."""

    every: Literal["day", "week"]
    zone: tzinfo
    destinations: Sequence[Recipient[Report]]

    def periods_ended(self, after: float, now: float) -> list[tuple[datetime, datetime]]:
        """The start and end of the latest periods that ended between two times in seconds since 1970, in order."""
        today = datetime.fromtimestamp(now, self.zone).date()
        days, latest = (7, today - timedelta(today.weekday())) if self.every == "week" else (1, today)
        edges = [start_of(latest - timedelta(days * back), self.zone) for back in range(_MOST_OVERDUE, -1, -1)]
        return [(start, end) for start, end in pairwise(edges) if end.timestamp() > after]

    def senders(self, monitor: MonitorService, queries: Queries) -> list[Awaitable[None]]:
        """One for each destination, to run until cancelled. A new one's first report is of the period under way."""
        before, now = monitor.store.reported_through(), monitor.clock.present()
        served = {one.name: before.get(one.name, now) for one in self.destinations}
        monitor.outbox.note_reported(served)
        return [self._serve(destination, served, monitor, queries) for destination in self.destinations]

    async def _serve(
        self, destination: Recipient[Report], served: dict[str, float], monitor: MonitorService, queries: Queries
    ) -> None:
        present = monitor.clock.present
        while True:
            if due := self.periods_ended(served[destination.name], present()):
                await _until_counted(monitor, due[-1][1].timestamp())
            for start, end in due:
                report = make_report(queries, PeriodQuery(start=start.isoformat(), end=end.isoformat()), self.zone)
                await monitor.outbox.send(destination, report, present())
                served[destination.name] = end.timestamp()
                monitor.outbox.note_reported(served)
            await asyncio.sleep(_CHECK_SECONDS)


async def _until_counted(monitor: MonitorService, end: float) -> None:
    """After a restart, the sources' backlog is still to be counted."""
    newest, deadline = monitor.newest, monitor.clock.present() + _GRACE_SECONDS
    while newest < end and monitor.clock.present() < deadline:
        await asyncio.sleep(_CHECK_SECONDS)
        if monitor.newest > newest:
            newest, deadline = monitor.newest, monitor.clock.present() + _GRACE_SECONDS
