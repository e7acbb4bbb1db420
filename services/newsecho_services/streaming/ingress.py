"""What a message on a raw topic says, and when it arrived."""

from datetime import UTC, datetime

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.formats.reading import Record, parse_message
from newsecho.records import Article, Post
from newsecho_services.broker.raw_writer import PACKED_HEADER

# Ids, authors and links are copied into keys and matches, which must fit a Kafka record.
_LONGEST_NAME = 10_000
_DECODERS = {kind: msgspec.json.Decoder(kind) for kind in (Post, Article)}


def is_packed(message: ConsumerRecord) -> bool:
    return bool(message.headers) and PACKED_HEADER in dict(message.headers)


def arrival(message: ConsumerRecord) -> datetime:
    """The broker's stamp, which is the same however often the message is read."""
    return datetime.fromtimestamp(message.timestamp / 1000, UTC)


def parse(message: ConsumerRecord, kind: type[Record]) -> list[Record]:
    """Raises ValueError with the cause."""
    if message.value is None:
        if not message.key:
            raise ValueError("a record with no value deletes the id in its key, but this one has no key")
        return [kind(message.key.decode(), deleted=True)]
    if is_packed(message):
        return _DECODERS[kind].decode_lines(message.value)  # type: ignore[return-value]
    return parse_message(message.value, kind)


def flaw(record: Post | Article) -> str | None:
    """Why a record that was read cannot be carried."""
    names = (record.id, record.author) if isinstance(record, Post) else (record.id, record.url, record.source)
    for name in names:
        if name and len(name) > _LONGEST_NAME:
            return f"an id, author, link or source is longer than {_LONGEST_NAME:,} characters"
    return None
