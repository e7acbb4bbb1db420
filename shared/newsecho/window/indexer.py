"""The `index` stage: the only writer of the window's log."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from newsecho.core.errors import InputError
from newsecho.core.records import TOLERATED_SKEW, Article, check_records, epoch_seconds, last_moment
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.outlets import content_of
from newsecho.text.subjects import same_subject
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.log import Entry, Removal, Upsert
from newsecho.window.profiles import Profiler, Translate
from newsecho.window.stories import Membership, Stories

MAX_ARTICLE_WORDS = 10_000
_OPENING_CHARACTERS = 600
# Every match repeats the title, and some exports put the whole text there.
_TITLE_CHARACTERS = 1000
# An edit that leaves no more than this, such as "Withdrawn", brings no subject of its own.
_PLACEHOLDER_WORDS = 2
# The clock is the time of the fifth-newest article, so a few wrong dates cannot empty the window.
_CLOCK_RANK = 5
# The horizon moves in steps of this share of the time kept, so that expiry comes in batches.
_EXPIRY_STEP = 0.002


class _Worded(NamedTuple):
    """An article's text, all its words, and how many of those are the title's."""

    body: str
    words: list[str]
    title_length: int


class Indexer:
    """Tokenizes articles, gives each its story, and expires them by event time.

    `keep` is how long an article stays: the window plus the backlog of posts. None keeps all.
    With `translate`, reports in different languages can share a story.
    The entries depend only on the articles, their order and their arrival times, and not on batches or restarts.
    """

    def __init__(self, keep: timedelta | None = None, translate: Translate | None = None) -> None:
        if keep is not None and not (isinstance(keep, timedelta) and keep > timedelta(0)):
            raise InputError(f"keep must be a timedelta longer than zero, or None, not {keep!r}.")
        self._keep = keep.total_seconds() if keep is not None else math.inf
        self._profiler = Profiler(Tokenizer(), translate)
        self._stories = Stories()
        self._published: dict[str, float] = {}
        self._ends: dict[str, float] = {}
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
        self._profiler.prepare(articles)
        entries: list[Entry] = []
        latest = epoch_seconds(now) if now else math.inf
        for article, worded in zip(articles, _worded(articles), strict=True):
            if not article.deleted:
                self._leave_old_subject(article, worded.body)
                dated = _dated(article, now, self._ends.get(article.id, math.nan)) if now else article
                entries.append(self._upsert(dated, worded, undated=dated is not article))
            elif article.id in self._published:
                entries.append(self._remove(Removal(article.id)))
            entries += self._expire(article.id, latest)
        return entries

    def restore(self, entries: Iterable[Entry]) -> None:
        """Take up the state of the indexer that wrote these entries. Each article's last is enough, in any order."""
        for entry in entries:
            if isinstance(entry, Upsert):
                membership = Membership(entry.story_id, entry.undated, entry.story_opened, entry.shapes_story)
                profile = self._profiler.profile(entry.article, entry.words.split(), entry.title_length)
                self._stories.restore(entry.article, profile, membership)
                self._hold(entry.article)
            elif entry.id in self._published:
                self._remove(entry)

    def _leave_old_subject(self, article: Article, body: str) -> None:
        """An edit stays in its story. A new subject comes as new, or it would take over the old one's posts."""
        if held := self._openings.get(article.id):
            new = _opening(article, body)
            if len(f"{new.title} {new.text}".split()) > _PLACEHOLDER_WORDS and not same_subject(held, new):
                self._remove(Removal(article.id))

    def _upsert(self, article: Article, worded: _Worded, *, undated: bool) -> Upsert:
        opening, (_, words, title_length) = _opening(article, worded.body), worded
        story_id, _, opened, shapes = self._stories.assign(
            opening, self._profiler.profile(opening, words, title_length), undated
        )
        self._hold(opening)
        return Upsert(opening, story_id, " ".join(words), title_length, undated, opened, shapes)

    def _hold(self, article: Article) -> None:
        self._openings[article.id], published = article, epoch_seconds(article.published)
        if self._published.get(article.id) != published:
            self._forget_time(article.id)
            self._published[article.id] = published
            if not math.isnan(published):
                self._newest = sorted([*self._newest, (published, article.id)], reverse=True)[:_CLOCK_RANK]
        # An article dated with no time expires as one published at the end of its day.
        self._ends[article.id] = last_moment(article)

    def _forget_time(self, article_id: str) -> None:
        if (self._published.pop(article_id, None), article_id) in self._newest:
            dated = ((time, id_) for id_, time in self._published.items() if not math.isnan(time))
            self._newest = heapq.nlargest(_CLOCK_RANK, dated)

    def _remove(self, removal: Removal) -> Removal:
        self._forget_time(removal.id)
        del self._ends[removal.id], self._openings[removal.id]
        self._stories.remove(removal.id)
        return removal

    def _expire(self, changed_id: str, now: float) -> list[Entry]:
        """Remove all that is older than the horizon. While that stands still, only the changed article can be."""
        if math.isinf(self.horizon):
            self._swept_until = -math.inf
            return []
        step = _EXPIRY_STEP * self._keep
        horizon = min(self.horizon, now - self._keep) // step * step
        suspects = self._published if horizon > self._swept_until else [changed_id]
        self._swept_until = horizon
        old = sorted(id_ for id_ in suspects if self._ends.get(id_, math.nan) < horizon)
        return [self._remove(Removal(id_, self._ends[id_])) for id_ in old]


def ungrouped(article: Article, now: datetime) -> Upsert:
    """The entry of an article that arrives now, for a reader that needs its words and time but no story."""
    ((body, words, title_length),) = _worded([article])
    return Upsert(_opening(_dated(article, now, math.nan), body), "", " ".join(words), title_length)


def _dated(article: Article, now: datetime, first_seen: float) -> Article:
    if epoch_seconds(article.published) <= epoch_seconds(now + TOLERATED_SKEW):
        return article
    arrival = now if math.isnan(first_seen) else min(datetime.fromtimestamp(first_seen, UTC), now)
    return msgspec.structs.replace(article, published=arrival, published_until=None)


def _worded(articles: Sequence[Article]) -> Iterator[_Worded]:
    contents = list(map(content_of, articles))
    (words, tokens, offsets), _ = tokenize_all(list(chain.from_iterable(contents)), MAX_ARTICLE_WORDS)
    spelled, starts = np.array(words, object), offsets.tolist()
    for place, (_, body) in enumerate(contents):
        start, middle, stop = starts[2 * place : 2 * place + 3]
        yield _Worded(body, spelled[tokens[start:stop][:MAX_ARTICLE_WORDS]].tolist(), middle - start)


def _opening(article: Article, body: str) -> Article:
    return msgspec.structs.replace(article, title=article.title[:_TITLE_CHARACTERS], text=body[:_OPENING_CHARACTERS])
