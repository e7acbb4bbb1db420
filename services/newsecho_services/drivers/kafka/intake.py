"""A post stage's messages as batches."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.records import Post
from newsecho.core.settings import Settings
from newsecho.stages.slicing import guess_word_counts, slices
from newsecho_services.drivers.arrival import dated
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import ARRIVED_HEADER, check_setup, decode_batch
from newsecho_services.infra.kafka.dead_letters import DeadLetters
from newsecho_services.infra.kafka.raw_writer import RawWriter, partitions_of


class Parcel(NamedTuple):
    # A list of posts, or one of the library's batches.
    batch: Any
    # The message that each post came in.
    origins: Sequence[ConsumerRecord]
    arrived_ms: int


class RawIntake:
    """Gathers raw posts into batches. One on the wrong partition is sent on to its own, where its ledger is."""

    def __init__(
        self, writer: RawWriter, partitions: int, size: int, settings: Settings, dead_letters: DeadLetters
    ) -> None:
        self._writer, self._partitions, self._size, self._settings = writer, partitions, size, settings
        self._dead_letters = dead_letters

    def __call__(self, messages: list[ConsumerRecord]) -> Iterator[Parcel]:
        posts: list[Post] = []
        origins: list[ConsumerRecord] = []
        strays: list[Post] = []
        came_in: dict[str, ConsumerRecord] = {}
        for message in messages:
            is_routed = ingress.is_packed(message)
            for post in dated(ingress.read(message, Post, self._dead_letters), ingress.arrival(message)):
                if is_routed or partitions_of(post, self._partitions) == (message.partition,):
                    posts.append(post)
                    origins.append(message)
                else:
                    strays.append(post)
                    came_in[post.id] = message
        for left in self._writer.posts(strays):
            self._dead_letters(ingress.holding(came_in[left.id], left), "too large to pass on to its partition")
        for start in range(0, len(posts), self._size):
            batch, sources = posts[start : start + self._size], origins[start : start + self._size]
            for some in slices(guess_word_counts(batch), self._settings):
                yield Parcel(batch[some], sources[some], sources[some.start].timestamp)


class BatchIntake:
    """Each message is one batch from the stage before."""

    def __init__(self, kind: type[Any], setup: dict[str, str], dead_letters: DeadLetters) -> None:
        self._kind, self._setup, self._dead_letters = kind, setup, dead_letters

    def __call__(self, messages: list[ConsumerRecord]) -> Iterator[Parcel]:
        for message in messages:
            try:
                check_setup(message, self._setup)
                batch = decode_batch(message, self._kind)
                arrived = int(dict(message.headers).get(ARRIVED_HEADER) or message.timestamp)
            except ValueError as error:
                self._dead_letters(message, str(error))
            else:
                yield Parcel(batch, [message] * len(batch.posts), arrived)
