"""What is remembered of a feed, to tell new and edited articles from those already delivered."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.formats.feed_ids import link_id, page_key
from newsecho.text.subjects import given_id, opening_of, same_article, same_subject, with_own_id

# Items drop out of a feed and come back, so some that have left are remembered too.
_MOST_ABSENT = 300
# Of a page's earlier subjects, the latest few may come back.
_MOST_COMPARED = 4
_CLOCK_SKEW = timedelta(minutes=10)
# Live pages and daily briefings keep their guid or link. With their first time they would expire on arrival.
_PUBLISHED_ANEW_AFTER = timedelta(days=1)
# Publishing systems write the years 1 and 1970 for a date that is not set.
_FIRST_REAL_YEAR = 1971


class _Known(msgspec.Struct, frozen=True, array_like=True):
    digest: str
    page: str
    published: datetime
    # The opening as first delivered, so that small edits cannot add up to a new subject. 0.1.0 did not store it.
    first: Article | None = None


class FeedMemory(msgspec.Struct, frozen=True):
    """What one feed's last answer was, and the articles that it has listed."""

    etag: str | None = None
    last_modified: str | None = None
    body_digest: str = ""
    # By article id, the most recently listed first.
    articles: dict[str, _Known] = {}


class _Item(NamedTuple):
    article: Article
    page: str
    digest: str


class Changed(NamedTuple):
    """A poll's articles to deliver, and what to remember afterwards."""

    articles: list[Article]
    known: dict[str, _Known]
    undated: int


class FeedOwners:
    """Which feed first delivered each remembered id, so that another feed's article does not pass for an edit."""

    def __init__(self, recall: Callable[[str], FeedMemory]) -> None:
        self._recall = recall
        self._feed_of: dict[int, str] = {}

    def note(self, feed: str, known: Collection[str], forgotten: Iterable[str] = ()) -> None:
        """Record the ids in a feed's memory, and those that have left it."""
        for article_id in forgotten:
            if self._feed_of.get(hash(article_id)) == feed:
                del self._feed_of[hash(article_id)]
        for article_id in known:
            self._feed_of.setdefault(hash(article_id), feed)

    def is_taken(self, feed: str, article: Article) -> bool:
        """Whether another feed has given this article's id to a different article."""
        owner = self._feed_of.get(hash(article.id), feed)
        if owner == feed or not (old := self._recall(owner).articles.get(article.id)):
            return False
        return not same_article(old.first, article) if old.first else old.page != _page(article)


def changed_articles(
    listed: Sequence[Article],
    memory: FeedMemory,
    now: datetime,
    is_taken: Callable[[Article], bool] = lambda article: False,
) -> Changed:
    """The new and edited articles. Edits are told by content, since feeds rarely date them truly.

    A new subject under a known guid or link is a new article, as is one whose id `is_taken` by another feed.
    """
    items = [_Item(article, _page(article), _digest(article)) for article in _distinct(listed)]
    earlier_ids = _recognise(items, memory.articles)
    replaced = {given_id(article_id): old for article_id, old in reversed(memory.articles.items())}
    changed, known, undated = [], {}, 0
    for place, (article, page, digest) in enumerate(items):
        published = _credible_time(article, now)
        if place in earlier_ids:
            article_id = earlier_ids[place]
            old = memory.articles[article_id]
            first = old.first or opening_of(article)
            if old.digest == digest:
                known[article_id] = _Known(digest, page, old.published, first)
                continue
            if not (published and published - old.published > _PUBLISHED_ANEW_AFTER):
                published = old.published
        else:
            before, first = replaced.get(article.id), opening_of(article)
            article_id = with_own_id(article).id if before or is_taken(article) else article.id
            # A live page often keeps the date of its first subject.
            if before and published and published <= before.published and page == before.page:
                published = None
        if published is None:
            published, undated = now, undated + 1
        known[article_id] = _Known(digest, page, published, first)
        until = article.published_until if published == article.published else None
        changed.append(msgspec.structs.replace(article, id=article_id, published=published, published_until=until))
    absent = [(article_id, old) for article_id, old in memory.articles.items() if article_id not in known]
    return Changed(changed, known | {key: _without_text(old) for key, old in absent[:_MOST_ABSENT]}, undated)


def _recognise(items: list[_Item], known: dict[str, _Known]) -> dict[int, str]:
    """The id under which each item was delivered before, by its place. The surest signs choose first."""
    by_id, by_page = defaultdict(list), defaultdict(list)
    for article_id, old in known.items():
        by_id[given_id(article_id)].append(article_id)
        by_page[old.page].append(article_id)
    times_listed = Counter(item.page for item in items)
    by_digest = {old.digest: article_id for article_id, old in reversed(known.items())}

    def unchanged(item: _Item) -> list[str]:
        return [key for key in [item.article.id] if key in known and known[key].digest == item.digest]

    def moved(item: _Item) -> list[str]:
        key = by_digest.get(item.digest)
        return [key] if key and (item.page or given_id(key) == given_id(item.article.id)) else []

    def edited(item: _Item) -> Iterable[str]:
        # Some feeds give an article a new guid on every request.
        on_page = by_page[item.page] if item.page and times_listed[item.page] == 1 else []
        keys = [*by_id[item.article.id][:_MOST_COMPARED], *on_page[:_MOST_COMPARED]]
        if item.article.id in known:
            keys.append(item.article.id)
        return (key for key in keys if not (first := known[key].first) or same_subject(first, item.article))

    found: dict[int, str] = {}
    free = set(known)
    for candidates in (unchanged, moved, edited):
        for place, item in enumerate(items):
            if place not in found and (key := next(filter(free.__contains__, candidates(item)), None)):
                found[place] = key
                free.remove(key)
    return found


def _distinct(listed: Sequence[Article]) -> Iterable[Article]:
    firsts: dict[str, Article] = {}
    for article in listed:
        firsts.setdefault(article.id, article)
    return firsts.values()


def _page(article: Article) -> str:
    return stable_id(link_id(article.url)) if article.url else ""


def _digest(article: Article) -> str:
    return stable_id(article.title, article.text, stable_id(page_key(article.url)) if article.url else "")


def _without_text(old: _Known) -> _Known:
    """A headline is enough to know a returning item by, and keeps the memory small."""
    if not (old.first and old.first.title and old.first.text):
        return old
    return msgspec.structs.replace(old, first=msgspec.structs.replace(old.first, text=""))


def _credible_time(article: Article, now: datetime) -> datetime | None:
    time = article.published
    return time if time and time.year >= _FIRST_REAL_YEAR and time <= now + _CLOCK_SKEW else None
