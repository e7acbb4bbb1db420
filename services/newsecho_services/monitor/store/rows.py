"""Matches, articles, alerts and hourly counts as rows, and back."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from newsecho.core.records import Article
from newsecho.core.settings import KEPT_CHARACTERS
from newsecho.monitor.alert import Alert
from newsecho.monitor.story import outlet_of
from newsecho.monitor.timeline import Mention
from newsecho.text.headlines import headline, published_at
from newsecho_services.monitor.store.database import pack

HOUR = 3600
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

# In the order of a mention's fields.
MATCH_COLUMNS = (
    "number, time, author, id, post_id, article_id, story_id, outlet, text, lang, score, via, led_by, explanation, "
    "ambiguous, urls"
)
ARTICLE_COLUMNS = "id, story_id, outlet, title, url, published"


def match_row(mention: Mention) -> tuple[object, ...]:
    """The mention as a row of `matches`."""
    urls = msgspec.json.encode(mention.urls).decode() if mention.urls else None
    return *msgspec.structs.astuple(mention)[:-1], urls


def mention_from(*row: Any) -> Mention:
    """Raises ValueError or TypeError if the row is damaged."""
    mention = msgspec.convert((*row[:-2], bool(row[-2]), msgspec.json.decode(row[-1]) if row[-1] else ()), Mention)
    if not 0 <= mention.time < _LAST_TIME:
        raise ValueError("not a time")
    mention.check_explanation()
    return mention


def article_row(article: Article, story_id: str) -> tuple[object, ...]:
    """The article's own columns of `articles`."""
    url = article.url if len(article.url or "") <= KEPT_CHARACTERS else None
    published = published_at(article) if article.published else None
    return article.id, story_id, outlet_of(article), headline(article), url, published


def alert_row(alert: Alert) -> tuple[object, ...]:
    """The values of a row of `alerts`."""
    return alert.id, alert.at.timestamp(), alert.rule, alert.story_id, pack(alert)


def hourly_rows(tallies: Iterable[tuple[Mention, int]]) -> list[tuple[str, int, str, int, int]]:
    """The kind, the hour and the key of each count that changes, with its change in posts and in posts by link."""
    cells: Counter[tuple[int, str, str | None, str, bool]] = Counter()
    for one, amount in tallies:
        cells[int(one.time // HOUR) * HOUR, one.story_id, one.credited, one.outlet, one.via == "link"] += amount
    changes: dict[tuple[str, int, str], list[int]] = {}
    for (hour, story, article, outlet, by_link), amount in cells.items():
        credited = [] if article is None else [("article", hour, article), ("outlet", hour, outlet)]
        for key in (("story", hour, story), *credited):
            change = changes.setdefault(key, [0, 0])
            change[0] += amount
            change[1] += amount * by_link
    return [(*key, posts, by_link) for key, (posts, by_link) in changes.items() if posts or by_link]
