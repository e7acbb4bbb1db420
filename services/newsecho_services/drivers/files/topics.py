"""Replaying files of posts in search of topics."""

import contextlib
from collections.abc import Sequence

from newsecho.core.records import Article, Post
from newsecho.stages.changes import Change
from newsecho.stages.ledger import Ledger
from newsecho.stages.matcher import Matcher
from newsecho.topics.detector import TopicDetector
from newsecho.topics.topic import Topic
from newsecho_services.drivers.watch.time_order import TimeOrder
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.console.terminal import complain


def find_topics(files: InputFiles, posts: Sequence[str], news: Sequence[str], matcher: Matcher | None) -> list[Topic]:
    """The topics that no article had when they were detected, earliest first. `news` needs a matcher."""
    detector, ledger, topics, untimed = TopicDetector(), Ledger(), [], 0
    if matcher:
        for articles in files.batches(news, Article):
            matcher.window.apply(entries := matcher.indexer.index(articles, None))
            detector.apply(entries)
    with contextlib.closing(TimeOrder()) as order:
        for batch in files.batches(posts, Post):
            order.add(batch)
            untimed += sum([not post.deleted and bool(post.created_until or not post.created_at) for post in batch])
        for batch in order.batches():
            detector.follow(_matched(matcher, batch, files) if matcher else ledger.follow(batch))
            topics += detector.advance()
            # No store empties it.
            detector.talk.dirty.clear()
    if untimed:
        complain(f"Note: {untimed:,} posts have no time of day, so they are in no topic.")
    topics += detector.topics.values()
    if not topics:
        complain("Note: no topic was found. A burst needs about an hour of other posts before it, to stand out from.")
    return sorted((topic for topic in topics if topic.came_first), key=lambda topic: (topic.record.at, topic.id))


def _matched(matcher: Matcher, posts: list[Post], files: InputFiles) -> list[Change]:
    decisions = matcher.pipeline.decide(posts)
    for failure in decisions.failures:
        complain(failure.describe())
    files.bad_records += len(decisions.failures)
    return matcher.ledger.settle(decisions).changes
