"""An alert rule, and when a story meets it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from newsecho.errors import InputError
from newsecho.monitor.timeline import Timeline
from newsecho.records import Article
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

    def covered(self, articles: list[Article]) -> list[Article]:
        """Those of a story's articles that pass the filters."""
        if self.without_words and any(_mentions(article, self.without_words) for article in articles):
            return []
        return [
            article
            for article in articles
            if (not self.outlets or any(_is_from(article, outlet) for outlet in self.outlets))
            and (not self.words or _mentions(article, self.words))
        ]

    def bursts(self, timeline: Timeline, start: float, end: float, raised: list[float]) -> Iterator[Burst]:
        """The spans that meet the rule, among those that overlap `start` to `end`.

        None ends within the cool-down of a time in `raised`, to which each is added. The cool-down reaches both
        ways, because posts come out of order.
        """
        length, cooldown = self.within.total_seconds(), max(self.cooldown, self.within).total_seconds()
        times, voices = timeline.times, timeline.voices
        baseline_before = self._baseline(timeline)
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

    def _baseline(self, timeline: Timeline) -> Callable[[float], float]:
        """Measured on a fixed grid of spans, so that neighbouring posts share the work."""
        length, count = self.within.total_seconds(), self.baseline // self.within

        @cache
        def authors_in(cell: int) -> int:
            return timeline.authors(cell * length, (cell + 1) * length)

        @cache
        def mean_before(cell: int) -> float:
            return sum(map(authors_in, range(cell - count, cell))) / count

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


def _mentions(article: Article, phrases: tuple[str, ...]) -> bool:
    text = _terms(article.title) + _terms(article.text)
    return any(_terms(phrase) in text for phrase in phrases)


def _is_from(article: Article, outlet: str) -> bool:
    if strip_accents(outlet).casefold() == strip_accents(article.source or "").casefold():
        return True
    return any(f".{host_of(name or '')}".endswith(f".{host_of(outlet)}") for name in (article.url, article.source))
