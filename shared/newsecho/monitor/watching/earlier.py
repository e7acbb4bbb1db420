"""The posts that a new watch starts with: all those whose text is still kept, each with its time.

Each post is read when its turn comes, so one that is edited or deleted meanwhile is never given as it was.
"""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from newsecho.core.records import Post, epoch_seconds
from newsecho.monitor.clock import own_date
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.monitor import Monitor
from newsecho.topics.detector import TopicDetector
from newsecho.topics.talk import Talk

_SHARED_FIELDS = (
    *("text", "lang", "author", "urls", "reply_to", "quote_of"),
    *("handle", "permalink", "likes", "reposts", "followers"),
)


def counted_posts(counts: Monitor) -> Iterator[tuple[Post, float]]:
    """Those of the stories, or of a watch."""
    for post_id in list(counts.post_ids()):
        for mention in counts.mentions_of(post_id)[:1]:
            fields = {name: getattr(mention, name) for name in _SHARED_FIELDS}
            yield Post(post_id, arrived_at=_arrival(mention), **fields), mention.time


def held_posts(posts: Iterable[Post], present: float) -> Iterator[tuple[Post, float]]:
    """The look-back's."""
    for post in posts:
        arrival = min(epoch_seconds(post.arrived_at), present) if post.arrived_at else UNDATED
        yield post, own_date(post, present) or arrival


def talk_posts(topics: TopicDetector) -> Iterator[tuple[Post, float]]:
    """The topics' posts, and the recent ones that topics are sought among."""
    by_id = topics.talk.by_id
    for post_id in list(by_id):
        if (talk := by_id.get(post_id)) and talk.text:
            post = Post(post_id, talk.text, author=talk.author, handle=talk.handle, permalink=talk.permalink)
            yield replace(post, arrived_at=_arrival(talk)), talk.time


def all_kept_since(counts: Monitor, topics: TopicDetector, held: Iterable[Post]) -> float:
    """The time from which unmatched posts are kept too. `held` is in order of arrival. Before any post, -infinity."""
    first_held = next((time for _, time in held_posts(held, counts.clock.present()) if time != UNDATED), math.inf)
    return min(counts.progress.newest, first_held, topics.recent_since)


def _arrival(kept: Mention | Talk) -> datetime | None:
    return datetime.fromtimestamp(kept.time, UTC) if kept.by_arrival else None
