"""Stories, articles, topics and posts as plain values."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from newsecho.core.records import Article, WordPair
from newsecho.monitor.counts import Counts
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.period import Steps
from newsecho.monitor.story import outlet_of
from newsecho.text.headlines import headline
from newsecho.text.tokenizer import Tokenizer
from newsecho.topics.topic import Topic

View = dict[str, Any]

# X escapes these three in a post's text, and so do the collections made from it.
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPED = re.compile("|".join(_ESCAPES))
_POST_FIELDS = (
    *("id", "post_id", "story_id", "author", "handle", "permalink", "likes", "reposts", "followers"),
    *("reply_to", "quote_of", "score", "via", "led_by", "explanation"),
)
_LONGEST_SHOWN = 3000
_CHUNK = re.compile(r"(\S+)")
_AROUND_WORDS = ".,;:!?()[]{}\"'“”‘’«»…*"

_tokenize = Tokenizer()


def moment(seconds: float | None) -> datetime | None:
    """A time in seconds since 1970, to the second."""
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)


def paging(offset: int, limit: int, total: int) -> View:
    """How long a list is, and where its next page starts."""
    return {"total": total, "next": offset + limit if offset + limit < total else None}


def ways(counts: Counts) -> View:
    """The posts, and how they were matched."""
    return {name: getattr(counts, name) for name in ("posts", "by_text", "by_link", "by_reply", "by_quote")}


def counts(counts: Counts, authors: int, estimated: bool) -> View:
    """The figures that every set of posts has."""
    return ways(counts) | counts._asdict() | {"authors": authors, "authors_estimated": estimated}


def series(steps: Steps, **values: list[int]) -> View:
    """A chart's values, one of each kind for each step."""
    return {"start": moment(steps.start), "step_seconds": steps.length, **values}


def article_view(article: Article) -> View:
    """What the page shows of an article."""
    return {
        "id": article.id,
        "title": headline(article),
        "url": article.url,
        "outlet": outlet_of(article),
        "published": article.published,
        "extra": article.extra or {},
    }


def topic_fields(topic: Topic) -> View:
    """What both the page and `newsecho topics` say of a topic."""
    summary, coverage = topic.summary(), topic.record.coverage
    return {
        "id": topic.id,
        "at": moment(topic.record.at),
        "words": list(summary.words),
        "posts": len(topic),
        "authors": len(topic.authors),
        "copied": summary.copied,
        "first_post_at": moment(topic.first_post_at),
        "typical_post_id": summary.typical.id,
        "story_id": coverage and coverage.story_id,
        "article_id": coverage and coverage.article_id,
        "led_by": topic.led_by,
    }


def unescaped(text: str) -> str:
    """A post's text as its author wrote it."""
    return _ESCAPED.sub(lambda found: _ESCAPES[found[0]], text)


def post_time(mention: Mention) -> datetime | None:
    """None for a replayed post that has no date."""
    return None if mention.time == UNDATED else moment(mention.time)


def post_fields(mention: Mention) -> View:
    """What both the page and an export say of a post."""
    text = unescaped(mention.text)
    return {name: getattr(mention, name) for name in _POST_FIELDS} | {"created_at": post_time(mention), "text": text}


def post_view(mention: Mention, article: Article) -> View:
    """A matched post, with its explanation."""
    fields, origin = post_fields(mention), mention.origin
    return {
        **fields | explained(fields["text"], article, fields["explanation"]),
        "counted": not mention.wrong,
        "moved_from": origin and {"story_id": origin.story_id, "article_id": origin.article_id},
    }


def explained(text: str, article: Article, pairs: Sequence[WordPair]) -> View:
    """A text and its article, each cut into pieces that say which words of the explanation they hold."""
    theirs = {pair.article_word for pair in pairs}
    lead = {"title_pieces": _pieces(article.title, theirs), "opening_pieces": _pieces(article.text, theirs)}
    return {
        "text": text,
        "pieces": _pieces(text, {pair.post_word for pair in pairs}),
        "explanation": pairs,
        "article": article_view(article) | lead,
    }


def pieces(text: str, words_in: Callable[[str], list[str]]) -> list[tuple[str, list[str]]]:
    """A text cut so that each run with no spaces in which `words_in` finds any is a piece, with what it found."""
    cut: list[tuple[str, list[str]]] = []
    plain = ""
    for chunk in _CHUNK.split(text[:_LONGEST_SHOWN]):
        if held := not chunk.isspace() and words_in(chunk):
            before, core, after = chunk.partition(chunk.strip(_AROUND_WORDS))
            cut += [(plain + before, []), (core, held)]
            plain = after
        else:
            plain += chunk
    return [piece for piece in [*cut, (plain, [])] if piece[0]]


def _pieces(text: str, words: set[str]) -> list[tuple[str, list[str]]]:
    return pieces(text, lambda chunk: [word for word in _tokenize(chunk) if word in words] if words else [])
