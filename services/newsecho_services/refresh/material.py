"""The posts that a refresh learns from, and the news that it is tested on: from files or from Kafka."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Protocol

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.matching.batches import TokenizedPosts
from newsecho.matching.tokenize import Tokenize
from newsecho.records import Article, Post
from newsecho.refresh.recent import RecentPosts
from newsecho_services.broker.clients import TIMEOUT_MS, open_consumer, reaching, read_until
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.parts import Assembler
from newsecho_services.broker.topics import Topic, ensure_topics
from newsecho_services.cli.files import InputFiles
from newsecho_services.streaming import ingress
from newsecho_services.streaming.batch_codec import decode_batch

_FIRST_REACH, _REACH_GROWTH = 16, 4


class Material(Protocol):
    def posts(self, capacity: int) -> RecentPosts: ...

    def news(self) -> Iterator[Article]: ...


class FromFiles:
    def __init__(self, files: InputFiles, posts: Sequence[str], news: Sequence[str]) -> None:
        self._files, self._posts, self._news = files, posts, news

    def posts(self, capacity: int) -> RecentPosts:
        recent, tokenize = RecentPosts(capacity), Tokenize()
        for posts in self._files.batches(self._posts, Post):
            recent.add(tokenize(posts))
        return recent

    def news(self) -> Iterator[Article]:
        return (article for articles in self._files.batches(self._news, Article) for article in articles)


class FromKafka:
    """Joins no consumer group. It passes over bad messages, which the stages report."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def posts(self, capacity: int) -> RecentPosts:
        """Where `tokenize` and `embed` share a process nothing passes through `posts.tokens`, so raw posts serve."""
        return self._last_posts(Topic.TOKENS, capacity) or self._last_posts(Topic.POSTS, capacity)

    def news(self) -> Iterator[Article]:
        with self._reading(Topic.NEWS) as (consumer, spans):
            for message in _messages(consumer, spans):
                with contextlib.suppress(ValueError):
                    yield from ingress.parse(message, Article)

    def _last_posts(self, topic: Topic, capacity: int) -> RecentPosts:
        """A message holds any number of posts, so it reaches ever further back until it has enough."""
        reach, tokenize = _FIRST_REACH, Tokenize()
        with self._reading(topic) as (consumer, spans):
            while True:
                recent = RecentPosts(capacity)
                for message in _messages(consumer, {partition: span[-reach:] for partition, span in spans.items()}):
                    with contextlib.suppress(ValueError):
                        is_raw = topic == Topic.POSTS
                        recent.add(
                            tokenize(ingress.parse(message, Post)) if is_raw else decode_batch(message, TokenizedPosts)
                        )
                if len(recent) == capacity or reach >= max(map(len, spans.values())):
                    return recent
                reach *= _REACH_GROWTH

    @contextlib.contextmanager
    def _reading(self, topic: Topic) -> Iterator[tuple[KafkaConsumer, dict[TopicPartition, range]]]:
        """A consumer, and the offsets that each partition now holds."""
        ensure_topics(self._cluster)
        name = self._cluster.name(topic)
        with (
            reaching(self._cluster),
            contextlib.closing(open_consumer(self._cluster, fetch_max_wait_ms=10)) as consumer,
        ):
            partitions = [TopicPartition(name, number) for number in sorted(consumer.partitions_for_topic(name))]
            starts = consumer.beginning_offsets(partitions, TIMEOUT_MS)
            ends = consumer.end_offsets(partitions, TIMEOUT_MS)
            yield consumer, {partition: range(starts[partition], ends[partition]) for partition in partitions}


def _messages(consumer: KafkaConsumer, spans: dict[TopicPartition, range]) -> Iterator[ConsumerRecord]:
    for partition, span in spans.items():
        assemble = Assembler()
        for records in read_until(consumer, partition, span.stop, span.start) if span else ():
            yield from assemble(records)
