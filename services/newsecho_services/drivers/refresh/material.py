"""The posts that a refresh learns from, and the news that it is tested on: from files or from Kafka."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Protocol

from newsecho.batches.kinds import TokenizedPosts
from newsecho.core.records import Article, Post
from newsecho.offline.refresh.recent import RecentPosts
from newsecho.stages.tokenize import Tokenize
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import decode_batch
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.parts import Assembler
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

_FIRST_REACH, _REACH_GROWTH = 16, 4


class Material(Protocol):
    """Where a refresh gets its posts and news."""

    def posts(self, capacity: int) -> RecentPosts:
        """The latest posts, up to that many."""

    def news(self) -> Iterator[Article]:
        """The articles, with their edits and removals, in order."""


class FromFiles:
    """`Material` that is read from the files anew each time."""

    def __init__(self, files: InputFiles, posts: Sequence[str], news: Sequence[str]) -> None:
        self._files, self._posts, self._news = files, posts, news

    def posts(self, capacity: int) -> RecentPosts:
        """The last `capacity` standing posts of the files."""
        recent, tokenize = RecentPosts(capacity), Tokenize()
        for posts in self._files.batches(self._posts, Post):
            recent.add(tokenize.run(posts))
        return recent

    def news(self) -> Iterator[Article]:
        """Every article of the files."""
        return (article for articles in self._files.batches(self._news, Article) for article in articles)


class FromKafka:
    """Joins no consumer group. It passes over bad messages, which the stages report."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def posts(self, capacity: int) -> RecentPosts:
        """Where `tokenize` and `embed` share a process nothing passes through `posts.tokens`, so raw posts serve."""
        with reading(self._cluster) as reader:
            return _last_posts(reader, Topic.TOKENS, capacity) or _last_posts(reader, Topic.POSTS, capacity)

    def news(self) -> Iterator[Article]:
        """Every article that the raw topic still holds."""
        with reading(self._cluster) as reader:
            for message in reader.read(Topic.NEWS):
                yield from ingress.read(message, Article)


def _last_posts(reader: Reader, topic: Topic, capacity: int) -> RecentPosts:
    """A message holds any number of posts, so it reaches ever further back until it has enough."""
    spans = [reader.span(topic, number) for number in range(reader.layout.partitions)]
    reach = _FIRST_REACH
    while True:
        recent = RecentPosts(capacity)
        for number, span in enumerate(spans):
            for batch in _tokenized(reader, topic, number, span[-reach:]):
                recent.add(batch)
        if len(recent) == capacity or reach >= max(map(len, spans)):
            return recent
        reach *= _REACH_GROWTH


def _tokenized(reader: Reader, topic: Topic, number: int, span: range) -> Iterator[TokenizedPosts]:
    tokenize = Tokenize()
    for message in Assembler().join(reader.read(topic, number, span)):
        if topic == Topic.POSTS:
            yield tokenize.run(ingress.read(message, Post))
        else:
            with contextlib.suppress(ValueError):
                batch = decode_batch(message, TokenizedPosts)
                yield tokenize.run(batch) if isinstance(batch, list) else batch
