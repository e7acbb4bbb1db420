"""Posts and news into the raw topics."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from kafka.partitioner import murmur2

from newsecho.core.records import Article, Post
from newsecho_services.infra.kafka.producer import MAX_VALUE_BYTES, Producer
from newsecho_services.infra.kafka.topics import Topic

# Marks a record as JSON Lines of plain records, each already on its own partition.
PACKED_HEADER = "newsecho-packed"

_RECORDS_A_PACK = {Topic.POSTS: 1000, Topic.NEWS: 64}
_encode_lines = msgspec.json.Encoder().encode_lines


def partitions_of(post: Post, partitions: int) -> Sequence[int]:
    """Where Kafka's default partitioner puts the post's id. An account's posts may be on any partition."""
    if post.deletes_account:
        return range(partitions)
    return ((murmur2(post.id.encode()) & 0x7FFFFFFF) % partitions,)


class RawWriter:
    """Packs many records into each message, since a message costs as much as matching a post does.

    They are delivered once the producer is flushed. Each method returns the records too large to send.
    """

    def __init__(self, producer: Producer, partitions: int) -> None:
        self._producer = producer
        self._partitions = partitions

    def posts(self, posts: Iterable[Post]) -> list[Post | Article]:
        """Send each post to its own partition, and each closing to all."""
        routed: defaultdict[int, list[Post]] = defaultdict(list)
        for post in posts:
            for partition in partitions_of(post, self._partitions):
                routed[partition].append(post)
        return [left for partition, some in routed.items() for left in self._send(Topic.POSTS, partition, some)]

    def news(self, articles: Sequence[Article]) -> list[Post | Article]:
        """Send the articles, in order."""
        return self._send(Topic.NEWS, 0, articles)

    def _send(self, topic: Topic, partition: int, records: Sequence[Post | Article]) -> list[Post | Article]:
        if not records:
            return []
        if len(records) <= _RECORDS_A_PACK[topic] and len(value := _encode_lines(records)) <= MAX_VALUE_BYTES:
            self._producer.send(topic, value, partition=partition, headers={PACKED_HEADER: b"1"})
            return []
        if len(records) > 1:
            half = len(records) // 2
            return self._send(topic, partition, records[:half]) + self._send(topic, partition, records[half:])
        # Matching reads only the opening of a text this long.
        if text := records[0].text:
            return self._send(topic, partition, [msgspec.structs.replace(records[0], text=text[: len(text) // 2])])
        return list(records)
