"""The `index` stage: the only writer of the window's log."""

import heapq
import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from newsecho.core.errors import InputError
from newsecho.core.iteration import batched
from newsecho.core.records import TOLERATED_SKEW, Article, check_records, epoch_seconds, last_moment
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.chunks import ChunkTable
from newsecho.text.numbering import Numbered
from newsecho.text.outlets import content_of
from newsecho.text.subjects import same_subject
from newsecho.window.log import Entry, Removal, Upsert
from newsecho.window.profiles import PROFILE_WORDS, Profiles, Translate, profiles_of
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
# A log is taken up in groups of this size, which bounds the memory that a long one needs.
_RESTORED_AT_ONCE = 512


class _Worded(NamedTuple):
    """Articles cut to their openings, all their words, and how many of each one's are its title's."""

    openings: list[Article]
    texts: Numbered
    title_lengths: list[int]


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
        self._translate = translate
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
        openings, texts, title_lengths = _worded([article for article in articles if not article.deleted])
        slots = self._stories.admit(openings, profiles_of(openings, texts, title_lengths, self._translate))
        admitted = zip(openings, slots, texts.spelled(), title_lengths, strict=True)
        entries: list[Entry] = []
        latest = epoch_seconds(now) if now else math.inf
        for article in articles:
            if not article.deleted:
                entries.append(self._upsert(*next(admitted), now))
            elif article.id in self._published:
                entries.append(self._remove(Removal(article.id)))
            entries += self._expire(article.id, latest)
        return entries

    def restore(self, entries: Iterable[Entry]) -> None:
        """Take up the state of the indexer that wrote these entries. Each article's last is enough, in any order."""
        for group in batched(entries, _RESTORED_AT_ONCE):
            upserts = [entry for entry in group if isinstance(entry, Upsert)]
            profiles = logged_profiles(upserts, self._translate)
            slots = iter(self._stories.admit([entry.article for entry in upserts], profiles))
            for entry in group:
                if isinstance(entry, Upsert):
                    membership = Membership(entry.story_id, entry.undated, entry.story_opened, entry.shapes_story)
                    self._stories.restore(entry.article, next(slots), membership)
                    self._hold(entry.article)
                elif entry.id in self._published:
                    self._remove(entry)

    def _upsert(self, opening: Article, slot: int, words: str, title_length: int, now: datetime | None) -> Upsert:
        self._leave_old_subject(opening)
        dated = _dated(opening, now, self._ends.get(opening.id, math.nan)) if now else opening
        story_id, undated, opened, shapes = self._stories.assign(dated, slot, undated=dated is not opening)
        self._hold(dated)
        return Upsert(dated, story_id, words, title_length, undated, opened, shapes)

    def _leave_old_subject(self, new: Article) -> None:
        """An edit stays in its story. A new subject comes as new, or it would take over the old one's posts."""
        held = self._openings.get(new.id)
        if held and len(f"{new.title} {new.text}".split()) > _PLACEHOLDER_WORDS and not same_subject(held, new):
            self._remove(Removal(new.id))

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
    (opening,), texts, (title_length,) = _worded([article])
    return Upsert(_dated(opening, now, math.nan), "", next(texts.spelled()), title_length)


def logged_profiles(entries: Sequence[Upsert], translate: Translate | None = None) -> Profiles:
    """The profiles that the articles had when these entries were written."""
    texts, _ = ChunkTable(str.split, 0).number([entry.words for entry in entries], PROFILE_WORDS)
    return profiles_of([one.article for one in entries], texts, [one.title_length for one in entries], translate)


def _dated(article: Article, now: datetime, first_seen: float) -> Article:
    if epoch_seconds(article.published) <= epoch_seconds(now + TOLERATED_SKEW):
        return article
    arrival = now if math.isnan(first_seen) else min(datetime.fromtimestamp(first_seen, UTC), now)
    return msgspec.structs.replace(article, published=arrival, published_until=None)


def _worded(articles: Sequence[Article]) -> _Worded:
    contents = list(map(content_of, articles))
    (words, tokens, offsets), _ = tokenize_all(list(chain.from_iterable(contents)), MAX_ARTICLE_WORDS)
    openings = [
        msgspec.structs.replace(article, title=article.title[:_TITLE_CHARACTERS], text=body[:_OPENING_CHARACTERS])
        for article, (_, body) in zip(articles, contents, strict=True)
    ]
    # A headline and its body make one text.
    texts = Numbered(words, tokens, offsets[::2].copy()).openings(MAX_ARTICLE_WORDS)
    return _Worded(openings, texts, np.diff(offsets)[::2].tolist())
