"""The `index` stage: the only writer of the window's log."""

import heapq
import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import msgspec

from newsecho.core.errors import InputError
from newsecho.core.records import TOLERATED_SKEW, Article, check_records, epoch_seconds, last_moment
from newsecho.text.outlets import content_of
from newsecho.text.subjects import same_subject
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.log import Entry, Removal, Upsert
from newsecho.window.stories import Stories

MAX_ARTICLE_WORDS = 10_000
_OPENING_CHARACTERS = 600
# Every match repeats the title, and some exports put the whole text there.
_TITLE_CHARACTERS = 1000
# An edit that leaves no more than this, such as "Withdrawn", brings no subject of its own.
_PLACEHOLDER_WORDS = 2
# The clock is the time of the fifth-newest article, so a few wrong dates cannot empty the window.
_CLOCK_RANK = 5
# Expiry waits until the clock has moved this share of the time kept, and so comes in batches.
_EXPIRY_STEP = 0.002


class Indexer:
    """Tokenizes articles, gives each its story, and expires them by event time.

    `keep` is how long an article stays: the window plus the backlog of posts. None keeps all.
    """

    def __init__(self, keep: timedelta | None = None) -> None:
        if keep is not None and not (isinstance(keep, timedelta) and keep > timedelta(0)):
            raise InputError(f"keep must be a timedelta longer than zero, or None, not {keep!r}.")
        self._keep = keep.total_seconds() if keep is not None else math.inf
        self._tokenize = Tokenizer()
        self._stories = Stories()
        self._published: dict[str, float] = {}
        self._openings: dict[str, Article] = {}
        self._newest: list[tuple[float, str]] = []
        self._swept_until = -math.inf

    def __len__(self) -> int:
        return len(self._published)

    @property
    def horizon(self) -> float:
        """Articles published before this time, in seconds since 1970, are due to expire."""
        return self._newest[-1][0] - self._keep if len(self._newest) == _CLOCK_RANK else -math.inf

    def index(self, articles: Iterable[Article], now: datetime | None = None) -> list[Entry]:
        """The log entries for these articles, and for the expiries they cause.

        In a stream, pass `now`: an article with no date or a future one then takes its arrival time.
        """
        articles = list(articles)
        check_records(articles, Article)
        entries: list[Entry] = []
        for article in articles:
            if not article.deleted:
                self._leave_old_subject(article)
                entries.append(self._upsert(self._dated(article, now) if now else article))
            elif article.id in self._published:
                entries.append(self._remove(Removal(article.id)))
        return entries + self._expire(epoch_seconds(now) if now else math.inf)

    def restore(self, entries: Iterable[Entry]) -> None:
        """Take up the state of the indexer that wrote these entries."""
        for entry in entries:
            if isinstance(entry, Upsert):
                self._hold(entry.article, entry.words.split(), entry.title_length, entry.story_id)
            elif entry.id in self._published:
                self._remove(entry)

    def _leave_old_subject(self, article: Article) -> None:
        """An edit stays in its story. A new subject comes as new, or it would take over the old one's posts."""
        if held := self._openings.get(article.id):
            new = _opening(article, content_of(article)[1])
            if len(f"{new.title} {new.text}".split()) > _PLACEHOLDER_WORDS and not same_subject(held, new):
                self._remove(Removal(article.id))

    def _dated(self, article: Article, now: datetime) -> Article:
        if epoch_seconds(article.published) <= epoch_seconds(now + TOLERATED_SKEW):
            return article
        first_seen = self._published.get(article.id, math.nan)
        arrival = now if math.isnan(first_seen) else min(datetime.fromtimestamp(first_seen, UTC), now)
        return msgspec.structs.replace(article, published=arrival, published_until=None)

    def _upsert(self, article: Article) -> Upsert:
        headline, body = content_of(article)
        title = self._tokenize(headline)[:MAX_ARTICLE_WORDS]
        words = (title + self._tokenize(body))[:MAX_ARTICLE_WORDS]
        opening = _opening(article, body)
        return Upsert(opening, self._hold(opening, words, len(title)), " ".join(words), len(title))

    def _hold(self, article: Article, words: list[str], title_length: int, story_id: str | None = None) -> str:
        self._openings[article.id], published = article, epoch_seconds(article.published)
        # An article dated with no time expires as one published at the end of its day.
        self._published[article.id] = last_moment(article)
        if not math.isnan(published):
            others = [pair for pair in self._newest if pair[1] != article.id]
            self._newest = heapq.nlargest(_CLOCK_RANK, [*others, (published, article.id)])
        # An article that arrives already too old must not wait for the clock to move.
        if published < self._swept_until:
            self._swept_until = -math.inf
        return self._stories.assign(article.id, words, title_length, story_id)

    def _remove(self, removal: Removal) -> Removal:
        del self._published[removal.id], self._openings[removal.id]
        self._newest = [pair for pair in self._newest if pair[1] != removal.id]
        self._stories.remove(removal.id)
        return removal

    def _expire(self, now: float) -> list[Entry]:
        if math.isinf(self.horizon):
            return []
        horizon = min(self.horizon, now - self._keep)
        if horizon <= self._swept_until + _EXPIRY_STEP * self._keep:
            return []
        self._swept_until = horizon
        old = [Removal(id_, published) for id_, published in self._published.items() if published < horizon]
        return [self._remove(removal) for removal in old]


def _opening(article: Article, body: str) -> Article:
    return msgspec.structs.replace(article, title=article.title[:_TITLE_CHARACTERS], text=body[:_OPENING_CHARACTERS])
