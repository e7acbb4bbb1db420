"""Alerts by HTTP: as they are, or as a Slack message."""

import html
from collections.abc import Callable
from urllib.parse import quote, urlsplit

import aiohttp
import msgspec

from newsecho.core.records import stable_id
from newsecho.monitor.alert import Alert
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.retry_after import retry_after
from newsecho_services.monitor.delivery.outbox import DeliveryError

_TIMEOUT = aiohttp.ClientTimeout(total=10)
_WORTH_RETRYING = (408, 425, 429)
_LONGEST_RETRY_AFTER = 3600
# Slack refuses a block of over 3,000 characters, and escaping can make one character five.
_LONGEST_LINE, _LONGEST_LINK = 500, 1500


class Webhook:
    """The URL is often the secret, so it is never logged or stored. Redirects are not followed."""

    def __init__(self, url: str, body: Callable[[Alert], object] = lambda alert: alert) -> None:
        self.name = f"{urlsplit(url).hostname} ({stable_id(url)[:8]})"
        self._url = url
        self._body = body

    async def send(self, alert: Alert) -> None:
        """POST the alert once. Raises `DeliveryError`, which says whether to try again."""
        body = msgspec.json.encode(self._body(alert))
        headers = {"Content-Type": "application/json", "Idempotency-Key": alert.id, "User-Agent": "newsecho"}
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
    minutes = (alert.span_end - alert.span_start).total_seconds() / 60
    usually = "" if alert.baseline is None else f" (usually {alert.baseline:g})"
    facts = f"{alert.authors} authors{usually} and {alert.posts} posts in {minutes:g} min to {alert.span_end:%H:%M} UTC"
    details = [f"Rule: {alert.rule}", ", ".join(alert.outlets), ", ".join(alert.words)]
    blocks: list[object] = [
        {"type": "section", "text": _plain(alert.title or "(no headline)"), "fields": [_plain(facts)]},
        {"type": "context", "elements": [_plain(line) for line in details if line]},
    ]
    link = html.escape(quote(alert.url or "", safe="%/:?#=&+,;@!$'()~"), quote=False)
    if link.lower().startswith(("http://", "https://")) and len(link) <= _LONGEST_LINK:
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": f"<{link}>", "verbatim": True}})
    return {"text": _plain(f"{alert.title}: {facts}")["text"], "mrkdwn": False, "blocks": blocks}


def _plain(text: str) -> dict[str, object]:
    return {"type": "plain_text", "text": html.escape(printable(text)[:_LONGEST_LINE], quote=False), "emoji": False}
