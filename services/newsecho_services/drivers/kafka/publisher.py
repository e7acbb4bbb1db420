"""The end of `score`: each partition's ledger, kept in Kafka, and what it sends to subscribers."""

import contextlib
import time
import uuid
from collections.abc import Iterable, Sequence
from datetime import timedelta

import msgspec

from newsecho.batches.kinds import Decisions
from newsecho.core.records import Match, Retraction
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import CAPACITY, Ledger, Settled
from newsecho_services.drivers.kafka.batch_codec import INTERNAL_HEADERS, encode_batch
from newsecho_services.drivers.kafka.fact_topics import OfferFeed, read_facts, write_facts
from newsecho_services.drivers.metrics import OutcomeMeter
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.parts import send_in_parts
from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

_LONGEST_TEXT = 50_000
_encode = msgspec.json.Encoder().encode
# A viral post's replies follow it in many transactions, since one would time out. New posts go in between.
_SECONDS_FOR_REPLIES = 0.5

# Decisions, with their partition and the headers to pass on.
Decided = tuple[int, Decisions, dict[str, bytes]]


class Owner(msgspec.Struct):
    """Committed with a partition's offset, for whoever owns the partition next, and for the monitor's watermark."""

    transactional_id: str
    # The ledger covers what `matches` holds before this offset.
    covered: int
    # When it took over, in seconds since 1970.
    since: float = 0.0
    # How far it has read the partitions of `offers` that others own, and how many replies have yet to follow.
    heard: dict[int, int] = {}
    due: int = 0


class _Pair(msgspec.Struct):
    post_id: str
    article_id: str


