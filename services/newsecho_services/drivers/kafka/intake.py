"""A post stage's messages as batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from kafka.consumer.fetcher import ConsumerRecord
from msgspec.structs import replace

from newsecho.batches.kinds import ShortlistedPosts, TokenizedPosts
from newsecho.core.records import Post
from newsecho.stages.pipeline import Batch
from newsecho_services.drivers.arrival import dated
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import ARRIVED_HEADER, check_setup, decode_batch, is_version_1
from newsecho_services.infra.kafka.dead_letters import DeadLetters
from newsecho_services.infra.kafka.raw_writer import RawWriter, partitions_of

# Format 1 asked for records to be read again with this header, on an empty record.
_REWIND_HEADER = "newsecho-rewind"


class InputBatch(NamedTuple):
    """A batch, with where it came from."""

    batch: Batch
    posts: list[Post]
    # The message that each post came in.
    origins: Sequence[ConsumerRecord]
    # When the first post reached the raw topic, in milliseconds since 1970.
    arrived: int


class RawIntake:
    """Gathers raw posts into batches. One on the wrong partition is sent on to its own, where its ledger is."""

    def __init__(self, writer: RawWriter, partitions: int, size: int, dead_letters: DeadLetters) -> None:
        self._writer, self._partitions, self._size = writer, partitions, size
        self._reject = dead_letters.send

    def batches(self, messages: list[ConsumerRecord]) -> Iterator[InputBatch]:
        """The posts of one partition's messages, in order."""
        posts: list[Post] = []
        origins: list[ConsumerRecord] = []
        strays: list[Post] = []
        came_in: dict[str, ConsumerRecord] = {}
        for message in filter(_has_content, messages):
            is_routed = ingress.is_packed(message) and message.partition < self._partitions
            for post in dated(ingress.read(message, Post, self._reject), ingress.arrival(message)):
                if is_routed or partitions_of(post, self._partitions) == (message.partition,):
                    posts.append(post)
                    origins.append(message)
                else:
                    # A closing now comes after the posts that the account may have made since, and must say so.
                    strays.append(replace(post, arrived_at=ingress.arrival(message)) if post.deletes_account else post)
                    came_in[post.id] = message
        for left in self._writer.posts(strays):
            self._reject(ingress.holding(came_in[left.id], left), "too large to pass on to its partition")
        for start in range(0, len(posts), self._size):
            batch, sources = posts[start : start + self._size], origins[start : start + self._size]
            yield InputBatch(batch, batch, sources, sources[0].timestamp)


class BatchIntake:
    """Each message is one batch from the stage before."""

    def __init__(
        self, kind: type[TokenizedPosts | ShortlistedPosts], setup: dict[str, str], dead_letters: DeadLetters
    ) -> None:
        self._kind, self._setup, self._reject = kind, setup, dead_letters.send

    def batches(self, messages: list[ConsumerRecord]) -> Iterator[InputBatch]:
        """The batches of one partition's messages, in order."""
        for message in filter(_has_content, messages):
            try:
                if not is_version_1(message):
                    check_setup(message, self._setup)
                batch = cast(Batch, decode_batch(message, self._kind))
                arrived = int(dict(message.headers).get(ARRIVED_HEADER) or message.timestamp)
            except ValueError as error:
                self._reject(message, str(error))
            else:
                posts = batch if isinstance(batch, list) else batch.posts
                yield InputBatch(batch, posts, [message] * len(posts), arrived)


def _has_content(message: ConsumerRecord) -> bool:
    return bool(message.value) or _REWIND_HEADER not in dict(message.headers)
