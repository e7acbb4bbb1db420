"""What the stages that read `decisions` have in common."""

import contextlib
from collections.abc import Iterator

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.matching.batches import Decisions
from newsecho_services.broker.clients import TIMEOUT_MS, open_consumer
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.dead_letters import DeadLetters
from newsecho_services.broker.inbox import Inbox
from newsecho_services.broker.topics import Layout, Topic
from newsecho_services.broker.worker import Job
from newsecho_services.streaming.batch_codec import decode_batch
from newsecho_services.streaming.metrics import StageMeter


class DecisionsJob(Job):
    topic = Topic.DECISIONS
    pace = 0.25
    # Nothing that these stages write can undo a successor's work.
    rewinds = False

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._dead_letters = DeadLetters(self.producer, self.stage)
        self._meter = StageMeter(self.stage)

    @contextlib.contextmanager
    def open(self, layout: Layout) -> Iterator[None]:
        self._layout = layout
        with contextlib.closing(open_consumer(self.cluster, fetch_max_wait_ms=10)) as self._reader:
            yield

    def _partition(self, topic: Topic, number: int = 0) -> TopicPartition:
        return TopicPartition(self.cluster.name(topic), number)

    def _end_of(self, partition: TopicPartition) -> int:
        return self._reader.end_offsets([partition], TIMEOUT_MS)[partition]

    def _batches(self, inbox: Inbox) -> Iterator[tuple[ConsumerRecord, Decisions]]:
        """The decisions in hand. The time that the caller spends on each counts as the stage's work."""
        for messages in inbox.held.values():
            for message in messages:
                try:
                    decisions = decode_batch(message, Decisions)
                except ValueError as error:
                    self._dead_letters(message, str(error))
                    continue
                with self._meter.working(len(decisions.posts)):
                    yield message, decisions
