"""An alert rule, and when a story meets it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.timeline import Timeline
from newsecho.text.links import host_of
from newsecho.text.terms import strip_accents, term_of
from newsecho.text.tokenizer import Tokenizer

_MOST_BASELINE_SPANS = 10_000
# With no stop words, so that "The Who" and "Casa de Papel" can be asked for.
_tokenize = Tokenizer(frozenset())


class Burst(NamedTuple):
    """A span in which a rule is met. It ends with a post."""

    start: float
    end: float
    authors: int
    # The mean of distinct authors in earlier spans of that length.
    baseline: float


@dataclass(frozen=True)
class Rule:
    """Met when a span of `within` has enough authors, and `spike` times as many as is usual for the story."""

    name: str
    min_authors: int = 10
    min_posts: int = 0
    within: timedelta = timedelta(minutes=15)
    # 0 makes the rule a plain threshold.
    spike: float = 0
    baseline: timedelta = timedelta(hours=6)
    cooldown: timedelta = timedelta(hours=6)
    outlets: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    without_words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.min_authors < 2:
            raise InputError("min_authors must be 2 or more, so that one author cannot raise an alert")
        if self.within <= timedelta(0) or self.cooldown <= timedelta(0):
            raise InputError("within and cooldown must be longer than zero")
        if self.spike and not self.spike > 1:
            raise InputError("spike is a multiple of the baseline, so it must be over 1 (or 0, for none)")
        if self.spike and not 1 <= self.baseline / self.within <= _MOST_BASELINE_SPANS:
            raise InputError(f"baseline must be from 1 to {_MOST_BASELINE_SPANS:,} times as long as within")
        if not all(map(host_of, self.outlets)):
            raise InputError("an outlet must be a name or a site")
        for phrase in (*self.words, *self.without_words):
            if not _terms(phrase).strip():
                raise InputError(f"{phrase!r} has no word to look for")

    @property
    def least_history(self) -> timedelta:
        """A spike needs a whole earlier span, on the baseline's grid, to compare with."""
        return self.within * (3 if self.spike else 1)

    def covered(self, articles: list[Article]) -> list[Article]:
        """Those of a story's articles that pass the filters."""
        wanted, unwanted = self._phrases
        if unwanted and any(_mentions(article, unwanted) for article in articles):
            return []
        return [
            article
            for article in articles
            if (not self.outlets or any(_is_from(article, outlet) for outlet in self.outlets))
            and (not wanted or _mentions(article, wanted))
        ]

    def bursts(
        self, timeline: Timeline, start: float, end: float, raised: list[float], complete_since: float
    ) -> Iterator[Burst]:
        """The spans that meet the rule, among those that overlap `start` to `end`.

        None ends within the cool-down of a time in `raised`, to which each is added. The cool-down reaches both
        ways, because posts come out of order. Baselines leave out the time before `complete_since`.
        """
        length, cooldown = self.within.total_seconds(), max(self.cooldown, self.within).total_seconds()
        times, voices = timeline.times, timeline.voices
        baseline_before = self._baseline(timeline, complete_since)
        present: Counter[str] = Counter()
        held = slice(0, 0)
        for moment in dict.fromkeys(times[timeline.span(math.nextafter(start, -math.inf), end + length)]):
            span = timeline.span(moment - length, moment)
            if span.stop - span.start < max(self.min_authors, self.min_posts):
                continue
            if any(abs(moment - other) < cooldown for other in raised):
                continue
            _slide(present, voices, held, span)
            held = span
            if len(present) >= self.min_authors:
                usual = baseline_before(moment - length) if self.spike else 0.0
                if len(present) >= self.spike * usual:
                    raised.append(moment)
                    yield Burst(moment - length, moment, len(present), usual)

    @cached_property
    def _phrases(self) -> tuple[list[str], list[str]]:
        return list(map(_terms, self.words)), list(map(_terms, self.without_words))

    def _baseline(self, timeline: Timeline, complete_since: float) -> Callable[[float], float]:
        """Measured on a fixed grid of spans, so that neighbouring posts share the work. Infinite if unknown."""
        length, count = self.within.total_seconds(), self.baseline // self.within
        # However little is kept, the latest span has one cell to go by, or a crowded monitor would fall silent.
        earliest = min(complete_since / length, timeline.times[-1] // length - 2)

        @cache
        def authors_in(cell: int) -> int:
            return timeline.authors(cell * length, (cell + 1) * length)

        @cache
        def mean_before(cell: int) -> float:
            cells = range(math.ceil(max(cell - count, earliest)), cell)
            return sum(map(authors_in, cells)) / len(cells) if cells else math.inf

        return lambda moment: mean_before(int(moment // length))


DEFAULT_RULE = Rule("taking-off", spike=3)


def _slide(present: Counter[str], voices: list[str], old: slice, new: slice) -> None:
    """Make the count of one span's voices that of a later one."""
    for voice in voices[old.start : min(old.stop, new.start)]:
        present[voice] -= 1
        if not present[voice]:
            del present[voice]
    present.update(voices[max(old.stop, new.start) : new.stop])


def _terms(text: str) -> str:
    return f" {' '.join(map(term_of, _tokenize(text)))} "


def _mentions(article: Article, phrases: list[str]) -> bool:
    return any(map(_terms_of_article(article).__contains__, phrases))


@lru_cache(4096)
def _terms_of_article(article: Article) -> str:
    return _terms(article.title) + _terms(article.text)


def _is_from(article: Article, outlet: str) -> bool:
    if strip_accents(outlet).casefold() == strip_accents(article.source or "").casefold():
        return True
    return any(f".{host_of(name or '')}".endswith(f".{host_of(outlet)}") for name in (article.url, article.source))
