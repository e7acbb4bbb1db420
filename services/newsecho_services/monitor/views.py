"""Stories, articles and posts as plain values."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from newsecho.core.records import Article, WordPair
from newsecho.monitor.story import Story, outlet_of, outlets_of
from newsecho.monitor.timeline import Mention, Timeline
from newsecho.text.headlines import headline, representative
from newsecho.text.tokenizer import Tokenizer

View = dict[str, Any]

_HOUR = 3600
_STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_LONGEST_SHOWN = 3000
_CHUNK = re.compile(r"(\S+)")
_AROUND_WORDS = ".,;:!?()[]{}\"'“”‘’«»…*"

_tokenize = Tokenizer()


def moment(seconds: float) -> datetime:
    """A time in seconds since 1970, to the second."""
    return datetime.fromtimestamp(int(seconds), UTC)


def story_view(story: Story, now: float) -> View:
    """A story's headline, outlets and counts."""
    articles = story.in_order()
    named = representative(articles) if articles else Article("")
    return {
        "id": story.id,
        "title": headline(named),
        "url": named.url,
        "outlets": outlets_of(articles),
        **counts(story.timeline, now),
    }


def counts(timeline: Timeline, now: float) -> View:
    """The figures that every list of posts has."""
    last_hour = timeline.span(now - _HOUR, math.inf)
    return {
        "posts": len(timeline),
        "authors": timeline.authors(),
        "posts_last_hour": last_hour.stop - last_hour.start,
        "repercussion": round(timeline.repercussion(now), 2),
        "first_post_at": moment(timeline.times[0]) if timeline.times else None,
        "last_post_at": moment(timeline.times[-1]) if timeline.times else None,
    }


def ways(timeline: Timeline) -> View:
    """How the posts were matched."""
    by_link = [mention.via for mention in timeline.mentions].count("link")
    early = sum([mention.led_by is not None for mention in timeline.mentions])
    ambiguous = sum([mention.ambiguous for mention in timeline.mentions])
    return {"by_text": len(timeline) - by_link, "by_link": by_link, "came_first": early, "ambiguous": ambiguous}


def series(timeline: Timeline, start: float, end: float, most: int, *, authors: bool = False) -> View:
    """Posts in about `most` round steps that cover `start` to `end`."""
    least = (end - start) / most / 60
    step = 60 * next((minutes for minutes in _STEP_MINUTES if minutes >= least), math.ceil(least / 1440) * 1440)
    first = int(start // step)
    steps = timeline.steps(first * step, step, int(end // step) - first + 1)
    view = {"start": moment(first * step), "step_seconds": step, "posts": [one.stop - one.start for one in steps]}
    return view | {"authors": [len(set(timeline.author_keys[one])) for one in steps]} if authors else view


def article_view(article: Article) -> View:
    """What the page shows of an article."""
    return {
        "id": article.id,
        "title": headline(article),
        "url": article.url,
        "outlet": outlet_of(article),
        "published": article.published,
    }


def articles_view(story: Story) -> list[View]:
    """A story's articles, each with its count of posts."""
    posts = Counter([mention.credited for mention in story.timeline.mentions])
    return [article_view(article) | {"posts": posts[article.id]} for article in story.in_order()]


def post_view(mention: Mention, article: Article) -> View:
    """A matched post, with its explanation."""
    return {
        "id": mention.id,
        "post_id": mention.post_id,
        "author": mention.author,
        "created_at": moment(mention.time),
        "score": mention.score,
        "via": mention.via,
        "led_by": mention.led_by,
        **explained(mention.text, article, mention.explanation),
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


def _pieces(text: str, words: set[str]) -> list[tuple[str, list[str]]]:
    pieces: list[tuple[str, list[str]]] = []
    plain = ""
    for chunk in _CHUNK.split(text[:_LONGEST_SHOWN]):
        if held := [word for word in _tokenize(chunk) if word in words]:
            before, core, after = chunk.partition(chunk.strip(_AROUND_WORDS))
            pieces += [(plain + before, []), (core, held)]
            plain = after
        else:
            plain += chunk
    return [piece for piece in [*pieces, (plain, [])] if piece[0]]
