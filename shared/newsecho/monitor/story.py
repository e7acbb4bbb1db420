"""A story: the articles that carry it and the posts about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from newsecho.core.records import Article
from newsecho.monitor.mention import Mention
from newsecho.monitor.timeline import Timeline
from newsecho.text.headlines import published_at
from newsecho.text.links import host_of
from newsecho.text.terms import strip_accents

_LONGEST_OUTLET = 200


@dataclass(slots=True)
class Story:
    """An event's articles by id, and the timeline of its posts."""

    id: str
    articles: dict[str, Article] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)
    # By number: the posts matched to it that a mark has taken out or moved away.
    set_aside: dict[int, Mention] = field(default_factory=dict)

    def in_order(self) -> list[Article]:
        """The articles, earliest first."""
        return sorted(self.articles.values(), key=lambda article: (published_at(article), article.id))

    def has_posts(self) -> bool:
        """Whether any are kept for it, counted or set aside."""
        return bool(len(self.timeline) or self.set_aside)


def outlet_of(article: Article) -> str:
    """The article's source, or else its site."""
    return (article.source or host_of(article.url or ""))[:_LONGEST_OUTLET]


def outlets_of(articles: Iterable[Article]) -> list[str]:
    """The articles' distinct outlets, in order."""
    return list(dict.fromkeys(filter(None, map(outlet_of, articles))))


def is_from(article: Article, outlet: str) -> bool:
    """Whether a name or a site, as a user would write it, means the article's outlet."""
    if strip_accents(outlet).casefold() == strip_accents(article.source or "").casefold():
        return True
    return any(f".{host_of(name or '')}".endswith(f".{host_of(outlet)}") for name in (article.url, article.source))
