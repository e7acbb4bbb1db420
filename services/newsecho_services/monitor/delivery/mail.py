"""Alerts and reports by SMTP."""

import asyncio
import ssl
from collections.abc import Callable
from datetime import UTC, datetime
from email.message import EmailMessage
from typing import Generic

import aiosmtplib

from newsecho.core.records import stable_id
from newsecho.monitor.alert import Alert
from newsecho_services.infra.console.terminal import printable
from newsecho_services.monitor.delivery.mail_server import MailServer, check_address
from newsecho_services.monitor.delivery.outbox import DeliveryError, Message
from newsecho_services.monitor.delivery.wording import alert_figures, web_link

_TIMEOUT_SECONDS = 60
# After a fault in the settings, which a restart can mend. Quick tries with a wrong password could lock the account.
_SETTINGS_WAIT = 300
_NEEDS_LOGIN_OR_TLS = 530
_LONGEST_LINE = 200


class Mail(Generic[Message]):
    """One recipient, so that one who is refused holds up no other. A repeat has the same Message-ID."""

    def __init__(self, server: MailServer, recipient: str, compose: Callable[[Message], EmailMessage]) -> None:
        self.name = f"mailto:{recipient}"
        self._server, self._recipient, self._compose = server, check_address(recipient), compose

    async def send(self, message: Message) -> None:
        """Hand the message to the server once. Raises `DeliveryError`, which says whether to try again."""
        server, mail = self._server, self._compose(message)
        mail["From"], mail["To"], mail["Date"] = server.sender, self._recipient, datetime.now(UTC)
        mail["Message-ID"] = f"<{stable_id(message.id, self._recipient)}@{server.sender.partition('@')[2]}>"
        mail["Auto-Submitted"] = "auto-generated"
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await aiosmtplib.send(
                    mail,
                    hostname=server.host,
                    port=server.port,
                    username=server.user,
                    password=server.password,
                    use_tls=server.scheme == "smtps",
                    start_tls=server.scheme == "smtp",
                )
        except aiosmtplib.SMTPRecipientsRefused as refusal:
            raise _explained(refusal.recipients[0]) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise _explained(error) from None


def plain_mail(subject: str, body: str) -> EmailMessage:
    """A mail in plain text, whose subject may hold anyone's words."""
    mail = EmailMessage()
    # The library would decode an encoded word, which can hold a line break and so a header of its own.
    mail["Subject"] = _line(subject).replace("=?", "= ?")
    mail.set_content(body, cte="quoted-printable")
    return mail


def alert_mail(alert: Alert) -> EmailMessage:
    """The alert in a few lines."""
    title = _line(alert.title) or "(no headline)"
    details = {"Rule": alert.rule, "Outlets": ", ".join(alert.outlets), "People say": ", ".join(alert.words)}
    lines = [
        title,
        *filter(None, [web_link(alert.url)]),
        "",
        f"{alert_figures(alert)} on {alert.span_end:%Y-%m-%d}",
        "",
    ]
    lines += [f"{name}: {_line(value)}" for name, value in details.items() if value]
    return plain_mail(f"[{alert.rule}] {title}", "\n".join(lines))


def _line(text: str) -> str:
    return printable(" ".join(text.split()))[:_LONGEST_LINE]


def _explained(error: Exception) -> DeliveryError:
    """The server's own words are left out, since they may repeat what it was sent."""
    if isinstance(error, aiosmtplib.SMTPAuthenticationError):
        return DeliveryError(f"the server refused the user or the password (SMTP {error.code})", _SETTINGS_WAIT)
    if isinstance(error, aiosmtplib.SMTPResponseException):
        if error.code == _NEEDS_LOGIN_OR_TLS:
            return DeliveryError(f"the server needs a login or TLS (SMTP {error.code}); see --smtp", _SETTINGS_WAIT)
        is_final = error.code >= 500 and not isinstance(error, aiosmtplib.SMTPHeloError)
        return DeliveryError(f"SMTP {error.code}", None if is_final else 0)
    if isinstance(cause := error.__cause__ or error, ssl.SSLError):
        return DeliveryError(f"TLS failed: {getattr(cause, 'verify_message', cause.reason)}", _SETTINGS_WAIT)
    if isinstance(error, OSError):
        return DeliveryError(f"the connection failed ({type(error).__name__})")
    return DeliveryError(f"{str(error).rstrip('.')}; see --smtp", _SETTINGS_WAIT)
