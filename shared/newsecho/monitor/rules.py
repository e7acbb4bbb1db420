"""An alert rule, and the stories or topics that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Literal

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.story import is_from
from newsecho.text.links import host_of
from newsecho.text.outlets import headline_of
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer

_MOST_BASELINE_SPANS = 10_000
_FOR_STORIES = ("within", "spike", "baseline", "cooldown", "outlets")
# A topic has a word if this share of its posts do.
_SHARE_OF_POSTS = 0.2
# With no stop words, so that "The Who" and "Casa de Papel" can be asked for.
_tokenize = Tokenizer(frozenset())


@dataclass(frozen=True)
class Rule:
    """Met when a span of `within` has enough authors, and `spike` times as many as is usual for the story.

    One of the kind `topic` is met once by each topic that has enough authors while no article covers it.
    """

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
    kind: Literal["story", "topic"] = "story"

    def __post_init__(self) -> None:
        for name in _FOR_STORIES if self.kind == "topic" else ():
            if getattr(self, name) != getattr(Rule, name):
                raise InputError(f"{name} is for stories: a topic raises one alert, when it has min_authors in all")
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
            if (not self.outlets or any(is_from(article, outlet) for outlet in self.outlets))
            and (not wanted or _mentions(article, wanted))
        ]

    def covers_talk(self, texts: Sequence[str]) -> bool:
        """Whether a topic with these posts passes the filters."""
        wanted, unwanted = self._phrases
        posts = list(map(_terms, texts)) if wanted or unwanted else []

        def has(phrases: list[str]) -> bool:
            return sum(any(map(post.__contains__, phrases)) for post in posts) >= _SHARE_OF_POSTS * len(texts)

        return (not wanted or has(wanted)) and not has(unwanted)

    @cached_property
    def _phrases(self) -> tuple[list[str], list[str]]:
        return list(map(_terms, self.words)), list(map(_terms, self.without_words))


DEFAULT_RULE = Rule("taking-off", spike=3)


def _terms(text: str) -> str:
    return f" {' '.join(map(term_of, _tokenize(text)))} "


def _mentions(article: Article, phrases: list[str]) -> bool:
    return any(map(_terms_of_article(article).__contains__, phrases))


@lru_cache(4096)
def _terms_of_article(article: Article) -> str:
    return _terms(headline_of(article)) + _terms(article.text)
