"""An alert in words, for the messages that people read."""

from urllib.parse import quote

from newsecho.monitor.alert import Alert


def alert_figures(alert: Alert) -> str:
    """How many posted, and when."""
    minutes = round((alert.span_end - alert.span_start).total_seconds() / 60, 1)
    usually = "" if alert.baseline is None else f" (usually {alert.baseline:g})"
    return f"{alert.authors} authors{usually} and {alert.posts} posts in {minutes:g} min to {alert.span_end:%H:%M} UTC"


def web_link(url: str | None) -> str:
    """The address with nothing in it that could end it early, or "" if it is not a web page's."""
    link = quote(url or "", safe="%/:?#=&+,;@!$'()~")
    return link if link.lower().startswith(("http://", "https://")) else ""
