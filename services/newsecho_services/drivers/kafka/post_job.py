"""`serve tokenize embed prefilter score`: any run of neighbouring stages, from one topic to the next."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from newsecho.batches.kinds import EmbeddedPosts, ShortlistedPosts, TokenizedPosts
from newsecho.core.errors import NewsechoError
from newsecho.core.records import stable_id
from newsecho.core.settings import Settings
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho_services.drivers import metrics
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import (
    ARRIVED_HEADER,
    NEWS_HEADER,
    SETUP_HEADER,
    describe_setup,
    describe_vectors,
    encode_batch,
)
from newsecho_services.drivers.kafka.intake import BatchIntake, Parcel, RawIntake
from newsecho_services.drivers.kafka.publisher import MatchPublisher
from newsecho_services.drivers.kafka.splitting import part_of
from newsecho_services.drivers.kafka.window_replica import WindowReplica
from newsecho_services.drivers.metrics import report_live_version
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.parts import send_in_parts
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.kafka.worker import Job
from newsecho_services.infra.redis.window_store import WindowStore


class Stage(NamedTuple):
    reads: Topic
    # None for raw posts.
    batch: type | None
    writes: Topic


STAGES = {
    "tokenize": Stage(Topic.POSTS, None, Topic.TOKENS),
    "embed": Stage(Topic.TOKENS, TokenizedPosts, Topic.EMBEDDED),
    "prefilter": Stage(Topic.EMBEDDED, EmbeddedPosts, Topic.SHORTLISTS),
    "score": Stage(Topic.SHORTLISTS, ShortlistedPosts, Topic.DECISIONS),
}

_POSTS_A_BATCH = 4096
_RAW_PACE = 0.02


class PostJob(Job):
    """Its group is its first stage's, so a deployment can be fused or split and go on from the same offsets."""

    rewinds = True

    def __init__(
        self, cluster: Cluster, stages: Sequence[str], settings: Settings, load: Callable[[], Setup], store: WindowStore
    ) -> None:
        self.stage, self._last, self._load = stages[0], stages[-1], load
        super().__init__(cluster)
        self.topic = STAGES[self.stage].reads
        self.pace = _RAW_PACE if self.topic == Topic.POSTS else 0
        # A batch's candidates grow with `top`.
        self._settings, self._batch_size = settings, _POSTS_A_BATCH // settings.top
        self._publisher = MatchPublisher(self.producer, self._batch_size) if self._last == "score" else None
        self._replica: WindowReplica | None = None
        self._steps = [(self._make(stage, load, store), metrics.StageMeter(stage)) for stage in stages]
        self._setup = {} if self._last == "tokenize" else describe_setup(load())
        if self._setup:
            metrics.SETUP.labels(stable_id(*self._setup.values())).set(1)
        self._setup_header = msgspec.json.encode(describe_vectors(load()) if self._last == "embed" else self._setup)

    def _make(self, stage: str, load: Callable[[], Setup], store: WindowStore) -> Callable[[Any], Any]:
        if stage == "tokenize":
            return Tokenize().run
        if stage == "prefilter":
            replica = self._replica = WindowReplica(store, load())
            # The replica makes a new one when it starts over.
            return lambda batch: replica.prefilter.run(batch)
        if stage == "score":
            return load().score().run
        if (bridges := load().bridges) and bridges.refreshed:
            report_live_version(bridges.refreshed)
        return load().embed().run

    def start_over(self) -> None:
        kind, partitions = STAGES[self.stage].batch, self.reader.layout.partitions
        self._intake = (
            RawIntake(
                RawWriter(self.producer, partitions), partitions, self._batch_size, self._settings, self.dead_letters
            )
            if kind is None
            else BatchIntake(kind, self._setup, self.dead_letters)
        )
        if self._publisher:
            self._publisher.forget()

    def assign(self, consumer: GroupConsumer) -> None:
        if self._publisher:
            self._publisher.assign(consumer.committed, self.reader)

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Posts wait for all the news that reached Kafka before they were fetched."""
        return self._replica.await_news(self.reader) if self._replica else None

    def process(self, consumer: GroupConsumer) -> None:
        arrivals: list[int] = []
        results = self._results(consumer, arrivals)
        if self._publisher:
            self._publisher.deliver(results)
        else:
            for number, result, headers in results:
                send_in_parts(self.producer, STAGES[self._last].writes, number, encode_batch(result), headers)
        self.producer.flush()
        for arrived in arrivals:
            self._steps[-1][1].delivered(arrived)

    def amend(self) -> None:
        if self._publisher:
            self._publisher.store_claims()

    def _results(self, consumer: GroupConsumer, arrivals: list[int]) -> Iterator[tuple[int, Any, dict[str, bytes]]]:
        """The last stage's batches, each with its partition and headers, and safe to write."""
        for number, messages in consumer.held.items():
            for parcel in self._intake(messages):
                arrivals.append(parcel.arrived_ms)
                headers = {SETUP_HEADER: self._setup_header, ARRIVED_HEADER: b"%d" % parcel.arrived_ms}
                if self._replica:
                    headers[NEWS_HEADER] = b"%d" % self._replica.covered
                elif self.stage == "score" and parcel.origins:
                    headers[NEWS_HEADER] = dict(parcel.origins[0].headers).get(NEWS_HEADER, b"0")
                for result in self._run(parcel):
                    consumer.confirm()
                    yield number, result, headers

    def _run(self, parcel: Parcel) -> list[Any]:
        """The stages' result. A post that makes a stage fail must not block its partition."""
        batch = parcel.batch
        try:
            for step, meter in self._steps:
                with meter.working(len(parcel.origins)):
                    batch = step(batch)
        except (NewsechoError, OSError, MemoryError):
            raise
        except Exception as error:
            return self._isolate(parcel, error)
        return [batch]

    def _isolate(self, parcel: Parcel, error: Exception) -> list[Any]:
        """The batch is halved until the culprit is alone."""
        batch, origins, arrived = parcel
        if len(origins) > 1:
            halves = slice(len(origins) // 2), slice(len(origins) // 2, None)
            parcels = (Parcel(part_of(batch, half, self._load), origins[half], arrived) for half in halves)
            return [result for one in parcels for result in self._run(one)]
        # The error's own words could quote the post.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"a stage failed with {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        for post, origin in zip(batch if isinstance(batch, list) else batch.posts, origins, strict=True):
            self.dead_letters(ingress.holding(origin, post), cause)
        return []