class MatchPublisher:
    """Writes matches, changes and the ledger's facts in one transaction.

    A new owner first fences the last one, so that a worker that stalled can write nothing when it wakes. It then
    compares each stored reply with its parent's offer, so no offset of `offers` need be kept.
    """

    def __init__(
        self, cluster: Cluster, stage: str, posts_a_round: int, inheritance: Inheritance | None, hold: timedelta
    ) -> None:
        self._cluster, self._stage, self._posts_a_round = cluster, stage, posts_a_round
        self._inheritance, self._hold = inheritance, hold
        self._meter = OutcomeMeter()
        self._ledgers: dict[int, Ledger] = {}
        self._covered: dict[int, int] = {}
        self._id, self._since = "", 0.0
        self._feed = OfferFeed(cluster, ())
        self.producer = Producer(cluster)

    def assign(self, consumer: GroupConsumer, reader: Reader) -> None:
        """Take over the consumer's partitions, with their ledgers."""
        numbers = [number for number in consumer.committed if number < reader.layout.partitions]
        owners = {number: owner_in(consumer.notes[number]) for number in numbers}
        kept = {
            n: self._ledgers[n] for n, one in owners.items() if n in self._ledgers and one.transactional_id == self._id
        }
        self.close()
        # This worker's own last id too: an outage may have left its transaction open, which hides all later records.
        for earlier in {owner.transactional_id for owner in owners.values()} - {""}:
            with contextlib.closing(Producer(self._cluster, earlier)) as producer:
                producer.connect()
        # The id is new each time, since fencing it for one partition fences it for all.
        self._id, self._since = f"{self._cluster.group(self._stage)}-{uuid.uuid4().hex}", time.time()
        self.producer = Producer(self._cluster, self._id)
        if not numbers:
            return
        # Before it is committed: connecting later would lift a successor's fence.
        self.producer.connect()
        self._covered = {
            n: one.covered if one.transactional_id else reader.end(Topic.MATCHES, n) for n, one in owners.items()
        }
        # Until the ledgers are loaded, any reply may be due.
        self._note(consumer, due=1)
        consumer.commit()
        others = set(range(reader.layout.partitions)) - set(numbers)
        self._feed = OfferFeed(self._cluster, others if self._inheritance else ())
        new = [number for number in numbers if number not in kept]
        self._ledgers = kept | self._load(new, reader) if new else kept
        for ledger in self._ledgers.values():
            ledger.threads.join(self._feed.offers)
        self._publish([], consumer)

    def close(self) -> None:
        """Disconnect, and drop what is in memory, which may be ahead of what was stored."""
        self._ledgers, self._covered = {}, {}
        self._feed.close()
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

    def follow_offers(self, consumer: GroupConsumer) -> None:
        """Spend a moment on the replies whose parents have changed. Call it on every turn."""
        if not self._ledgers:
            return
        self._feed.poll()
        # Posts in hand are about to be published, and the replies can share their transaction.
        if any(consumer.held.values()) and self._due() < self._posts_a_round:
            return
        deadline = time.monotonic() + _SECONDS_FOR_REPLIES
        while True:
            consumer.confirm()
            self._publish([], consumer)
            if not self._due() or time.monotonic() > deadline:
                break
        consumer.commit()

    def _publish(self, batches: Sequence[Decided], consumer: GroupConsumer) -> None:
        settled, send = self._settle(batches), self.producer.send
        for number, one, headers in settled:
            for record in one.records:
                send(Topic.MATCHES, _spell(record), key=record.post_id.encode(), partition=number)
            if one.changes:
                send_in_parts(self.producer, Topic.DECISIONS, number, encode_batch(one.changes), headers)
        for number, ledger in self._ledgers.items():
            write_facts(ledger.facts, number, self.producer)
        for (topic, number), end in self.producer.commit().items():
            if topic == self._cluster.name(Topic.MATCHES):
                self._covered[number] = end
        self._note(consumer, self._due())
        for _, one, _ in settled:
            self._meter.observe(one)

    def _settle(self, batches: Sequence[Decided]) -> list[tuple[int, Settled, dict[str, bytes]]]:
        """The batches, and then as many replies as a transaction has room for."""
        for ledger in self._ledgers.values():
            ledger.expire(time.time(), self._hold)
        room = self._posts_a_round
        settled = []
        for number, decisions, headers in batches:
            settled.append((number, one := self._ledgers[number].settle(decisions, room), headers))
            room -= max(len(one.changes) - len(decisions.posts), 0)
        while room > 0 and self._due():
            for number, ledger in self._ledgers.items():
                if ledger.threads.due:
                    settled.append((number, one := ledger.catch_up(room), INTERNAL_HEADERS))
                    room -= len(one.changes)
        return settled

    def _due(self) -> int:
        return sum(len(ledger.threads.due) for ledger in self._ledgers.values())

    def _note(self, consumer: GroupConsumer, due: int) -> None:
        heard = self._feed.positions() if self._ledgers else {}
        for number, covered in self._covered.items():
            consumer.note(number, _encode(Owner(self._id, covered, self._since, heard, due)).decode())
            # A note has little room, so only the first carries these.
            heard = {}

    def _load(self, numbers: list[int], reader: Reader) -> dict[int, Ledger]:
        capacity = CAPACITY // reader.layout.partitions
        ledgers = {number: Ledger(capacity, journal=True, inheritance=self._inheritance) for number in numbers}
        for number, ledger in ledgers.items():
            read_facts(ledger.facts, number, reader)
        # A subscriber that reads uncommitted records also holds the matches of a transaction that was cut short.
        with reading(self._cluster, uncommitted=True) as raw:
            for number, ledger in ledgers.items():
                span = raw.span(Topic.MATCHES, number)
                unsure = range(max(self._covered[number], span.start), span.stop)
                for record in raw.read(Topic.MATCHES, number, unsure):
                    with contextlib.suppress(ValueError):
                        pair = msgspec.json.decode(record.value or b"", type=_Pair)
                        ledger.assume_sent(pair.post_id, pair.article_id)
        return ledgers


def owner_in(note: str) -> Owner:
    """Offsets that were never committed, or were reset by hand, have no owner."""
    return msgspec.json.decode(note, type=Owner) if note else Owner("", 0)


def _spell(record: Match | Retraction) -> bytes:
    value = _encode(record)
    if len(value) > MAX_VALUE_BYTES and isinstance(record, Match):
        return _encode(msgspec.structs.replace(record, text=record.text and record.text[:_LONGEST_TEXT]))
    return value
