"""The stories' counts and timelines, from a table of matches."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.formats.frames import TEXT, TIME, WHOLE, Column, Frame
from newsecho.text.headlines import headline, representative
from newsecho.window.window import Window

_NEEDED = ("story_id", "post_id", "row", "rank", "posted_at", "posted_by", "via", "title")
_WAYS = ("text", "link", "reply", "quote")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Post(NamedTuple):
    id: tuple[str, int]
    time: datetime | None
    author: str | None
    via: str
    title: str


def story_counts(matches: Any, window: Window) -> Any:
    """What `Matcher.story_counts` returns."""
    frame = Frame(matches)
    stories, articles = _stories(frame), _articles(window)
    times = [[post.time for post in posts if post.time] for posts in stories.values()]
    columns: dict[str, Column] = {
        "story_id": (TEXT, list(stories)),
        "headline": (TEXT, [_headline(articles[story], posts) for story, posts in stories.items()]),
        "articles": (WHOLE, [len(articles[story]) for story in stories]),
        "posts": (WHOLE, list(map(len, stories.values()))),
        "authors": (WHOLE, list(map(_authors, stories.values()))),
        "first_post_at": (TIME, [min(own, default=None) for own in times]),
        "last_post_at": (TIME, [max(own, default=None) for own in times]),
        **{f"by_{way}": (WHOLE, [sum(post.via == way for post in own) for own in stories.values()]) for way in _WAYS},
    }
    return frame.like(columns).to_native()


def story_timeline(matches: Any, window: Window, every: timedelta) -> Any:
    """What `Matcher.story_timeline` returns."""
    if not (isinstance(every, timedelta) and every > timedelta(0)):
        raise InputError(f"every must be a timedelta longer than zero, not {every!r}.")
    frame, articles = Frame(matches), _articles(window)
    rows: list[tuple[str, str, datetime, int, int]] = []
    for story, posts in _stories(frame).items():
        steps, name = defaultdict(list), _headline(articles[story], posts)
        for post in posts:
            if post.time:
                steps[post.time - (post.time - _EPOCH) % every].append(post)
        rows += [(story, name, start, len(steps[start]), _authors(steps[start])) for start in sorted(steps)]
    kinds = {"story_id": TEXT, "headline": TEXT, "start": TIME, "posts": WHOLE, "authors": WHOLE}
    columns = {name: (kind, [row[place] for row in rows]) for place, (name, kind) in enumerate(kinds.items())}
    return frame.like(columns).to_native()


def _stories(frame: Frame) -> dict[str, Collection[_Post]]:
    """Each story's distinct posts. The story with most comes first."""
    if missing := [name for name in _NEEDED if name not in frame.names]:
        raise InputError(f"Expected the table that match_frame gives, but this one has no {', '.join(missing)}.")
    stories: defaultdict[str, dict[tuple[str, int], _Post]] = defaultdict(dict)
    matched, earlier = frame.filled("story_id"), Counter[tuple[str, str, int]]()
    for story, post_id, row, rank, time, *rest in zip(*(frame.cells(name, matched) for name in _NEEDED), strict=True):
        if not isinstance(time, datetime | None):
            raise InputError(f"posted_at must be a column of times, not of {type(time).__name__}.")
        # Where the tables of several calls are joined, an id that is only a position is another post each time.
        key = post_id, earlier[story, post_id, rank] if post_id == str(row) else 0
        earlier[story, post_id, rank] += 1
        stories[story][key] = _Post(key, time and time.replace(tzinfo=time.tzinfo or UTC), *rest)
    return {story: stories[story].values() for story in sorted(stories, key=lambda one: (-len(stories[one]), one))}


def _articles(window: Window) -> defaultdict[str, list[Article]]:
    articles = defaultdict(list)
    for held in window.articles():
        articles[held.story_id].append(held.article)
    return articles


def _headline(articles: list[Article], posts: Collection[_Post]) -> str:
    """A story whose articles are no longer held goes by the one that its first post matched."""
    return headline(representative(articles)) if articles else next(iter(posts)).title


def _authors(posts: Collection[_Post]) -> int:
    """A post with no author counts as an author of its own, as in the monitor."""
    return len({post.author or post.id for post in posts})
