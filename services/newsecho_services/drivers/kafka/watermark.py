"""How far the monitor may check its rules: the time of the posts up to which every partition has been counted."""

import contextlib
import math
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetAndMetadata

from newsecho.stages.inheritance import LEVELS
from newsecho_services.drivers.kafka.post_job import ROUTES
from newsecho_services.drivers.kafka.publisher import Owner, owner_in
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.clients import connect
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.reader import Reader, reading
from newsecho_services.infra.kafka.topics import Topic

# By partition.
_Offsets = dict[int, int]
_Commits = dict[int, OffsetAndMetadata]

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


class _Group:
    """A consumer group's commits, as last fetched."""

    def __init__(self, admin: KafkaAdminClient, name: str) -> None:
        self._admin, self._name = admin, name
        self.commits: _Commits = {}

    def fetch(self) -> _Commits:
        commits = self._admin.list_group_offsets(self._name)[self._name]
        self.commits = {key.partition: commit for key, commit in commits.items()}
        return self.commits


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
        groups = {stage: _Group(self._admin, self._cluster.group(stage)) for stage in (*ROUTES, "lookback")}
        for stage, route in ROUTES.items():
            ends, group = self._reader.ends(route.reads), groups[stage]
            # Kafka forgets the offsets of a group that has been fused into another, and its input by then is empty.
            if any(ends.values()) and not group.fetch():
                ends = {number: end for number, end in ends.items() if self._reader.start(route.reads, number) < end}
            yield from self._await(stage, ends, group, _offsets, _STAGE_TIMEOUT)
        # Once the stages are arranged anew, a group that no longer ends in `score` still has its last notes.
        yield from self._await_replies(max((groups[stage] for stage in ROUTES), key=_scoring_since))
        # A deployment need not have a look-back.
        if (lookback := groups["lookback"]).fetch():
            ends = self._reader.ends(Topic.DECISIONS)
            if (yield from self._await("lookback", ends, lookback, _offsets, _LOOKBACK_TIMEOUT)):
                done = dict.fromkeys(range(self._reader.layout.partitions), news_end)
                yield from self._await("lookback's nominees", done, lookback, _news_looked_back_on, _LOOKBACK_TIMEOUT)
        ends = self._reader.ends(Topic.DECISIONS)
        while _behind(self._counted.offsets, ends):
            yield None

    def _await_replies(self, score: _Group) -> Iterator[None]:
        """Replies follow their parents a level at a time, and each level may make offers to other replicas."""
        ends = None
        for _ in range(LEVELS if any(owner.heard or owner.due for owner in _owners(score.commits)) else 0):
            if ends == (ends := self._reader.ends(Topic.OFFERS)):
                return
            yield from self._await("score's replies", ends, score, partial(_offers_followed, ends), _STAGE_TIMEOUT)

    def _await(
        self, name: str, goal: _Offsets, group: _Group, progress: Callable[[_Commits], _Offsets], timeout: float
    ) -> Generator[None, None, bool]:
        """False if it gave up. It starts from the commits last fetched, which can only understate the progress."""
        last, since = None, 0.0
        while behind := _behind(progress(group.commits), goal):
            if behind != last:
                last, since = behind, time.monotonic()
            if time.monotonic() > since + timeout:
                log.warning("monitor: no progress from %s on partitions %s; rules no longer wait.", name, list(behind))
                self._abandoned[name] = behind
            if self._abandoned.get(name) == behind:
                return False
            yield None
            group.fetch()
        return True

    def _raw_ends(self) -> tuple[_Offsets, _Offsets]:
        return self._reader.ends(Topic.NEWS), self._reader.ends(Topic.POSTS)


@contextlib.contextmanager
def open_watermark(cluster: Cluster) -> Iterator[Watermark]:
    """With connections of its own. It reads uncommitted ends, since the committed ones lag behind a commit."""
    with reading(cluster, uncommitted=True) as reader, contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        yield Watermark(cluster, reader, admin)


def _offsets(commits: _Commits) -> _Offsets:
    return {number: commit.offset for number, commit in commits.items()}


def _news_looked_back_on(commits: _Commits) -> _Offsets:
    return {number: int(commit.metadata or 0) for number, commit in commits.items()}


def _owners(commits: _Commits) -> list[Owner]:
    return [owner_in(commit.metadata) for commit in commits.values()]


def _scoring_since(group: _Group) -> float:
    return max([owner.since for owner in _owners(group.commits)], default=0.0)


def _offers_followed(ends: _Offsets, commits: _Commits) -> _Offsets:
    """While replies are due, their number counts down to 0, so that progress shows."""
    owners = _owners(commits)
    if due := sum(owner.due for owner in owners):
        return dict.fromkeys(ends, -due)
    return {number: min(owner.heard.get(number, end) for owner in owners) for number, end in ends.items()}


def _behind(reached: _Offsets, goal: _Offsets) -> _Offsets:
    """Where those partitions stand that are short of the goal."""
    return {number: reached.get(number, 0) for number, end in goal.items() if reached.get(number, 0) < end}
