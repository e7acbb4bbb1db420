"""Records that can never be processed, set aside with their cause and origin."""

import msgspec
import prometheus_client
from kafka.consumer.fetcher import ConsumerRecord

from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.topics import Topic

_MOST_VALUE_BYTES = 600_000
_MOST_TEXT = 1000

_COUNT = prometheus_client.Counter("newsecho_dead_letters", "Records sent to the dead-letter topic.", ["stage"])


class DeadLetter(msgspec.Struct, frozen=True):
    """A record of the `dead-letters` topic."""

    stage: str
    cause: str
    topic: str
    partition: int
    offset: int
    # Both are Base64 in JSON.
    key: bytes | None
    value: bytes | None
    truncated: bool


class DeadLetters:
    """Writes, counts and logs one stage's dead letters."""

    def __init__(self, producer: Producer, stage: str) -> None:
        self._producer, self._stage = producer, stage
        self._count = _COUNT.labels(stage)

    def send(self, record: ConsumerRecord, cause: str) -> None:
        """Set the record aside. It is written once the producer is flushed."""
        letter = DeadLetter(
            self._stage,
            printable(cause[:_MOST_TEXT].encode(errors="replace").decode()),
            record.topic,
            record.partition,
            record.offset,
            record.key and record.key[:_MOST_TEXT],
            record.value and record.value[:_MOST_VALUE_BYTES],
            truncated=len(record.value or b"") > _MOST_VALUE_BYTES,
        )
        self._producer.send(Topic.DEAD_LETTERS, msgspec.json.encode(letter))
        self._count.inc()
        log.warning("%s: dead letter from %s/%d@%d: %s", self._stage, *record[:2], record.offset, letter.cause)
