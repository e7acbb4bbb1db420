"""`serve tokenize embed prefilter score`: any run of neighbouring stages, from one topic to the next."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

import msgspec

from newsecho.batches.kinds import Decisions, EmbeddedPosts, Failure, ShortlistedPosts, TokenizedPosts
from newsecho.core.records import stable_id
from newsecho.core.settings import Settings
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.pipeline import Batch, Mode, Pipeline, Stage
from newsecho.stages.setup import Setup
from newsecho_services.drivers import metrics
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import (
    ARRIVED_HEADER,
    INTERNAL_HEADERS,
    NEWS_HEADER,
    SETUP_HEADER,
    describe_setup,
    describe_vectors,
    encode_batch,
    is_version_1,
)
from newsecho_services.drivers.kafka.intake import BatchIntake, RawIntake
from newsecho_services.drivers.kafka.publisher import MatchPublisher
from newsecho_services.drivers.kafka.window_replica import WindowReplica
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.parts import send_in_parts
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.topics import Topic, compact_ledger_in_time
from newsecho_services.infra.kafka.worker import Job
from newsecho_services.infra.redis.window_store import WindowStore


class Route(NamedTuple):
    """A stage's place among the topics."""

    reads: Topic
    # None for raw posts.
    batch: type[TokenizedPosts | ShortlistedPosts] | None
    writes: Topic


ROUTES = {
    Stage.TOKENIZE: Route(Topic.POSTS, None, Topic.TOKENS),
    Stage.EMBED: Route(Topic.TOKENS, TokenizedPosts, Topic.EMBEDDED),
    Stage.PREFILTER: Route(Topic.EMBEDDED, EmbeddedPosts, Topic.SHORTLISTS),
    Stage.SCORE: Route(Topic.SHORTLISTS, ShortlistedPosts, Topic.DECISIONS),
}

_POSTS_A_BATCH = 4096
# Each turn of `tokenize` makes a batch for each partition, and a small batch costs nearly what a large one does. That
# cost comes again in every process, so separate stages are quicker with fewer turns.
_FUSED_PACE, _SEPARATE_PACE = 0.02, 0.05


class PostJob(Job):
    """Its group is its first stage's, so a deployment can be fused or split and go on from the same offsets.

    Only `score` needs transactions. What a stalled worker writes late to an earlier topic is a repeat, and the
    ledger ignores a repeat of a post that has since been edited or deleted.
    """

    commit_every = 0.25

    def __init__(
        self,
        cluster: Cluster,
        stages: Sequence[Stage],
        settings: Settings,
        load: Callable[[], Setup],
        store: WindowStore,
        hold: timedelta,
    ) -> None:
        self.stage, self._last, self._route, self._store = stages[0], stages[-1], ROUTES[stages[0]], store
        super().__init__(cluster)
        self.topic = self._route.reads
        if self.topic == Topic.POSTS:
            self.pace = _FUSED_PACE if self._last == Stage.SCORE else _SEPARATE_PACE
        # A batch's candidates grow with `top`.
        self._batch_size = _POSTS_A_BATCH // settings.top
        setup = None if self._last == Stage.TOKENIZE else load()
        self._meter = metrics.StageMeter(stages)
        self._pipeline = Pipeline(setup, mode=Mode.LIVE, meter=self._meter)
        self._replica = WindowReplica(store, setup) if setup and Stage.PREFILTER in stages else None
        self.publisher = None
        if setup and self._last == Stage.SCORE:
            self.publisher = MatchPublisher(cluster, self.stage, self._batch_size, Inheritance.of(setup), hold)
        self._setup = describe_setup(setup) if setup else {}
        passed_on = describe_vectors(setup) if setup and self._last == Stage.EMBED else self._setup
        self._setup_header = msgspec.json.encode(passed_on)
        if setup:
            metrics.SETUP.labels(stable_id(*self._setup.values())).set(1)
            if Stage.EMBED in stages and setup.bridges and setup.bridges.refreshed:
                metrics.report_live_version(setup.bridges.refreshed)
            # A reranker that cannot be loaded must stop the service before it joins its group.
            if self.publisher:
                _ = self._pipeline.score

    @contextlib.contextmanager
    def connected(self) -> Iterator[None]:
        """The publisher's transaction ends with the connection."""
        with super().connected(), contextlib.closing(self.publisher) if self.publisher else contextlib.nullcontext():
            yield

    def start_over(self) -> None:
        """Make the intake for the topics as they now are."""
        if self.publisher:
            compact_ledger_in_time(self.cluster)
        kind, partitions = self._route.batch, self.reader.layout.partitions
        self._intake = (
            RawIntake(RawWriter(self.producer, partitions), partitions, self._batch_size, self.dead_letters)
            if kind is None
            else BatchIntake(kind, self._setup, self.dead_letters)
        )

    def assign(self, consumer: GroupConsumer) -> None:
        """Fence the partitions' last owners and load their ledgers, if this job ends in `score`."""
        if self.publisher:
            self.publisher.assign(consumer, self.reader)

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Posts wait for all the news that reached Kafka before they were fetched. Replies need none."""
        if self.publisher and consumer and consumer.has_joined:
            self.publisher.follow_offers(consumer)
        # The posts of an older batch start again from `tokenize`, for which `score` alone needs a window after all.
        held = chain.from_iterable(consumer.held.values() if consumer else ())
        if self.publisher and not self._replica and any(map(is_version_1, held)):
            self._replica = WindowReplica(self._store, self._pipeline.setup)
        return self._replica.await_news(self.reader) if self._replica else None

    def process(self, consumer: GroupConsumer) -> None:
        """Run the posts in hand through the stages, and write the results."""
        arrivals: list[int] = []
        results = self._results(consumer, arrivals)
        if self.publisher:
            decided = ((number, one, headers) for number, one, headers in results if isinstance(one, Decisions))
            self.publisher.deliver(decided, consumer)
        else:
            for number, result, headers in results:
                send_in_parts(self.producer, ROUTES[self._last].writes, number, encode_batch(result), headers)
        self.producer.flush()
        for arrived in arrivals:
            self._meter.delivered(self._last, arrived / 1000)

    def _results(
        self, consumer: GroupConsumer, arrivals: list[int]
    ) -> Iterator[tuple[int, Batch | Decisions, dict[str, bytes]]]:
        """The last stage's batches, each with its partition and headers."""
        self._pipeline.window = self._replica.window if self._replica else None
        for number, messages in consumer.held.items():
            for batch, posts, origins, arrived in self._intake.batches(messages):
                arrivals.append(arrived)
                headers = {**INTERNAL_HEADERS, SETUP_HEADER: self._setup_header, ARRIVED_HEADER: b"%d" % arrived}
                if isinstance(batch, ShortlistedPosts) and origins:
                    headers[NEWS_HEADER] = dict(origins[0].headers).get(NEWS_HEADER, b"0")
                elif self._replica:
                    headers[NEWS_HEADER] = b"%d" % self._replica.covered
                for result in self._pipeline.run(batch, self._last):
                    if isinstance(result, Failure):
                        self.dead_letters.send(
                            ingress.holding(origins[posts.index(result.post)], result.post), result.cause
                        )
                    else:
                        consumer.confirm()
                        yield number, result, headers
