"""The ledgers' facts in Kafka. Offers have a topic of their own, since every replica of `score` needs them all."""

import contextlib
from collections.abc import Callable, Collection, Iterable

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.errors import NewsechoError
from newsecho.stages.facts import Fact, Facts, Value, check_fact, from_version_1
from newsecho.stages.threads import Offers
from newsecho_services.drivers.kafka.batch_codec import INTERNAL_HEADERS, is_version_1
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

_FETCH_WAIT_MS = 500
_encode = msgspec.json.Encoder().encode
_decode_fact = msgspec.json.Decoder(Fact).decode
_decode_value = msgspec.json.Decoder(Value).decode


def write_facts(facts: Facts, number: int, producer: Producer) -> None:
    """Send what has changed in a partition's ledger. A fact too large for a record is not kept."""
    for fact, value in facts.take_journal():
        topic, stored = Topic.OFFERS if fact[0] == "offer" else Topic.LEDGER, _encode(value)
        fits = value is not None and len(stored) <= MAX_VALUE_BYTES
        producer.send(topic, stored if fits else None, key=_encode(fact), partition=number, headers=INTERNAL_HEADERS)


def read_facts(facts: Facts, number: int, reader: Reader) -> None:
    """Give a new ledger what its partition has stored."""
    for topic in (Topic.OFFERS, Topic.LEDGER):
        _restore(reader.read(topic, number), facts.restore)


class OfferFeed:
    """Keeps `offers` in step with the partitions that other replicas own. If there are none, it costs nothing."""

    def __init__(self, cluster: Cluster, numbers: Collection[int]) -> None:
        """Reads all that is there now: an outdated offer would take a match away, only to give it back."""
        self.offers = Offers()
        self._reader: Reader | None = None
        with contextlib.ExitStack() as connection:
            if numbers:
                self._reader = reader = connection.enter_context(reading(cluster, _FETCH_WAIT_MS))
                ends = reader.ends(Topic.OFFERS)
                reader.attach(Topic.OFFERS, numbers, from_start=True)
                while not reader.has_read(ends):
                    if not self.poll(wait=True):
                        # Asking raises if the silence is an outage.
                        ends = reader.ends(Topic.OFFERS)
            self.close = connection.pop_all().close

    def poll(self, *, wait: bool = False) -> int:
        """Take in the offers that have come, and say how many."""
        records = self._reader.fetch(wait=wait) if self._reader else []
        _restore(records, lambda fact, value: self.offers.restore(fact[1], value))
        return len(records)

    def positions(self) -> dict[int, int]:
        """How far each of the others' partitions has been read."""
        return self._reader.positions() if self._reader else {}


def _restore(records: Iterable[ConsumerRecord], restore: Callable[[Fact, Value | None], None]) -> None:
    for record in records:
        try:
            fact, value = _decode_fact(record.key), record.value and _decode_value(record.value)
            value = from_version_1(fact[0], value) if is_version_1(record) else value
            restore(fact, value and check_fact(fact[0], value))
        except (ValueError, TypeError) as error:
            place = f"{record.topic}/{record.partition}@{record.offset}"
            raise NewsechoError(f"{place} is no fact of the ledger: {error}. Only `score` writes there.") from None
