"""The end of `score`: each partition's ledger, kept in Kafka, and what it sends to subscribers."""

import contextlib
import uuid
from collections.abc import Iterable, Sequence

import msgspec

from newsecho.batches.kinds import Decisions
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Match, Retraction
from newsecho.stages.facts import Fact, Value, check_fact, from_version_1
from newsecho.stages.ledger import CAPACITY, Ledger
from newsecho_services.drivers.kafka.batch_codec import INTERNAL_HEADERS, encode_batch, is_version_1
from newsecho_services.drivers.metrics import OutcomeMeter
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.parts import send_in_parts
from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

_LONGEST_TEXT = 50_000
_encode = msgspec.json.Encoder().encode
_decode_fact = msgspec.json.Decoder(Fact).decode
_decode_value = msgspec.json.Decoder(Value).decode

# Decisions, with their partition and the headers to pass on.
Decided = tuple[int, Decisions, dict[str, bytes]]


class _Owner(msgspec.Struct):
    """Committed with a partition's offset, for whoever owns the partition next."""

    transactional_id: str
    # The ledger covers what `matches` holds before this offset.
    covered: int


class _Pair(msgspec.Struct):
    post_id: str
    article_id: str


class MatchPublisher:
    """Writes matches, changes and the ledger's facts in one transaction.

    A new owner first fences the last one, so that a worker that stalled can write nothing when it wakes.
    """

    def __init__(self, cluster: Cluster, stage: str, posts_a_round: int) -> None:
        self._cluster, self._stage, self._posts_a_round = cluster, stage, posts_a_round
        self._meter = OutcomeMeter()
        self._ledgers: dict[int, Ledger] = {}
        self._id = ""
        self.producer = Producer(cluster)

    def assign(self, consumer: GroupConsumer, reader: Reader) -> None:
        """Take over the consumer's partitions, with their ledgers."""
        numbers = [number for number in consumer.committed if number < reader.layout.partitions]
        owners = {number: _owner_in(consumer.notes[number]) for number in numbers}
        kept = {
            n: self._ledgers[n] for n, one in owners.items() if n in self._ledgers and one.transactional_id == self._id
        }
        self.close()
        # This worker's own last id too: an outage may have left its transaction open, which hides all later records.
        for earlier in {owner.transactional_id for owner in owners.values()} - {""}:
            with contextlib.closing(Producer(self._cluster, earlier)) as producer:
                producer.connect()
        # The id is new each time, since fencing it for one partition fences it for all.
        self._id = f"{self._cluster.group(self._stage)}-{uuid.uuid4().hex}"
        self.producer = Producer(self._cluster, self._id)
        if not numbers:
            return
        # Before it is committed: connecting later would lift a successor's fence.
        self.producer.connect()
        for number, owner in owners.items():
            covered = owner.covered if owner.transactional_id else reader.end(Topic.MATCHES, number)
            owners[number] = _Owner(self._id, covered)
            consumer.note(number, _encode(owners[number]).decode())
        consumer.commit_notes()
        self._ledgers = kept | self._load({n: one.covered for n, one in owners.items() if n not in kept}, reader)
        self._publish([], consumer)

    def close(self) -> None:
        """Disconnect, and drop what is in memory, which may be ahead of what was stored."""
        self._ledgers = {}
        self.producer.close()

    def deliver(self, batches: Iterable[Decided], consumer: GroupConsumer) -> None:
        """Settle and publish all the decisions since the last commit."""
        waiting, posts = [], 0
        # Small batches share their round trips to the broker; large ones must not pile up.
        for batch in batches:
            waiting.append(batch)
            if (posts := posts + len(batch[1].posts)) >= self._posts_a_round:
                self._publish(waiting, consumer)
                waiting, posts = [], 0
        if waiting:
            self._publish(waiting, consumer)

    def _publish(self, batches: Sequence[Decided], consumer: GroupConsumer) -> None:
        settled = [(number, self._ledgers[number].settle(decisions), headers) for number, decisions, headers in batches]
        send = self.producer.send
        for number, one, headers in settled:
            for record in one.records:
                send(Topic.MATCHES, _spell(record), key=record.post_id.encode(), partition=number)
            if one.changes:
                send_in_parts(self.producer, Topic.DECISIONS, number, encode_batch(one.changes), headers)
        for number, ledger in self._ledgers.items():
            for fact, value in ledger.facts.take_journal():
                stored = None if value is None else _encode(value)
                send(Topic.LEDGER, stored, key=_encode(fact), partition=number, headers=INTERNAL_HEADERS)
        for (topic, number), end in self.producer.commit().items():
            if topic == self._cluster.name(Topic.MATCHES):
                consumer.note(number, _encode(_Owner(self._id, end)).decode())
        for _, one, _ in settled:
            self._meter.observe(one)

    def _load(self, covered: dict[int, int], reader: Reader) -> dict[int, Ledger]:
        ledgers = {number: Ledger(CAPACITY // reader.layout.partitions, journal=True) for number in covered}
        for number, ledger in ledgers.items():
            for record in reader.read(Topic.LEDGER, number):
                try:
                    fact, value = _decode_fact(record.key), record.value and _decode_value(record.value)
                    value = from_version_1(fact[0], value) if is_version_1(record) else value
                    ledger.facts.restore(fact, value and check_fact(fact[0], value))
                except (ValueError, TypeError) as error:
                    place = f"{record.topic}/{number}@{record.offset}"
                    raise NewsechoError(
                        f"{place} is no fact of the ledger: {error}. Only `score` writes there."
                    ) from None
        # A subscriber that reads uncommitted records also holds the matches of a transaction that was cut short.
        with reading(self._cluster, uncommitted=True) if ledgers else contextlib.nullcontext(reader) as raw:
            for number, ledger in ledgers.items():
                span = raw.span(Topic.MATCHES, number)
                for record in raw.read(Topic.MATCHES, number, range(max(covered[number], span.start), span.stop)):
                    with contextlib.suppress(ValueError):
                        ledger.assume_sent(
                            *msgspec.structs.astuple(msgspec.json.decode(record.value or b"", type=_Pair))
                        )
        return ledgers


def _owner_in(note: str) -> _Owner:
    """Offsets that were never committed, or were reset by hand, have no owner."""
    return msgspec.json.decode(note, type=_Owner) if note else _Owner("", 0)


def _spell(record: Match | Retraction) -> bytes:
    value = _encode(record)
    if len(value) > MAX_VALUE_BYTES and isinstance(record, Match):
        return _encode(msgspec.structs.replace(record, text=record.text and record.text[:_LONGEST_TEXT]))
    return value
