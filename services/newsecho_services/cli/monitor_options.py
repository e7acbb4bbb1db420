"""The options of every command that runs the monitor, its page or the look-back."""

import functools
import os
from dataclasses import dataclass, fields
from datetime import timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from newsecho.core.errors import InputError
from newsecho.core.settings import BACKLOG, HISTORY, HOLD_FOR, HOLD_POSTS, KEEP_COUNTS
from newsecho_services.cli.delivery_options import (
    ADDRESSES,
    REPORT_OPTIONS,
    SMTP_OPTIONS,
    WEBHOOKS,
    mail_server,
    report_destinations,
    report_schedule,
)
from newsecho_services.cli.matcher_options import Duration
from newsecho_services.cli.options import Command, setting, with_options
from newsecho_services.monitor.web.address import TOKEN_VARIABLE, USUAL_PORT, PageAddress

if TYPE_CHECKING:
    from newsecho.stages.pipeline import Mode
    from newsecho_services.drivers.watch.engine import EngineSettings
    from newsecho_services.monitor.settings import MonitorSettings

_HOUR = timedelta(hours=1)


class _Outlet(click.types.StringParamType):
    # Names have spaces in them.
    envvar_list_splitter = ","


_PAGE_OPTIONS = (
    setting(
        "page-host",
        "--host",
        default=PageAddress.host,
        metavar="ADDRESS",
        help=f"Where the page listens. Any but a loopback address needs {TOKEN_VARIABLE}.",
    ),
    setting(
        "page-port",
        "--port",
        type=click.IntRange(0, 65535),
        metavar="PORT",
        help=f"Its port; 0 picks one.  [default: {USUAL_PORT}, or any if that is taken]",
    ),
)
_MONITOR_OPTIONS = (
    setting(
        "rules",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Alert rules in TOML, in place of the default rule.",
    ),
    setting("webhook", **WEBHOOKS, help="POST each alert here as JSON."),
    setting("slack-webhook", **WEBHOOKS, help="Send each alert to this Slack incoming webhook."),
    setting("mail", **ADDRESSES, help="Mail each alert to this address."),
    *SMTP_OPTIONS,
    *REPORT_OPTIONS,
    setting(
        "state",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for the monitor's state and marks.  [default: in the user's state folder]",
    ),
    setting(
        "history",
        type=Duration(),
        help=f"How long matched posts are counted.  [default: {HISTORY / _HOUR:g}h; in a replay, all]",
    ),
    setting(
        "keep-counts",
        type=Duration(),
        default=f"{KEEP_COUNTS.days}d",
        help="How long hourly counts, which hold no post's text or author, are kept.",
    ),
    setting(
        "ours",
        type=_Outlet(),
        multiple=True,
        metavar="OUTLET",
        help="Your own outlet, by name or site; can be repeated.  [default: as last set, here or on the page]",
    ),
    setting("no-topics", is_flag=True, help="Do not look for bursts of posts that no article covers."),
    setting(
        "backlog",
        type=Duration(),
        default=f"{BACKLOG / _HOUR:g}h",
        help="How late a post can be and still find its articles.",
    ),
    setting("hold", type=Duration(), default=f"{HOLD_FOR / _HOUR:g}h", help="How long a post waits for its article."),
    setting(
        "hold-posts",
        type=click.IntRange(0, 50_000_000),
        default=HOLD_POSTS,
        metavar="N",
        help="The most posts that wait; 0 turns the look-back off.",
    ),
)


@dataclass(frozen=True)
class MonitorOptions:
    """The options as given, which commands turn into settings."""

    rules: Path | None
    webhook: tuple[str, ...]
    slack_webhook: tuple[str, ...]
    mail: tuple[str, ...]
    smtp: str | None
    mail_from: str | None
    report_every: Literal["day", "week"] | None
    report_mail: tuple[str, ...]
    report_webhook: tuple[str, ...]
    report_timezone: tzinfo
    state: Path | None
    history: timedelta | None
    keep_counts: timedelta
    ours: tuple[str, ...]
    no_topics: bool
    backlog: timedelta
    hold: timedelta
    hold_posts: int

    def settings(self, usual_folder: str | None, usual_history: timedelta | None = HISTORY) -> "MonitorSettings":
        """Without --state, the state is in `usual_folder` of the user's state folder, or with None is temporary."""
        import platformdirs

        from newsecho.monitor.alert import Alert
        from newsecho.monitor.rules import DEFAULT_RULE
        from newsecho_services.cli.rules_file import read_rules
        from newsecho_services.monitor.delivery.mail import Mail, alert_mail
        from newsecho_services.monitor.delivery.webhooks import Webhook, slack_message
        from newsecho_services.monitor.settings import MonitorSettings

        readers = report_destinations(self.report_webhook, self.report_mail, self.smtp, self.mail_from)
        return MonitorSettings(
            self.state or (platformdirs.user_state_path("newsecho") / usual_folder if usual_folder else None),
            history=self.history or usual_history,
            keep_counts=self.keep_counts,
            ours=self.ours,
            rules=read_rules(self.rules) if self.rules else [DEFAULT_RULE],
            destinations=[
                *(Webhook[Alert](url) for url in self.webhook),
                *(Webhook(url, slack_message) for url in self.slack_webhook),
                *(Mail(mail_server(self.smtp, self.mail_from), address, alert_mail) for address in self.mail),
            ],
            reports=report_schedule(self.report_every, self.report_timezone, readers),
            finds_topics=not self.no_topics,
        )

    def engine(self, mode: "Mode") -> "EngineSettings":
        """What `watch` keeps, and for how long."""
        from newsecho_services.drivers.watch.engine import EngineSettings

        return EngineSettings(mode, self.backlog, self.hold, self.hold_posts)


def page_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as its one parameter `page`."""

    @functools.wraps(command)
    def gather(*, page_host: str, page_port: int | None, **others: Any) -> None:
        try:
            page = PageAddress(page_host, page_port, os.environ.get(TOKEN_VARIABLE, "").strip() or None)
        except InputError as error:
            raise click.UsageError(str(error)) from error
        command(page=page, **others)

    return with_options(_PAGE_OPTIONS, gather)


def monitor_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as its one parameter `monitoring`."""

    @functools.wraps(command)
    def gather(**others: Any) -> None:
        monitoring = MonitorOptions(**{field.name: others.pop(field.name) for field in fields(MonitorOptions)})
        if monitoring.history == timedelta(0):
            raise click.UsageError("--history must be longer than zero.")
        command(monitoring=monitoring, **others)

    return with_options(_MONITOR_OPTIONS, gather)
