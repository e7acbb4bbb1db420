"""The end of `score`: each partition's ledger, kept in Kafka, and what it sends to subscribers."""

from collections.abc import Iterable, Sequence

import msgspec
from kafka import KafkaConsumer, TopicPartition

from newsecho.matching.batches import Decisions
from newsecho.matching.ledger import CAPACITY, Fact, Ledger, Settled
from newsecho.records import Match, Retraction
from newsecho_services.broker.clients import TIMEOUT_MS, read_until
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.parts import send_in_parts
from newsecho_services.broker.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.broker.topics import Topic
from newsecho_services.streaming.batch_codec import encode_batch
from newsecho_services.streaming.metrics import OutcomeMeter

_LONGEST_TEXT = 50_000
_encode = msgspec.json.Encoder().encode
_decode_key = msgspec.json.Decoder(tuple[str, str]).decode
_decode_value = msgspec.json.Decoder(tuple[str, ...]).decode


class Outlet:
    """The stored ledger always covers every match that a subscriber may hold, wherever a crash comes.

    So a match is stored before it is sent, and is forgotten only after its retraction is acknowledged.
    """

    def __init__(self, cluster: Cluster, producer: Producer) -> None:
        self._topic, self._producer = cluster.name(Topic.LEDGER), producer
        self._meter = OutcomeMeter()
        self._ledgers: dict[int, Ledger] = {}
        # Where each partition of the ledger topic ends, unless someone else has written to it.
        self._ends: dict[int, int] = {}
        self._claims: dict[tuple[int, Fact], tuple[str, ...] | None] = {}

    def assign(self, partitions: Iterable[int], of: int, consumer: KafkaConsumer) -> None:
        owned = [TopicPartition(self._topic, number) for number in partitions]
        ends = consumer.end_offsets(owned, TIMEOUT_MS) if owned else {}
        current = {one.partition for one, end in ends.items() if self._ends.get(one.partition) == end}
        self._ledgers = {number: ledger for number, ledger in self._ledgers.items() if number in current}
        self._ends = {one.partition: end for one, end in ends.items()}
        for partition in owned:
            if partition.partition not in self._ledgers:
                ledger = self._ledgers[partition.partition] = Ledger(CAPACITY // of, journal=True)
                for records in read_until(consumer, partition, ends[partition]):
                    for record in records:
                        ledger.restore(_decode_key(record.key), record.value and _decode_value(record.value))
        consumer.unsubscribe()

    def forget(self) -> None:
        """Drop what is in memory, which may be ahead of what was stored."""
        self._ledgers = {}

    def deliver(self, batches: Sequence[tuple[int, Decisions, dict[str, bytes]]]) -> None:
        """Settle decisions, each with its partition and headers. The caller flushes the last writes."""
        settled = [(number, self._ledgers[number](decisions), headers) for number, decisions, headers in batches]
        self._claims = _claims((number, one) for number, one, _ in settled)
        self.store_claims()
        for number, one, headers in settled:
            for record in one.records:
                self._producer.send(Topic.MATCHES, _spell(record), key=record.post_id.encode(), partition=number)
            send_in_parts(self._producer, Topic.DECISIONS, number, encode_batch(one.decisions), headers)
        self._producer.flush()
        for number, ledger in self._ledgers.items():
            for fact, value in ledger.take_changes().items():
                if value is None or self._claims.get((number, fact)) != value:
                    self._store(number, fact, value)
        for _, one, _ in settled:
            self._meter(one)

    def store_claims(self) -> None:
        for (number, fact), value in self._claims.items():
            self._store(number, fact, value)
        self._producer.flush()

    def _store(self, number: int, fact: Fact, value: tuple[str, ...] | None) -> None:
        self._producer.send(
            Topic.LEDGER, None if value is None else _encode(value), key=_encode(fact), partition=number
        )
        self._ends[number] = self._ends.get(number, 0) + 1


def _claims(settled: Iterable[tuple[int, Settled]]) -> dict[tuple[int, Fact], tuple[str, ...] | None]:
    """For each post about to be sent a match: its author, and every article that it has or is about to have."""
    authors: dict[tuple[int, str], str] = {}
    articles: dict[tuple[int, str], dict[str, None]] = {}
    for number, (decisions, records) in settled:
        for post in map(decisions.posts.__getitem__, decisions.matches):
            authors[number, post.id] = post.author or ""
        for record in records:
            articles.setdefault((number, record.post_id), {})[record.article_id] = None
    return {
        (number, ("matched", post_id)): (author, *articles.get((number, post_id), ()))
        for (number, post_id), author in authors.items()
    }


def _spell(record: Match | Retraction) -> bytes:
    value = _encode(record)
    if len(value) > MAX_VALUE_BYTES and isinstance(record, Match):
        text = record.text and record.text[:_LONGEST_TEXT]
        return _encode(msgspec.structs.replace(record, title=record.title[:_LONGEST_TEXT], text=text))
    return value
