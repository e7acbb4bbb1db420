"""A story: the articles that carry it and the posts about them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from newsecho.core.records import Article, epoch_seconds
from newsecho.monitor.timeline import Timeline
from newsecho.text.links import host_of

_LONGEST_HEADLINE, _OPENING_AS_HEADLINE, _LONGEST_OUTLET = 1000, 120, 200


@dataclass(slots=True)
class Story:
    id: str
    articles: dict[str, Article] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)

    def in_order(self) -> list[Article]:
        """The articles, earliest first. The first gives the story its headline."""
        return sorted(self.articles.values(), key=lambda article: (published_at(article), article.id))

    def timeline_of(self, article_id: str) -> Timeline:
        return Timeline(mention for mention in self.timeline.mentions if mention.article_id == article_id)


def published_at(article: Article) -> float:
    """Seconds since 1970. An undated article has always been there."""
    return epoch_seconds(article.published) if article.published else -math.inf


def headline(article: Article) -> str:
    return article.title[:_LONGEST_HEADLINE] or article.text[:_OPENING_AS_HEADLINE]


def outlet_of(article: Article) -> str:
    return (article.source or host_of(article.url or ""))[:_LONGEST_OUTLET]


def outlets_of(articles: Iterable[Article]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(outlet_of, articles))))
