"""The options that say where alerts and reports are sent."""

import os
from typing import Any

import click

from newsecho.core.errors import InputError
from newsecho_services.cli.options import setting
from newsecho_services.monitor.delivery.mail_server import PASSWORD_VARIABLE, MailServer, check_address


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


def mail_server(smtp: str | None, mail_from: str | None) -> MailServer:
    """The server that the options name, for a command that has mail to send."""
    if not smtp:
        raise click.UsageError("To send mail, give --smtp, as in smtp://USER@HOST.")
    try:
        return MailServer.from_url(smtp, mail_from, os.environ.get(PASSWORD_VARIABLE))
    except InputError as error:
        raise click.UsageError(str(error)) from None
