"""What an article is called, and which of a story's articles names the story."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from newsecho.core.records import Article, epoch_seconds
from newsecho.text.outlets import without_outlet
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer

_LONGEST_HEADLINE, _OPENING_AS_HEADLINE = 1000, 120
# Only a story's earliest articles are compared, so that a large one keeps its headline and costs no more.
_COMPARED = 100
# Added to a headline's length, so that a bare name does not pass for the most typical.
_SHORT_HEADLINE = 3

_tokenize = Tokenizer()


def published_at(article: Article) -> float:
    """Seconds since 1970. An undated article has always been there."""
    return epoch_seconds(article.published) if article.published else -math.inf


def headline(article: Article) -> str:
    """Its title, or else the start of its text."""
    return article.title[:_LONGEST_HEADLINE] or article.text[:_OPENING_AS_HEADLINE]


def representative(articles: Iterable[Article]) -> Article:
    """Of one story's articles, the one whose headline is most like the others', or of equals the earliest."""
    ordered = sorted(articles, key=lambda article: (published_at(article), article.id))
    compared = ([article for article in ordered if article.title] or ordered)[:_COMPARED]
    if len(compared) == 1:
        return compared[0]
    headlines = [_terms(headline(article)) for article in compared]
    # A headline counts once, however many outlets carry it.
    uses = Counter(term for terms in set(headlines) for term in terms)
    likeness = [sum(uses[term] - 1 for term in terms) / math.sqrt(len(terms) + _SHORT_HEADLINE) for terms in headlines]
    return compared[likeness.index(max(likeness))]


@lru_cache(16_384)
def _terms(title: str) -> frozenset[str]:
    return frozenset(map(term_of, _tokenize(without_outlet(title))))
