"""A story: the articles that carry it and the posts about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from newsecho.core.records import Article
from newsecho.monitor.timeline import Timeline
from newsecho.text.headlines import published_at
from newsecho.text.links import host_of

_LONGEST_OUTLET = 200


@dataclass(slots=True)
class Story:
    """An event's articles by id, and the timeline of its posts."""

    id: str
    articles: dict[str, Article] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)

    def in_order(self) -> list[Article]:
        """The articles, earliest first."""
        return sorted(self.articles.values(), key=lambda article: (published_at(article), article.id))

    def timeline_of(self, article_id: str) -> Timeline:
        """The posts that are credited to the article."""
        return Timeline(mention for mention in self.timeline.mentions if mention.credited == article_id)


def outlet_of(article: Article) -> str:
    """The article's source, or else its site."""
    return (article.source or host_of(article.url or ""))[:_LONGEST_OUTLET]


def outlets_of(articles: Iterable[Article]) -> list[str]:
    """The articles' distinct outlets, in order."""
    return list(dict.fromkeys(filter(None, map(outlet_of, articles))))
