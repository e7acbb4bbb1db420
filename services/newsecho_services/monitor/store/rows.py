"""Matches, articles and alerts as rows, and back."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from newsecho.core.records import Article, epoch_seconds
from newsecho.core.settings import KEPT_CHARACTERS
from newsecho.monitor.alert import Alert
from newsecho.monitor.mention import Mention
from newsecho.monitor.story import outlet_of
from newsecho.text.headlines import headline
from newsecho_services.monitor.store.database import pack, unpack

_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

# In the order of a mention's fields, less the last.
MATCH_COLUMNS = (
    "number, time, author, id, post_id, article_id, story_id, outlet, text, lang, score, via, led_by, explanation, "
    "handle, permalink, likes, reposts, followers, reply_to, quote_of, ambiguous, wrong, urls, origin"
)
ARTICLE_COLUMNS = "id, outlet, title, url, published, published_until, extra"


def match_row(mention: Mention) -> tuple[object, ...]:
    """The mention as a row of `matches`."""
    return *msgspec.structs.astuple(mention)[:-3], _json(mention.urls), _json(mention.origin)


def mention_from(*row: Any) -> Mention:
    """Raises ValueError or TypeError if the row is damaged."""
    *plain, ambiguous, wrong, urls, origin = row
    rest = msgspec.json.decode(urls) if urls else (), origin and msgspec.json.decode(origin)
    return _checked(msgspec.convert((*plain, bool(ambiguous), bool(wrong), *rest), Mention))


def mention_in(blob: bytes) -> Mention:
    """A packed one. Raises ValueError or TypeError if it is damaged."""
    return _checked(unpack(blob, Mention))


def _checked(mention: Mention) -> Mention:
    if not 0 <= mention.time < _LAST_TIME:
        raise ValueError("not a time")
    mention.check_explanation()
    return mention


def article_row(article: Article) -> tuple[object, ...]:
    """What is kept of an article once its text is gone."""
    url = article.url if len(article.url or "") <= KEPT_CHARACTERS else None
    times = [time and epoch_seconds(time) for time in (article.published, article.published_until)]
    return article.id, outlet_of(article), headline(article), url, *times, _json(article.extra)


def article_from(*row: Any) -> Article:
    """Raises ValueError or TypeError if the row is damaged."""
    article_id, outlet, title, url, *times, extra = row
    published, until = (None if time is None else datetime.fromtimestamp(time, UTC) for time in times)
    fields = extra and msgspec.json.decode(extra, type=dict[str, str])
    return Article(article_id, title, "", published, url, outlet, published_until=until, extra=fields)


def alert_row(alert: Alert) -> tuple[object, ...]:
    """The values of a row of `alerts`. A watch counts as a story there."""
    return alert.id, alert.at.timestamp(), alert.rule, alert.story_id or alert.watch_id or "", pack(alert)


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None
