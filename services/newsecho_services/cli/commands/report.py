"""`newsecho report`."""

import sys
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from newsecho.core.errors import NewsechoError
from newsecho_services.cli.delivery_options import ADDRESSES, WEBHOOKS, ZONE, report_destinations, smtp_options
from newsecho_services.cli.matcher_options import Duration
from newsecho_services.cli.options import OutputPath, setting
from newsecho_services.infra.console.terminal import complain

if TYPE_CHECKING:
    from newsecho_services.monitor.answers.requests import PeriodQuery
    from newsecho_services.monitor.delivery.outbox import Recipient
    from newsecho_services.monitor.report.document import Report

_HOUR = timedelta(hours=1)
_DAY = click.DateTime(["%Y-%m-%d"])


@click.command(short_help="Write a period's stories, outlets and authors as one HTML file.")
@setting(
    "state",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The monitor's folder.  [default: that of `watch`]",
)
@click.option("--since", default="7d", show_default=True, help="How far back, as in 24h or 4w, or the first day.")
@click.option("--until", type=_DAY, metavar="DAY", help="The last day, as in 2026-03-08.  [default: the newest post]")
@setting("report-timezone", "--timezone", "zone", **ZONE, help="The zone of days and times.")
@setting("ours", multiple=True, metavar="OUTLET", help="Our outlet's name or site.  [default: as the monitor has it]")
@click.option("--out", type=OutputPath(), help="The file to write.  [default: standard output, unless it is sent]")
@click.option("--mail", **ADDRESSES, help="Mail the report to this address, now.")
@click.option("--webhook", **WEBHOOKS, help="POST the report here as JSON, now.")
@smtp_options
def report(
    state: Path | None,
    since: str,
    until: datetime | None,
    zone: tzinfo,
    ours: tuple[str, ...],
    out: Path | None,
    mail: tuple[str, ...],
    webhook: tuple[str, ...],
    smtp: str | None,
    mail_from: str | None,
) -> None:
    """Write a period's stories, outlets and authors as one HTML file, which opens offline and prints.

    It reads the state of `watch` or `serve monitor`, even while that runs, and changes nothing in it.
    To have one sent every day or week, give the monitor --report-every.
    """
    import platformdirs

    from newsecho_services.monitor.answers.requests import PeriodQuery
    from newsecho_services.monitor.reading import open_queries
    from newsecho_services.monitor.report.document import make_report

    destinations, period = report_destinations(webhook, mail, smtp, mail_from), _period(since, until, zone)
    folder = state or platformdirs.user_state_path("newsecho") / "watch"
    if out and out.resolve().parent == folder.resolve() and out.suffix != ".html":
        raise click.UsageError(f"--out {out} could replace a file of the state. Give a name that ends in .html.")
    if not (out or destinations) and sys.stdout.isatty():
        raise click.UsageError("Give --out FILE, --mail or --webhook.")
    with open_queries(folder, ours=ours) as queries:
        made = make_report(queries, period if queries.status()["dated"] else PeriodQuery(), zone)
    if period.last and made.end and made.end < datetime.now(UTC) - _HOUR:
        complain(f"Note: the period ends with the newest post, on {made.end.astimezone(zone):%Y-%m-%d}. See --until.")
    if out:
        out.write_bytes(made.html.encode())
    elif not destinations:
        sys.stdout.buffer.write(made.html.encode())
    _send(made, destinations)


def _period(since: str, until: datetime | None, zone: tzinfo) -> "PeriodQuery":
    from newsecho_services.monitor.answers.requests import PeriodQuery
    from newsecho_services.monitor.report.schedule import start_of

    try:
        end = start_of(until.date() + timedelta(days=1), zone) if until else None
        if "-" in since:
            start = start_of(date.fromisoformat(since), zone)
            if end and start >= end:
                raise click.UsageError("--until is before --since.")
            return PeriodQuery(start=start.isoformat(), end=end.isoformat() if end else "")
        length = Duration().convert(since, None, None)
        if not length or length % _HOUR:
            raise ValueError
        if end:
            # On the wall clock, so that 7d starts at a midnight even if the clocks changed.
            return PeriodQuery(start=(end.astimezone(zone) - length).isoformat(), end=end.isoformat())
        return PeriodQuery(last=f"{length // _HOUR}h")
    except (ValueError, OverflowError, click.BadParameter):
        raise click.UsageError("--since is whole hours, as in 24h, 7d or 4w, or a day such as 2026-03-02.") from None


def _send(made: "Report", destinations: "Sequence[Recipient[Report]]") -> None:
    import asyncio

    from newsecho_services.monitor.delivery.outbox import DeliveryError

    failures = []
    for destination in destinations:
        try:
            asyncio.run(destination.send(made))
        except DeliveryError as error:
            failures.append(f"{destination.name}: {error}")
    if failures:
        raise NewsechoError(f"The report was not delivered to {'; '.join(failures)}.")
