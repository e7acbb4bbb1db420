"""What a message on a raw topic says, and when it arrived."""

from datetime import UTC, datetime, timedelta

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.formats.reading import Record, parse_message
from newsecho.records import Article, Post, epoch_seconds
from newsecho_services.broker.raw_writer import PACKED_HEADER

# Ids, authors and links are copied into keys and matches, which must fit a Kafka record.
_LONGEST_NAME = 10_000
_TOLERATED_SKEW = timedelta(hours=2).total_seconds()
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


def dated(posts: list[Post], message: ConsumerRecord) -> list[Post]:
    """A post with no time, or one far in the future, takes its arrival time. Articles get theirs in the indexer."""
    latest, arrived = message.timestamp / 1000 + _TOLERATED_SKEW, arrival(message)
    return [
        post
        if post.deleted or (post.created_at is not None and epoch_seconds(post.created_at) <= latest)
        else msgspec.structs.replace(post, created_at=arrived)
        for post in posts
    ]
