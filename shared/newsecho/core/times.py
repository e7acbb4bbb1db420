"""How a post stands to an article in time. A match serves for its article. Times are seconds since 1970."""

import math
from datetime import timedelta

from newsecho.core.records import Article, Match, Post, epoch_seconds, last_moment
from newsecho.core.settings import eligible_ages

Span = tuple[float, float]


def span_of(article: Article | Match, window: timedelta | None) -> Span:
    """When a post must be made to match the article. NaN sets no limit."""
    youngest, oldest = eligible_ages(window) if window else (math.nan, math.nan)
    return epoch_seconds(article.published) + youngest, last_moment(article) + oldest


def is_within(post: Post, span: Span) -> bool:
    """Whether the post may have been made in that span. One with no time may."""
    return not (last_moment(post) < span[0] or epoch_seconds(post.time) > span[1])


def lead_of(post: Post, article: Article | Match) -> float | None:
    """By how many seconds the post came first, if it did. Where either has only a date, nobody knows."""
    lead = epoch_seconds(article.published) - epoch_seconds(post.time)
    return lead if lead > 0 and not (post.created_until or article.published_until) else None
