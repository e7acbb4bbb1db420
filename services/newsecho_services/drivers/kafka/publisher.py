"""The end of `score`: each partition's ledger, kept in Kafka, and what it sends to subscribers."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.records import Match, Retraction
from newsecho.stages.ledger import CAPACITY, Fact, Ledger, Settled
from newsecho_services.drivers.kafka.batch_codec import encode_batch
from newsecho_services.drivers.metrics import OutcomeMeter
from newsecho_services.infra.kafka.parts import send_in_parts
from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.reader import Reader
from newsecho_services.infra.kafka.topics import Topic

_LONGEST_TEXT = 50_000
_encode = msgspec.json.Encoder().encode
_decode_key = msgspec.json.Decoder(tuple[str, str]).decode
_decode_value = msgspec.json.Decoder(tuple[str, ...]).decode

# Decisions, with their partition and the headers to pass on.
Decided = tuple[int, Decisions, dict[str, bytes]]
_Claims = dict[tuple[int, Fact], tuple[str, ...]]


class MatchPublisher:
    """The stored ledger always covers every match that a subscriber may hold, wherever a crash comes.

    So a match is stored before it is sent, and is forgotten only after its retraction is acknowledged.
    """

    def __init__(self, producer: Producer, posts_a_round: int) -> None:
        self._producer, self._posts_a_round = producer, posts_a_round
        self._meter = OutcomeMeter()
        self._ledgers: dict[int, Ledger] = {}
        # Where each partition of the ledger topic ends, unless someone else has written to it.
        self._ends: dict[int, int] = {}
        # Of the matches last sent, while their input may be uncommitted.
        self._claims: _Claims = {}

    def assign(self, partitions: Iterable[int], reader: Reader) -> None:
        spans = {number: reader.span(Topic.LEDGER, number) for number in partitions}
        current = {number for number, span in spans.items() if self._ends.get(number) == span.stop}
        self._ledgers = {number: ledger for number, ledger in self._ledgers.items() if number in current}
        self._ends = {number: span.stop for number, span in spans.items()}
        for number in spans.keys() - self._ledgers.keys():
            ledger = self._ledgers[number] = Ledger(CAPACITY // reader.layout.partitions, journal=True)
            for record in reader.read(Topic.LEDGER, number, spans[number]):
                ledger.restore(_decode_key(record.key), record.value and _decode_value(record.value))

    def forget(self) -> None:
        """Drop what is in memory, which may be ahead of what was stored."""
        self._ledgers = {}

    def deliver(self, batches: Iterable[Decided]) -> None:
        """Settle all the decisions since the last commit. The caller flushes the last writes."""
        self._claims, waiting, posts = {}, [], 0
        # Small batches share their round trips to the broker; large ones must not pile up.
        for batch in batches:
            waiting.append(batch)
            if (posts := posts + len(batch[1].posts)) >= self._posts_a_round:
                self._settle(waiting)
                waiting, posts = [], 0
        if waiting:
            self._settle(waiting)

    def store_claims(self) -> None:
        for (number, fact), value in self._claims.items():
            self._store(number, fact, value)
        self._producer.flush()

    def _settle(self, batches: Sequence[Decided]) -> None:
        settled = [(number, self._ledgers[number].settle(decisions), headers) for number, decisions, headers in batches]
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

    def _store(self, number: int, fact: Fact, value: tuple[str, ...] | None) -> None:
        self._producer.send(
            Topic.LEDGER, None if value is None else _encode(value), key=_encode(fact), partition=number
        )
        self._ends[number] = self._ends.get(number, 0) + 1


def _claims(settled: Iterable[tuple[int, Settled]]) -> _Claims:
    """For each post about to be sent a match: its author, and every article that it has or is about to have.

    One that follows its account's closing is claimed with no author, or a replay of the closing would delete it.
    """
    authors: dict[tuple[int, str], str] = {}
    articles: dict[tuple[int, str], dict[str, None]] = {}
    closed: set[tuple[int, str | None]] = set()
    for number, (decisions, records, _) in settled:
        reasons = decisions.reasons
        for place in np.flatnonzero((reasons == Reason.MATCHED) | (reasons == Reason.DELETED)).tolist():
            post = decisions.posts[place]
            if post.deletes_account:
                closed.add((number, post.author))
            elif place in decisions.matches:
                authors[number, post.id] = "" if (number, post.author) in closed else post.author or ""
        for record in records:
            articles.setdefault((number, record.post_id), {})[record.article_id] = None
    return {
        (number, ("matched", post_id)): (author, *articles.get((number, post_id), ()))
        for (number, post_id), author in authors.items()
    }


def _spell(record: Match | Retraction) -> bytes:
    value = _encode(record)
    if len(value) > MAX_VALUE_BYTES and isinstance(record, Match):
        return _encode(msgspec.structs.replace(record, text=record.text and record.text[:_LONGEST_TEXT]))
    return value
