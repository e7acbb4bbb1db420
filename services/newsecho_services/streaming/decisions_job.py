"""What the stages that read `decisions` have in common."""

from collections.abc import Iterator

from kafka.consumer.fetcher import ConsumerRecord

from newsecho.matching.batches import Decisions
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.inbox import Inbox
from newsecho_services.broker.topics import Topic
from newsecho_services.broker.worker import Job
from newsecho_services.streaming.batch_codec import decode_batch
from newsecho_services.streaming.metrics import StageMeter


class DecisionsJob(Job):
    topic = Topic.DECISIONS
    pace = 0.25

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._meter = StageMeter(self.stage)

    def _batches(self, inbox: Inbox) -> Iterator[tuple[ConsumerRecord, Decisions]]:
        """The decisions in hand. The time that the caller spends on each counts as the stage's work."""
        for messages in inbox.held.values():
            for message in messages:
                try:
                    decisions = decode_batch(message, Decisions)
                except ValueError as error:
                    self.dead_letters(message, str(error))
                    continue
                with self._meter.working(len(decisions.posts)):
                    yield message, decisions
