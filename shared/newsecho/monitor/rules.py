"""An alert rule, and the stories, topics or watches that it covers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Literal

from msgspec.structs import replace

from newsecho.core.durations import duration_text
from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.phrases import Phrase, any_of, terms_of
from newsecho.monitor.story import is_from
from newsecho.text.links import host_of
from newsecho.text.outlets import headline_of

RuleKind = Literal["story", "topic", "watch"]

# Each is checked against every story that changes.
MOST_RULES = 200
# In one string, "flood, fire" would be a phrase that no text has.
LIST_COMMA = re.compile(r",(?!\d)")
_MOST_BASELINE_SPANS = 10_000
# The settings that each kind of rule refuses, and why.
_REFUSED = {
    "story": (("watches",), "is for the kind watch"),
    "topic": (
        ("within", "spike", "baseline", "cooldown", "outlets", "watches"),
        "is for stories or watches: a topic raises one alert, when it has min_authors in all",
    ),
    "watch": (("outlets", "words", "without_words"), "is not for watches: the watch itself says which posts count"),
}
# A topic has a word if this share of its posts do.
_SHARE_OF_POSTS = 0.2


@dataclass(frozen=True)
class Rule:
    """Met when a span of `within` has enough authors, and `spike` times as many as is usual for the story.

    One of the kind `topic` is met once by each topic that has enough authors while no article covers it. One of the
    kind `watch` counts a watch's posts as if they were a story's.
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
    kind: RuleKind = "story"
    # By name or id. With none, a rule of the kind `watch` covers all.
    watches: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        refused, why = _REFUSED[self.kind]
        for name in refused:
            if getattr(self, name) != getattr(Rule, name):
                raise InputError(f"{name} {why}")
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
            Phrase(phrase)

    def unmet_need(self, history: timedelta | None, *, finds_topics: bool) -> str | None:
        """Why a monitor with these settings cannot run it, if it cannot."""
        if self.kind == "topic" and not finds_topics:
            return f"The rule {self.name!r} is for topics, which --no-topics turns off."
        # A spike needs a whole earlier span, on the baseline's grid, to compare with.
        if history and history < (least := self.within * (3 if self.spike else 1)):
            return f"The rule {self.name!r} needs a --history of {duration_text(least)} or more."
        return None

    def covered(self, articles: list[Article]) -> list[Article]:
        """Those of a story's articles that pass the filters."""
        wanted, unwanted = self._phrases
        if self.without_words and any(unwanted.search(_terms_of_article(article)) for article in articles):
            return []
        return [
            article
            for article in articles
            if (not self.outlets or any(is_from(article, outlet) for outlet in self.outlets))
            and (not self.words or wanted.search(_terms_of_article(article)))
        ]

    def covers_talk(self, texts: Sequence[str]) -> bool:
        """Whether a topic with these posts passes the filters."""
        wanted, unwanted = self._phrases
        posts = list(map(terms_of, texts)) if self.words or self.without_words else []

        def has(phrases: re.Pattern[str]) -> bool:
            return sum(bool(phrases.search(post)) for post in posts) >= _SHARE_OF_POSTS * len(texts)

        return (not self.words or has(wanted)) and not has(unwanted)

    def covers_watch(self, watch_id: str, name: str) -> bool:
        """Whether it is a rule for that watch."""
        named = (one == watch_id or one.casefold() == name.casefold() for one in self.watches)
        return self.kind == "watch" and (not self.watches or any(named))

    @cached_property
    def _phrases(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return any_of(map(Phrase, self.words)), any_of(map(Phrase, self.without_words))


DEFAULT_RULE = Rule("taking-off", spike=3)


def _terms_of_article(article: Article) -> str:
    # An article with fields of its own has no hash.
    return _remembered_terms(replace(article, extra=None) if article.extra is not None else article)


@lru_cache(4096)
def _remembered_terms(article: Article) -> str:
    return terms_of(headline_of(article)) + terms_of(article.text)
