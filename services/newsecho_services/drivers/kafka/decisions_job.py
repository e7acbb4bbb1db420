"""What the stages that read `decisions` have in common."""

from collections.abc import Iterator

from kafka.consumer.fetcher import ConsumerRecord

from newsecho.batches.kinds import Decisions
from newsecho_services.drivers.kafka.batch_codec import decode_batch
from newsecho_services.drivers.metrics import StageMeter
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.kafka.worker import Job


class DecisionsJob(Job):
    topic = Topic.DECISIONS
    pace = 0.25

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._meter = StageMeter(self.stage)

    def _batches(self, consumer: GroupConsumer) -> Iterator[tuple[ConsumerRecord, Decisions]]:
        """The decisions in hand. The time that the caller spends on each counts as the stage's work."""
        for messages in consumer.held.values():
            for message in messages:
                try:
                    decisions = decode_batch(message, Decisions)
                except ValueError as error:
                    self.dead_letters(message, str(error))
                    continue
                with self._meter.working(len(decisions.posts)):
                    yield message, decisions
