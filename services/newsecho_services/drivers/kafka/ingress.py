"""What a message on a raw topic says, and when it arrived."""

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime
from operator import attrgetter

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.records import Article, Post, name_fault
from newsecho.formats.entries import PartlyReadError
from newsecho.formats.reading import Record, parse_message
from newsecho_services.infra.kafka.raw_writer import PACKED_HEADER

_DECODERS = {kind: msgspec.json.Decoder(kind) for kind in (Post, Article)}
_TIME_OF = {Post: attrgetter("created_at"), Article: attrgetter("published")}

Reject = Callable[[ConsumerRecord, str], None]


def is_packed(message: ConsumerRecord) -> bool:
    """Whether the message holds many records, as `RawWriter` sends them."""
    return bool(message.headers) and message.value is not None and PACKED_HEADER in dict(message.headers)


def arrival(message: ConsumerRecord) -> datetime:
    """The broker's stamp, which is the same however often the message is read."""
    return datetime.fromtimestamp(message.timestamp / 1000, UTC)


def read(message: ConsumerRecord, kind: type[Record], reject: Reject = lambda *_: None) -> list[Record]:
    """The message's sound records. Whatever else it holds goes to `reject`, with the cause."""
    sound = []
    for record in _unpack(message, kind, reject) if is_packed(message) else _parse(message, kind, reject):
        if fault := name_fault(record):
            reject(holding(message, record), fault)
        else:
            sound.append(record)
    return sound


def holding(message: ConsumerRecord, record: Post | Article) -> ConsumerRecord:
    """The message as it would be with only that record in it, for a dead letter."""
    return message._replace(value=msgspec.json.encode(record))


def _unpack(message: ConsumerRecord, kind: type[Record], reject: Reject) -> list[Record]:
    """Lines as we write them are decoded in one call. Any others are read one by one, as a user's are."""
    with contextlib.suppress(ValueError, RecursionError):
        records: list[Record] = _DECODERS[kind].decode_lines(message.value)  # type: ignore[assignment]
        if {time.tzinfo for time in map(_TIME_OF[kind], records) if time} <= {UTC}:
            return records
    lines = filter(bytes.strip, message.value.splitlines())
    return [record for line in lines for record in _parse(message._replace(value=line), kind, reject)]


def _parse(message: ConsumerRecord, kind: type[Record], reject: Reject) -> list[Record]:
    try:
        if message.value is not None:
            return parse_message(message.value, kind)
        if not message.key:
            raise ValueError("a record with no value deletes the id in its key, but this one has no key")
        return [kind(message.key.decode(), deleted=True)]
    except ValueError as error:
        reject(message, str(error))
        return error.records if isinstance(error, PartlyReadError) else []
