"""A report as one HTML file that needs no network and runs no script, and as a mail."""

import functools
from datetime import UTC, datetime, timedelta, tzinfo
from email.message import EmailMessage

import jinja2
import msgspec

from newsecho.core.records import stable_id
from newsecho_services.monitor.answers.reader import Reader
from newsecho_services.monitor.answers.requests import PeriodQuery
from newsecho_services.monitor.delivery.mail import plain_mail
from newsecho_services.monitor.delivery.wording import web_link
from newsecho_services.monitor.report import wording
from newsecho_services.monitor.report.charts import chart_of
from newsecho_services.monitor.report.contents import gather


class Report(msgspec.Struct, frozen=True, kw_only=True, rename={"start": "from", "end": "to"}):
    """What a webhook receives. It holds no post's text, which could not be recalled if the post were deleted."""

    version: int = 1
    # The same for every report of these outlets and this period.
    id: str
    title: str
    start: datetime | None
    end: datetime | None
    summary: list[str]
    filename: str
    html: str


def make_report(queries: Reader, period: PeriodQuery, zone: tzinfo = UTC) -> Report:
    """The report of a period, with its times in that zone. Raises InputError if the period cannot be read."""
    contents = gather(queries, period)
    covered, ours, summary = contents.overview["period"], wording.our_name(contents), wording.summary(contents)
    start, end = covered["from"], covered["to"]
    dates = "Nothing counted yet" if wording.is_empty(contents) else wording.period_name(covered, zone)
    title = f"Audience report{f' for {ours}' if ours else ''}: {dates}"
    html = _template().render(
        vars(contents), title=title, our_name=ours, dates=dates, summary=summary, zone=zone, period=covered
    )
    last_day = f"-{(end - timedelta(seconds=1)).astimezone(zone):%Y-%m-%d}" if end else ""
    return Report(
        id=stable_id("report", str(start), str(end), *contents.status["ours"]),
        title=title,
        start=start,
        end=end,
        summary=summary,
        filename=f"newsecho-report{last_day}.html",
        html=html,
    )


def report_mail(report: Report) -> EmailMessage:
    """The summary, with the file attached: mail programs would drop its charts from a message's body."""
    mail = plain_mail(report.title, "\n\n".join([report.title, *report.summary, "The full report is attached."]))
    mail.add_attachment(report.html, subtype="html", cte="base64", filename=report.filename)
    return mail


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["chart_of"] = chart_of
    environment.filters |= {"number": "{:,}".format, "web_link": web_link}
    for name in ("counted", "percent", "ordinal", "duration", "step_name", "short_time", "headline"):
        environment.filters[name] = getattr(wording, name)
    return environment.get_template("report.html")
