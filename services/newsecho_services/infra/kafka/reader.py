"""Reading topics outside any consumer group."""

import contextlib
import time
from collections.abc import Collection, Iterator

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from newsecho_services.infra.kafka.clients import TIMEOUT_MS, open_consumer, reaching
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.topics import Topic, ensure_topics

_POLL_MS = 100


class Reader:
    """A connection of its own, since on a group consumer's a question would queue behind the waiting fetch."""

    def __init__(self, cluster: Cluster, fetch_wait_ms: int, *, uncommitted: bool) -> None:
        self.layout = ensure_topics(cluster)
        self._cluster = cluster
        self._attached: dict[int, TopicPartition] = {}
        self._consumer = open_consumer(
            cluster,
            fetch_max_wait_ms=fetch_wait_ms,
            isolation_level="read_uncommitted" if uncommitted else "read_committed",
        )

    def start(self, topic: Topic, number: int = 0) -> int:
        """The oldest offset that retention has left."""
        partition = self._partition(topic, number)
        return self._consumer.beginning_offsets([partition], TIMEOUT_MS)[partition]

    def end(self, topic: Topic, number: int = 0) -> int:
        """The offset after the last record that this reader may see."""
        partition = self._partition(topic, number)
        return self._consumer.end_offsets([partition], TIMEOUT_MS)[partition]

    def ends(self, topic: Topic) -> dict[int, int]:
        """The end of each of the topic's partitions."""
        partitions = [self._partition(topic, number) for number in self._numbers(topic)]
        return {key.partition: end for key, end in self._consumer.end_offsets(partitions, TIMEOUT_MS).items()}

    def span(self, topic: Topic, number: int = 0) -> range:
        """The offsets that a partition holds."""
        return range(self.start(topic, number), self.end(topic, number))

    def first_since(self, topic: Topic, number: int, seconds: float) -> int | None:
        """The offset of the first record that arrived at that time or later."""
        partition = self._partition(topic, number)
        found = self._consumer.offsets_for_times({partition: int(1000 * max(seconds, 0))}, TIMEOUT_MS)[partition]
        return found.offset if found else None

    def read(self, topic: Topic, number: int = 0, span: range | None = None) -> Iterator[ConsumerRecord]:
        """A partition's records at those offsets, or all that it holds, and perhaps a few that came later."""
        partition, span = self._partition(topic, number), self.span(topic, number) if span is None else span
        if not span:
            return
        self._consumer.assign([partition])
        self._consumer.seek(partition, span.start)
        while self._position(partition) < span.stop:
            records = self._consumer.poll(_POLL_MS).get(partition, [])
            yield from records
            # Asking raises if the silence is an outage.
            if not records and self.end(topic, number) < span.stop:
                return

    def follow(self, topic: Topic, *, from_start: bool, idle: float) -> Iterator[list[ConsumerRecord]]:
        """Every partition's records as they are fetched, until all are read and none has come for `idle` seconds."""
        numbers, last_record = self._numbers(topic), time.monotonic()
        self.attach(topic, numbers, from_start=from_start)
        while True:
            if records := self.fetch():
                yield records
                last_record = time.monotonic()
            elif time.monotonic() - last_record >= idle and self.has_read(self.ends(topic)):
                return

    def attach(self, topic: Topic, numbers: Collection[int], *, from_start: bool) -> None:
        """Choose the partitions that `fetch` reads."""
        self._attached = {number: self._partition(topic, number) for number in numbers}
        self._consumer.assign(list(self._attached.values()))
        for number, partition in self._attached.items():
            self._consumer.seek(partition, (self.start if from_start else self.end)(topic, number))

    def fetch(self, *, wait: bool = True) -> list[ConsumerRecord]:
        """Their next records, if any have come."""
        return [record for records in self._consumer.poll(_POLL_MS if wait else 0).values() for record in records]

    def positions(self) -> dict[int, int]:
        """How far each has been read."""
        return {number: self._position(partition) for number, partition in self._attached.items()}

    def has_read(self, ends: dict[int, int]) -> bool:
        """Whether each has been read up to its offset among these."""
        return all(position >= ends[number] for number, position in self.positions().items())

    def close(self) -> None:
        """Disconnect."""
        self._consumer.close()

    def _partition(self, topic: Topic, number: int) -> TopicPartition:
        return TopicPartition(self._cluster.name(topic), number)

    def _numbers(self, topic: Topic) -> set[int]:
        return self._consumer.partitions_for_topic(self._cluster.name(topic))

    def _position(self, partition: TopicPartition) -> int:
        return self._consumer.position(partition, TIMEOUT_MS) or 0


@contextlib.contextmanager
def reading(cluster: Cluster, fetch_wait_ms: int = 10, *, uncommitted: bool = False) -> Iterator[Reader]:
    """Creates any missing topics first. Inside the block, the client's errors become ours."""
    with reaching(cluster), contextlib.closing(Reader(cluster, fetch_wait_ms, uncommitted=uncommitted)) as reader:
        yield reader


def follow(cluster: Cluster, topic: Topic, *, from_start: bool, idle: float) -> Iterator[list[ConsumerRecord]]:
    """`Reader.follow`, on a connection of its own."""
    with reading(cluster, _POLL_MS) as reader:
        yield from reader.follow(topic, from_start=from_start, idle=idle)
