"""The options that say where alerts and reports are sent."""

import os
from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal

import click

from newsecho.core.errors import InputError
from newsecho_services.cli.options import Command, setting, with_options
from newsecho_services.monitor.delivery.mail_server import PASSWORD_VARIABLE, MailServer, check_address

if TYPE_CHECKING:
    from newsecho_services.monitor.delivery.outbox import Recipient
    from newsecho_services.monitor.report.document import Report
    from newsecho_services.monitor.report.schedule import ReportSchedule


def _check_urls(_: click.Context, __: click.Parameter, urls: tuple[str, ...]) -> tuple[str, ...]:
    from newsecho_services.sources.config import check_url

    for url in urls:
        try:
            check_url(url, "https", "http")
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return urls


def _check_addresses(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    addresses = (address.strip(" ") for listed in lists for address in listed.split(","))
    try:
        return tuple(dict.fromkeys(map(check_address, filter(None, addresses))))
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _check_zone(_: click.Context, __: click.Parameter, name: str) -> tzinfo:
    from newsecho.formats.dates import parse_zone

    try:
        return parse_zone(name)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


ZONE: dict[str, Any] = {"default": "UTC", "metavar": "ZONE", "callback": _check_zone}
WEBHOOKS: dict[str, Any] = {"multiple": True, "metavar": "URL", "callback": _check_urls}
ADDRESSES: dict[str, Any] = {"multiple": True, "metavar": "ADDRESS", "callback": _check_addresses}
SMTP_OPTIONS = (
    setting(
        "smtp",
        metavar="URL",
        help=f"The mail server: smtp://USER@HOST for STARTTLS, or smtps:// for TLS. Set {PASSWORD_VARIABLE} too.",
    ),
    setting("mail-from", metavar="ADDRESS", help="The sender of mail.  [default: the user in --smtp]"),
)
REPORT_OPTIONS = (
    setting("report-every", type=click.Choice(["day", "week"]), help="Send a report when each such period is over."),
    setting("report-mail", **ADDRESSES, help="Mail those reports to this address."),
    setting("report-webhook", **WEBHOOKS, help="POST those reports here as JSON."),
    setting("report-timezone", **ZONE, help="The zone of their days and times."),
)


def smtp_options(command: Command) -> Command:
    """Adds the options `smtp` and `mail_from`."""
    return with_options(SMTP_OPTIONS, command)


def mail_server(smtp: str | None, mail_from: str | None) -> MailServer:
    """The server that the options name, for a command that has mail to send."""
    if not smtp:
        raise click.UsageError("To send mail, give --smtp, as in smtp://USER@HOST.")
    try:
        return MailServer.from_url(smtp, mail_from, os.environ.get(PASSWORD_VARIABLE))
    except InputError as error:
        raise click.UsageError(str(error)) from None


def report_destinations(
    webhooks: Sequence[str], addresses: Sequence[str], smtp: str | None, mail_from: str | None
) -> "list[Recipient[Report]]":
    """Where the options say that a report goes."""
    from newsecho_services.monitor.delivery.mail import Mail
    from newsecho_services.monitor.delivery.webhooks import Webhook
    from newsecho_services.monitor.report.document import Report, report_mail

    return [
        *(Webhook[Report](url) for url in dict.fromkeys(webhooks)),
        *(Mail(mail_server(smtp, mail_from), address, report_mail) for address in addresses),
    ]


def report_schedule(
    every: Literal["day", "week"] | None, zone: tzinfo, destinations: "Sequence[Recipient[Report]]"
) -> "ReportSchedule | None":
    """The schedule that the options ask for, if any."""
    from newsecho_services.monitor.report.schedule import ReportSchedule

    if bool(every) != bool(destinations):
        raise click.UsageError("--report-every goes with --report-mail or --report-webhook.")
    return ReportSchedule(every, zone, destinations) if every else None
