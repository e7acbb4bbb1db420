"""What is remembered of a feed, to tell new and edited articles from those already delivered."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.formats.feeds import page_key

# Items drop out of a feed and come back, so some that have left are remembered too.
_MOST_ABSENT = 300
_CLOCK_SKEW = timedelta(minutes=10)
# Live pages and daily briefings keep their guid or link. With their first time they would expire on arrival.
_PUBLISHED_ANEW_AFTER = timedelta(days=1)
# Publishing systems write the years 1 and 1970 for a date that is not set.
_FIRST_REAL_YEAR = 1971


class _Known(msgspec.Struct, frozen=True, array_like=True):
    digest: str
    page: str
    published: datetime


class FeedMemory(msgspec.Struct, frozen=True):
    etag: str | None = None
    last_modified: str | None = None
    body_digest: str = ""
    # By article id, the most recently listed first.
    articles: dict[str, _Known] = {}


class Changed(NamedTuple):
    articles: list[Article]
    known: dict[str, _Known]
    undated: int


def changed_articles(listed: Sequence[Article], memory: FeedMemory, now: datetime) -> Changed:
    """The new and edited articles. Edits are told by content, since feeds rarely date them truly."""
    pages = [stable_id(page_key(article.url)) if article.url else "" for article in listed]
    times_listed, listed_ids = Counter(pages), {article.id for article in listed}
    absent = {article_id: old for article_id, old in memory.articles.items() if article_id not in listed_ids}
    # Some feeds give an article a new guid on every request.
    earlier_id = {old.page: article_id for article_id, old in absent.items() if old.page}
    changed, known, undated = [], {}, 0
    for article, page in zip(listed, pages, strict=True):
        article_id = article.id
        if article_id not in memory.articles and times_listed[page] == 1:
            article_id = earlier_id.get(page, article_id)
        if article_id in known:
            continue
        old, digest = memory.articles.get(article_id), stable_id(article.title, article.text, page)
        if old and old.digest == digest:
            known[article_id] = old
            continue
        published = _credible_time(article, now)
        if old and not (published and published - old.published > _PUBLISHED_ANEW_AFTER):
            published = old.published
        elif published is None:
            published, undated = now, undated + 1
        known[article_id] = _Known(digest, page, published)
        until = article.published_until if published == article.published else None
        changed.append(msgspec.structs.replace(article, id=article_id, published=published, published_until=until))
    kept = [(article_id, old) for article_id, old in absent.items() if article_id not in known]
    return Changed(changed, known | dict(kept[:_MOST_ABSENT]), undated)


def _credible_time(article: Article, now: datetime) -> datetime | None:
    time = article.published
    return time if time and time.year >= _FIRST_REAL_YEAR and time <= now + _CLOCK_SKEW else None
