"""What the stages that read `decisions` have in common."""

from collections.abc import Iterator

from kafka.consumer.fetcher import ConsumerRecord

from newsecho.stages.changes import Change
from newsecho_services.drivers.kafka.batch_codec import decode_changes
from newsecho_services.drivers.metrics import StageMeter
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.kafka.worker import Job


class DecisionsJob(Job):
    """A job that follows the ledger's changes."""

    topic = Topic.DECISIONS
    pace = 0.25

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._meter = StageMeter([self.stage])

    def _batches(self, consumer: GroupConsumer) -> Iterator[tuple[ConsumerRecord, list[Change]]]:
        """The changes in hand. The time that the caller spends on each counts as the stage's work."""
        for messages in consumer.held.values():
            for message in messages:
                try:
                    changes = decode_changes(message)
                except ValueError as error:
                    self.dead_letters.send(message, str(error))
                    continue
                with self._meter.working(self.stage, len(changes)):
                    yield message, changes
