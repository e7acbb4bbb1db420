"""Messages of any size: one that is too large for a Kafka record travels as several."""

import os
from collections.abc import Iterable, Iterator, Mapping

from kafka.consumer.fetcher import ConsumerRecord

from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.topics import Topic

# The message's id, this part's number and the count of parts.
_PART_HEADER = "newsecho-part"
_MOST_UNFINISHED = 4


def send_in_parts(producer: Producer, topic: Topic, partition: int, value: bytes, headers: Mapping[str, bytes]) -> None:
    """Send a value of any size. `Assembler` joins it again."""
    starts = range(0, len(value), MAX_VALUE_BYTES)
    message = os.urandom(8).hex()
    for number, start in enumerate(starts):
        part = {_PART_HEADER: f"{message} {number} {len(starts)}".encode()} if len(starts) > 1 else {}
        producer.send(topic, value[start : start + MAX_VALUE_BYTES], partition=partition, headers={**headers, **part})


class Assembler:
    """Joins the parts on one partition. A writer that dies leaves a message unfinished; its successor sends it anew."""

    def __init__(self) -> None:
        self._unfinished: dict[bytes, list[ConsumerRecord]] = {}
        # If the last record was part of an unfinished message, its first offset: a restart must read from there.
        self.unfinished_from: int | None = None

    def join(self, records: Iterable[ConsumerRecord]) -> Iterator[ConsumerRecord]:
        """The whole messages that these records complete."""
        for record in records:
            self.unfinished_from = None
            part = record.headers and dict(record.headers).get(_PART_HEADER)
            if not part or part.count(b" ") != 2:
                yield record
            elif joined := self._add(record, *part.split(b" ")):
                yield joined

    def _add(self, record: ConsumerRecord, message: bytes, number: bytes, count: bytes) -> ConsumerRecord | None:
        parts = self._unfinished.pop(message, [])
        if number != b"%d" % len(parts):
            return None
        parts.append(record)
        if count == b"%d" % len(parts):
            return parts[0]._replace(value=b"".join(part.value or b"" for part in parts))
        self._unfinished[message] = parts
        self.unfinished_from = parts[0].offset
        if len(self._unfinished) > _MOST_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        return None
