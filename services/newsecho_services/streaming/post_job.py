"""`serve tokenize embed prefilter score`: any run of neighbouring stages, from one topic to the next."""

import contextlib
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from kafka import TopicPartition

from newsecho.errors import NewsechoError
from newsecho.matching.batches import Decisions, EmbeddedPosts, ShortlistedPosts, TokenizedPosts
from newsecho.matching.settings import Settings
from newsecho.matching.setup import Setup
from newsecho.matching.tokenize import Tokenize
from newsecho.records import stable_id
from newsecho_services.broker.clients import TIMEOUT_MS, open_consumer
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.dead_letters import DeadLetters
from newsecho_services.broker.inbox import Inbox
from newsecho_services.broker.parts import send_in_parts
from newsecho_services.broker.raw_writer import RawWriter
from newsecho_services.broker.topics import Layout, Topic
from newsecho_services.broker.worker import Job
from newsecho_services.refresh.metrics import report_live_version
from newsecho_services.streaming import metrics
from newsecho_services.streaming.batch_codec import (
    ARRIVED_HEADER,
    NEWS_HEADER,
    SETUP_HEADER,
    describe_setup,
    encode_batch,
)
from newsecho_services.streaming.intake import BatchIntake, Parcel, RawIntake
from newsecho_services.streaming.outlet import Outlet
from newsecho_services.streaming.window_replica import WindowReplica
from newsecho_services.streaming.window_store import WindowStore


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

    def __init__(
        self, cluster: Cluster, stages: Sequence[str], settings: Settings, load: Callable[[], Setup], store: WindowStore
    ) -> None:
        super().__init__(cluster)
        self.stage, self._last = stages[0], stages[-1]
        self.topic = STAGES[self.stage].reads
        self.pace = _RAW_PACE if self.topic == Topic.POSTS else 0
        # A batch's candidates grow with `top`.
        self._batch_size = _POSTS_A_BATCH // settings.top
        self._dead_letters = DeadLetters(self.producer, self.stage)
        self._outlet = Outlet(cluster, self.producer) if self._last == "score" else None
        self._replica: WindowReplica | None = None
        self._steps = [(self._make(stage, load, store), metrics.StageMeter(stage)) for stage in stages]
        self._setup = {} if self._last == "tokenize" else describe_setup(load())
        if self._setup:
            metrics.SETUP.labels(stable_id(*self._setup.values())).set(1)
        # What `embed` writes depends on the model alone.
        shared = {"model": self._setup["model"]} if self._last == "embed" else self._setup
        self._setup_header = msgspec.json.encode(shared)
        self._news_end: int | None = None

    def _make(self, stage: str, load: Callable[[], Setup], store: WindowStore) -> Callable[[Any], Any]:
        if stage == "tokenize":
            return Tokenize()
        if stage == "prefilter":
            replica = self._replica = WindowReplica(store, load())
            # The replica makes a new one when it starts over.
            return lambda batch: replica.prefilter(batch)
        if stage == "score":
            return load().score()
        if (bridges := load().bridges) and bridges.refreshed:
            report_live_version(bridges.refreshed)
        return load().embed()

    @contextlib.contextmanager
    def open(self, layout: Layout) -> Iterator[None]:
        self._layout, self._news_end = layout, None
        kind, writer = STAGES[self.stage].batch, RawWriter(self.producer, layout.partitions)
        self._intake = (
            RawIntake(writer, layout.partitions, self._batch_size, self._dead_letters)
            if kind is None
            else BatchIntake(kind, self._setup, self._dead_letters)
        )
        if self._outlet:
            self._outlet.forget()
        # A connection of its own, since on the inbox's a question would queue behind the waiting fetch.
        with contextlib.closing(open_consumer(self.cluster, fetch_max_wait_ms=10)) as self._reader:
            yield

    def assign(self, inbox: Inbox) -> None:
        if self._outlet:
            self._outlet.assign(inbox.committed, self._layout.partitions, self._reader)

    def obstacle(self, inbox: Inbox | None) -> str | None:
        """Posts wait for all the news that reached Kafka before they were fetched."""
        if self._replica is None:
            return None
        if self._news_end is None:
            news = TopicPartition(self.cluster.name(Topic.NEWS), 0)
            self._news_end = self._reader.end_offsets([news], TIMEOUT_MS)[news]
        obstacle = self._replica.catch_up(self._layout.news_id, self._news_end)
        if obstacle is None:
            self._news_end = None
        return obstacle

    def process(self, inbox: Inbox) -> None:
        decided: list[tuple[int, Decisions, dict[str, bytes]]] = []
        arrivals = []
        for number, messages in inbox.held.items():
            for parcel in self._intake(messages):
                arrivals.append(parcel.arrived_ms)
                headers = {SETUP_HEADER: self._setup_header, ARRIVED_HEADER: b"%d" % parcel.arrived_ms}
                if self._replica:
                    headers[NEWS_HEADER] = b"%d" % self._replica.covered
                elif self.stage == "score" and parcel.origins:
                    headers[NEWS_HEADER] = dict(parcel.origins[0].headers).get(NEWS_HEADER, b"0")
                for result in self._run(parcel):
                    inbox.confirm()
                    if self._outlet:
                        decided.append((number, result, headers))
                    else:
                        send_in_parts(self.producer, STAGES[self._last].writes, number, encode_batch(result), headers)
                # Small batches share their round trips to the broker; large ones must not pile up.
                if self._outlet and sum(len(one.posts) for _, one, _ in decided) >= self._batch_size:
                    self._outlet.deliver(decided)
                    decided = []
        if self._outlet and decided:
            self._outlet.deliver(decided)
        self.producer.flush()
        for arrived in arrivals:
            self._steps[-1][1].delivered(arrived)

    def amend(self) -> None:
        if self._outlet:
            self._outlet.store_claims()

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
        """Raw posts are halved until the culprit is alone. A later stage's batch cannot be, so all its posts go."""
        batch, origins, arrived = parcel
        if isinstance(batch, list) and len(batch) > 1:
            halves = slice(len(batch) // 2), slice(len(batch) // 2, None)
            return [result for half in halves for result in self._run(Parcel(batch[half], origins[half], arrived))]
        # The error's own words could quote the post.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"a stage failed with {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        for post, origin in zip(batch if isinstance(batch, list) else batch.posts, origins, strict=True):
            self._dead_letters(origin._replace(value=msgspec.json.encode(post)), cause)
        return []
