"""Alerts and reports by HTTP: as they are, or as a Slack message."""

import html
from collections.abc import Callable
from typing import Generic
from urllib.parse import urlsplit

import aiohttp
import msgspec

from newsecho.core.records import stable_id
from newsecho.monitor.alert import Alert
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.retry_after import retry_after
from newsecho_services.monitor.delivery.outbox import DeliveryError, Message
from newsecho_services.monitor.delivery.wording import alert_figures, web_link

_TIMEOUT = aiohttp.ClientTimeout(total=10)
_WORTH_RETRYING = (408, 425, 429)
_LONGEST_RETRY_AFTER = 3600
# Slack refuses a block of over 3,000 characters, and escaping can make one character five.
_LONGEST_LINE, _LONGEST_LINK = 500, 1500


class Webhook(Generic[Message]):
    """The URL is often the secret, so it is never logged or stored. Redirects are not followed."""

    def __init__(self, url: str, body: Callable[[Message], object] = lambda message: message) -> None:
        self.name = f"{urlsplit(url).hostname} ({stable_id(url)[:8]})"
        self._url = url
        self._body = body

    async def send(self, message: Message) -> None:
        """POST the message once. Raises `DeliveryError`, which says whether to try again."""
        body = msgspec.json.encode(self._body(message))
        headers = {"Content-Type": "application/json", "Idempotency-Key": message.id, "User-Agent": "newsecho"}
        try:
            async with (
                aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=True) as session,
                session.post(self._url, data=body, headers=headers, allow_redirects=False) as response,
            ):
                status, asked = response.status, retry_after(response.status, response.headers, _LONGEST_RETRY_AFTER)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise DeliveryError(type(error).__name__) from None
        except ValueError:
            raise DeliveryError("its URL cannot be sent in a request", None) from None
        if status >= 500 or status in _WORTH_RETRYING:
            raise DeliveryError(f"HTTP {status}", asked)
        if status >= 300:
            raise DeliveryError(f"HTTP {status}", None)


def slack_message(alert: Alert) -> dict[str, object]:
    """Others' words go in as plain text, escaped, so that a headline cannot format, link or call @channel."""
    facts = alert_figures(alert)
    details = [f"Rule: {alert.rule}", ", ".join(alert.outlets), ", ".join(alert.words)]
    blocks: list[object] = [
        {"type": "section", "text": _plain(alert.title or "(no headline)"), "fields": [_plain(facts)]},
        {"type": "context", "elements": [_plain(line) for line in details if line]},
    ]
    link = html.escape(web_link(alert.url), quote=False)
    if 0 < len(link) <= _LONGEST_LINK:
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": f"<{link}>", "verbatim": True}})
    return {"text": _plain(f"{alert.title}: {facts}")["text"], "mrkdwn": False, "blocks": blocks}


def _plain(text: str) -> dict[str, object]:
    return {"type": "plain_text", "text": html.escape(printable(text)[:_LONGEST_LINE], quote=False), "emoji": False}
