"""How far the monitor may check its rules: the time of the posts up to which every partition has been counted."""

import contextlib
import math
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetAndMetadata

from newsecho_services.drivers.kafka.post_job import ROUTES
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.clients import connect
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

# By partition.
_Offsets = dict[int, int]

# A writer may still be part-way through its partitions, and a look-back sends its nominees in waves.
_MOST_ROUNDS = 3
_SECONDS_BETWEEN_ROUNDS = 0.25
# A stage that makes no progress for this long is taken to have been removed, with its input left unread.
_STAGE_TIMEOUT, _LOOKBACK_TIMEOUT = 600.0, 30.0


class Counted(NamedTuple):
    """How far the monitor has counted. Times are seconds since 1970."""

    # Of `decisions`.
    offsets: _Offsets
    # The latest time of anything, which may be an undated post's arrival, and the latest date of a post's own.
    newest: float = -math.inf
    dated: float = -math.inf


class Watermark:
    """Follows a barrier through the topics.

    It notes where the raw topics end, waits until each stage in turn has committed all that it then had to read, and
    at last until the monitor has counted all of `decisions`. A partition that is merely quiet holds nothing up.
    """

    def __init__(self, cluster: Cluster, reader: Reader, admin: KafkaAdminClient) -> None:
        self._cluster, self._reader, self._admin = cluster, reader, admin
        self._counted = Counted({})
        self.start_over()
        # By stage: its progress when it was given up on. It is waited for again once that changes.
        self._abandoned: dict[str, _Offsets] = {}

    def start_over(self) -> None:
        """Drop the barrier under way, since the counts have gone back to an earlier state."""
        self._barriers = self._run()

    def advance(self, counted: Counted) -> float | None:
        """Move on as far as is possible now.

        Returns a time at the moment when every post up to it has been counted, and otherwise None.
        """
        self._counted = counted
        return next(self._barriers)

    def _run(self) -> Iterator[float | None]:
        while True:
            raw, first = self._raw_ends(), self._counted
            for _ in range(_MOST_ROUNDS):
                counted, started = self._counted, time.monotonic()
                yield from self._round(news_end=raw[0][0])
                while time.monotonic() < started + _SECONDS_BETWEEN_ROUNDS:
                    yield None
                if raw == (raw := self._raw_ends()):
                    # Nothing is under way, so all that has been counted is complete.
                    yield self._counted.newest
                    break
            else:
                # While dates move on they lead, since an undated post in a replay of the past counts as today's.
                yield counted.dated if self._counted.dated > first.dated else counted.newest

    def _round(self, news_end: int) -> Iterator[None]:
        for stage, route in ROUTES.items():
            ends = self._reader.ends(route.reads)
            # Kafka forgets the offsets of a group that has been fused into another, and its input by then is empty.
            if any(ends.values()) and not self._offsets(stage):
                ends = {number: end for number, end in ends.items() if self._reader.start(route.reads, number) < end}
            yield from self._await(stage, ends, partial(self._offsets, stage), _STAGE_TIMEOUT)
        # A deployment need not have a look-back.
        if self._offsets("lookback"):
            ends, read = self._reader.ends(Topic.DECISIONS), partial(self._offsets, "lookback")
            if (yield from self._await("lookback", ends, read, _LOOKBACK_TIMEOUT)):
                done = dict.fromkeys(range(self._reader.layout.partitions), news_end)
                yield from self._await("lookback's nominees", done, self._news_looked_back_on, _LOOKBACK_TIMEOUT)
        ends = self._reader.ends(Topic.DECISIONS)
        while _behind(self._counted.offsets, ends):
            yield None

    def _await(
        self, name: str, goal: _Offsets, progress: Callable[[], _Offsets], timeout: float
    ) -> Generator[None, None, bool]:
        """False if it gave up."""
        last, since = None, 0.0
        while any(goal.values()) and (behind := _behind(progress(), goal)):
            if behind != last:
                last, since = behind, time.monotonic()
            if time.monotonic() > since + timeout:
                log.warning("monitor: no progress from %s on partitions %s; rules no longer wait.", name, list(behind))
                self._abandoned[name] = behind
            if self._abandoned.get(name) == behind:
                return False
            yield None
        return True

    def _offsets(self, stage: str) -> _Offsets:
        return {number: commit.offset for number, commit in self._commits(stage).items()}

    def _news_looked_back_on(self) -> _Offsets:
        return {number: int(commit.metadata or 0) for number, commit in self._commits("lookback").items()}

    def _commits(self, stage: str) -> dict[int, OffsetAndMetadata]:
        group = self._cluster.group(stage)
        return {key.partition: commit for key, commit in self._admin.list_group_offsets(group)[group].items()}

    def _raw_ends(self) -> tuple[_Offsets, _Offsets]:
        return self._reader.ends(Topic.NEWS), self._reader.ends(Topic.POSTS)


@contextlib.contextmanager
def open_watermark(cluster: Cluster) -> Iterator[Watermark]:
    """With connections of its own. It reads uncommitted ends, since the committed ones lag behind a commit."""
    with reading(cluster, uncommitted=True) as reader, contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        yield Watermark(cluster, reader, admin)


def _behind(reached: _Offsets, goal: _Offsets) -> _Offsets:
    """Where those partitions stand that are short of the goal."""
    return {number: reached.get(number, 0) for number, end in goal.items() if reached.get(number, 0) < end}
