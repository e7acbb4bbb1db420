"""The loop that every consumer runs: poll, work, wait for acknowledgements, and only then commit."""

import abc
import contextlib
import math
import threading
import time
from collections.abc import Iterator

import prometheus_client

from newsecho_services.infra.health import Heartbeat, log
from newsecho_services.infra.kafka.cluster import Cluster, LapsedError, OutageError
from newsecho_services.infra.kafka.consumer import GroupConsumer, GroupTimeouts
from newsecho_services.infra.kafka.dead_letters import DeadLetters
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.reader import reading
from newsecho_services.infra.kafka.topics import Topic

_LAG = prometheus_client.Gauge("newsecho_lag_messages", "Messages behind the end of the input.", ["stage"])
_DELAY = prometheus_client.Gauge("newsecho_lag_seconds", "Age of the oldest message in hand.", ["stage"])
# The client can hang in a join that the group never hears of. A sound join waits for one session's timeout at most,
# unless a member is stalled, and then joining anew loses nothing.
_SECONDS_TO_JOIN = 25


class Job(abc.ABC):
    """What a worker does with a topic. Everything since the last commit may be given to it again."""

    # Names the consumer group.
    stage: str
    topic: Topic
    # The least seconds between two polls. A trickle of records then comes in batches, which cost less.
    pace = 0.0
    # The least seconds between two commits while records keep coming. So much work may be done twice after a rebalance.
    commit_every = 0.0
    # How the group deals out partitions, if not evenly.
    assignor: type | None = None

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.producer = Producer(cluster)
        self.dead_letters = DeadLetters(self.producer, self.stage)

    @contextlib.contextmanager
    def connected(self) -> Iterator[None]:
        """Hold the job's connections for as long as the block runs."""
        with reading(self.cluster) as self.reader, contextlib.closing(self.producer):
            self.start_over()
            yield

    def start_over(self) -> None:  # noqa: B027
        """Called on each connection to Kafka. Drop any state that may be ahead of the last commit."""

    @abc.abstractmethod
    def assign(self, consumer: GroupConsumer) -> None:
        """Take up the state of the consumer's partitions, which others may have changed."""

    @abc.abstractmethod
    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Spend a second at most on getting ready, and say what is still awaited. None: not in the group yet."""

    @abc.abstractmethod
    def process(self, consumer: GroupConsumer) -> None:
        """Deal with all that the consumer holds, calling `consumer.confirm()` before each write."""


class Worker:
    """Runs one job, and reports its health and lag."""

    def __init__(self, job: Job, timeouts: GroupTimeouts) -> None:
        self.heartbeat = Heartbeat(job.stage, max(timeouts.poll, 60))
        self._job, self._timeouts = job, timeouts
        self._next_commit = 0.0
        self._lag, self._delay = _LAG.labels(job.stage), _DELAY.labels(job.stage)

    def run(self, stop: threading.Event) -> None:
        """Work until told to stop. After any trouble with Kafka, start over from the last commit."""
        job = self._job
        while not stop.is_set():
            try:
                with job.connected():
                    self._consume(stop)
            except LapsedError:
                log.warning("%s: lost its place in the group; uncommitted work will be done again.", job.stage)
                self.heartbeat.beat("joining the group")
            except OutageError as error:
                self.heartbeat.beat(str(error))
                stop.wait(1)

    def _consume(self, stop: threading.Event) -> None:
        job = self._job
        # Joining first would take partitions from replicas that are able to work.
        while (reason := job.not_ready_reason(None)) and not stop.is_set():
            self.heartbeat.beat(reason)
        with contextlib.closing(
            GroupConsumer(job.cluster, job.stage, job.topic, self._timeouts, job.assignor)
        ) as consumer:
            joining_since = time.monotonic()
            while not stop.is_set():
                started = time.monotonic()
                wait = job.commit_every if consumer.has_unsent else 0.5
                if consumer.poll(0 if reason else wait, paused=bool(reason)):
                    job.assign(consumer)
                joining_since = math.inf if consumer.has_joined else min(joining_since, started)
                if started - joining_since > self._timeouts.session + _SECONDS_TO_JOIN:
                    raise LapsedError
                reason = job.not_ready_reason(consumer)
                self.heartbeat.beat(reason or (None if consumer.has_joined else "joining the group"))
                self._report_lag(consumer)
                if not reason and (any(consumer.held.values()) or consumer.positions() != consumer.committed):
                    self._work(consumer)
                    time.sleep(max(started + job.pace - time.monotonic(), 0))
                elif consumer.has_joined:
                    consumer.commit()
                    # A poll does not tell a quiet topic from a broker that has gone.
                    consumer.confirm()
            if consumer.has_joined:
                consumer.commit()

    def _work(self, consumer: GroupConsumer) -> None:
        consumer.confirm()
        self._job.process(consumer)
        self._job.producer.flush()
        consumer.release()
        if time.monotonic() >= self._next_commit:
            consumer.commit()
            self._next_commit = time.monotonic() + self._job.commit_every

    def _report_lag(self, consumer: GroupConsumer) -> None:
        self._lag.set(consumer.lag())
        now = time.time()
        self._delay.set(max([0, *(now - records[0].timestamp / 1000 for records in consumer.held.values() if records)]))
