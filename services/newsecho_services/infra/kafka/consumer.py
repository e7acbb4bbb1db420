"""A member of a consumer group: the partitions it owns, the records it holds, and what it has committed."""

import time
from dataclasses import dataclass, field
from typing import Any

import prometheus_client
from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import ConsumerRecord
from kafka.coordinator.assignors.abstract import ConsumerProtocolAssignment
from kafka.coordinator.assignors.range import RangePartitionAssignor

from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.clients import TIMEOUT_MS, open_consumer
from newsecho_services.infra.kafka.cluster import Cluster, LapsedError
from newsecho_services.infra.kafka.parts import Assembler
from newsecho_services.infra.kafka.topics import Topic

_OVERRUN = prometheus_client.Counter(
    "newsecho_overrun_messages", "Messages that Kafka's retention deleted before they were read.", ["stage"]
)
# Long enough for every other member to learn of a rebalance from its next heartbeat.
_SECONDS_FOR_A_JOIN, _JOIN_POLL_MS = 3.0, 250
_LAPSES = (
    errors.CommitFailedError,
    errors.RebalanceInProgressError,
    errors.IllegalGenerationError,
    errors.UnknownMemberIdError,
)


@dataclass(frozen=True)
class GroupTimeouts:
    """How many seconds the group waits for a member that has gone silent, and for one that has stopped polling."""

    session: float = 20
    poll: float = 300


@dataclass
class _Cursor:
    committed: int
    held: list[ConsumerRecord] = field(default_factory=list)
    assembler: Assembler = field(default_factory=Assembler)


class GroupConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    """Holds what it has polled until `release`, so that nothing counts as done before its output is written."""

    def __init__(
        self, cluster: Cluster, stage: str, topic: Topic, timeouts: GroupTimeouts, assignor: type | None
    ) -> None:
        self._stage, self._topic = stage, cluster.name(topic)
        self._overrun = _OVERRUN.labels(stage)
        # The group cannot drop a member for a whole session after it was last seen. This leaves a wide margin.
        self._lease = min(timeouts.session, timeouts.poll) / 4
        self._confirmed = 0.0
        self._cursors: dict[int, _Cursor] = {}
        # What is committed beside each partition's offset, for its next owner or for another stage to read.
        self.notes: dict[int, str] = {}
        # Whether the group has yet to be told of some progress or note.
        self.has_unsent = False
        self._reassigned = self._revoked = False
        self._consumer = open_consumer(
            cluster,
            group_id=cluster.group(stage),
            session_timeout_ms=int(timeouts.session * 1000),
            heartbeat_interval_ms=int(min(timeouts.session * 200, 1000)),
            max_poll_interval_ms=int(timeouts.poll * 1000),
            # The client would skip expired messages in silence.
            auto_offset_reset="none",
            # Requests queue behind a waiting fetch.
            fetch_max_wait_ms=200,
            **{"partition_assignment_strategy": [assignor]} if assignor else {},
        )
        self._consumer.subscribe([self._topic], listener=self)

    @property
    def held(self) -> dict[int, list[ConsumerRecord]]:
        """The records polled and not yet released, for each partition owned."""
        return {number: cursor.held for number, cursor in self._cursors.items()}

    @property
    def committed(self) -> dict[int, int]:
        """The offset of each partition owned that is committed, or released to be."""
        return {number: cursor.committed for number, cursor in self._cursors.items()}

    @property
    def has_joined(self) -> bool:
        """Whether the group has accepted a commit from this member, and is not rebalancing."""
        return bool(self._confirmed) and not self._revoked

    def poll(self, seconds: float, *, paused: bool) -> bool:
        """Fetch more, or only stay in the group. True if reading starts afresh, so that state may be stale."""
        (self._consumer.pause if paused else self._consumer.resume)(*self._consumer.assignment())
        try:
            polled, deadline = self._consumer.poll(int(seconds * 1000)), time.monotonic() + _SECONDS_FOR_A_JOIN
            # The client drops a join that ends between two polls and starts another, and with it a rebalance.
            while self._revoked and time.monotonic() < deadline:
                self._consumer.poll(_JOIN_POLL_MS)
        except errors.NoOffsetForPartitionError:
            # A partition that the group has never read.
            polled, self._reassigned = {}, True
        except errors.OffsetOutOfRangeError as error:
            polled = {}
            if not self._reassigned:
                self._skip_to_oldest(error.args[0])
        if self._reassigned:
            self._resume_from_commits()
            return True
        if self._revoked:
            self._cursors = {}
            return False
        for partition, records in polled.items():
            cursor = self._cursors[partition.partition]
            cursor.held += cursor.assembler.join(records)
        return False

    def positions(self) -> dict[int, int]:
        """Where a restart should resume, once what is held has been dealt with."""
        positions = {}
        for number, cursor in self._cursors.items():
            position = cursor.assembler.unfinished_from
            if position is None:
                position = self._consumer.position(self._partition(number), 0)
            positions[number] = cursor.committed if position is None else position
        return positions

    def lag(self) -> int:
        """Messages that the broker was last known to have beyond what is committed."""
        ends = ((self._consumer.highwater(self._partition(number)), at) for number, at in self.committed.items())
        return sum(max((end or 0) - at, 0) for end, at in ends)

    def seek(self, number: int, offset: int) -> None:
        """Drop what is held of a partition, and read it from that offset."""
        self._cursors[number] = _Cursor(self._cursors[number].committed)
        self._consumer.seek(self._partition(number), offset)

    def confirm(self) -> None:
        """Call before writing. Only an owner may commit, so committing no progress proves ownership."""
        if time.monotonic() - self._confirmed >= self._lease:
            self._commit(self.committed)

    def note(self, number: int, text: str) -> None:
        """Have the next commit of the partition carry this text."""
        self.has_unsent |= self.notes[number] != text
        self.notes[number] = text

    def release(self) -> None:
        """Count all that is held as done. The next commit of any kind tells the group."""
        positions = self.positions()
        self.has_unsent |= positions != self.committed
        for number, cursor in self._cursors.items():
            cursor.committed, cursor.held = positions[number], []

    def commit(self) -> None:
        """Commit what has been released, and any new notes. Raises `LapsedError` if there may be another owner."""
        if self.has_unsent:
            self._commit(self.committed)

    def close(self) -> None:
        """Leave the group, committing nothing."""
        self._consumer.close(autocommit=False, timeout_ms=2000)

    # The client calls these two on its own thread, where nothing may block.
    def on_partitions_revoked(self, revoked: object) -> None:
        """Called by the Kafka client as a rebalance begins."""
        self._revoked = True

    def on_partitions_assigned(self, assigned: object) -> None:
        """Called by the Kafka client as a rebalance ends."""
        self._reassigned, self._revoked = True, False

    def _partition(self, number: int) -> TopicPartition:
        return TopicPartition(self._topic, number)

    def _commit(self, offsets: dict[int, int]) -> None:
        asked = time.monotonic()
        try:
            marks = {
                self._partition(number): OffsetAndMetadata(at, self.notes[number], -1) for number, at in offsets.items()
            }
            self._consumer.commit(marks, TIMEOUT_MS)
        except _LAPSES as error:
            raise LapsedError from error
        self._confirmed, self.has_unsent = asked, False

    def _resume_from_commits(self) -> None:
        self._reassigned, self._cursors = False, {}
        owned = sorted(self._consumer.assignment())
        for partition, oldest in (self._consumer.beginning_offsets(owned, TIMEOUT_MS) if owned else {}).items():
            commit = self._consumer.committed(partition, metadata=True, timeout_ms=TIMEOUT_MS)
            committed, self.notes[partition.partition] = (
                (commit.offset, commit.metadata or "") if commit else (None, "")
            )
            start = oldest if committed is None else max(committed, oldest)
            self._count_expired(0 if committed is None else start - committed)
            self._cursors[partition.partition] = _Cursor(start)
            self._consumer.seek(partition, start)
        self._commit(self.committed)

    def _skip_to_oldest(self, missing: dict[TopicPartition, int]) -> None:
        for partition, oldest in self._consumer.beginning_offsets(list(missing), TIMEOUT_MS).items():
            self._count_expired(oldest - missing[partition])
            self._consumer.seek(partition, oldest)

    def _count_expired(self, count: int) -> None:
        if count > 0:
            log.warning("%s: %d messages expired from Kafka unread.", self._stage, count)
            self._overrun.inc(count)


class SingleOwnerAssignor(RangePartitionAssignor):  # type: ignore[misc]
    """Gives every partition to one member: the one that has them, so that a newcomer does not take over."""

    name = "newsecho-one-owner"

    def __init__(self) -> None:
        self._is_owner = False

    def metadata(self, topics: Any) -> Any:
        """This member's subscription, which says whether it is the owner."""
        subscription = super().metadata(topics)
        subscription.user_data = b"owner" if self._is_owner else b""
        return subscription

    def assign(self, cluster: Any, members: Any) -> Any:
        """All partitions for the owner, or with none for the member whose id sorts last."""
        owner = max(members, key=lambda member: (bool(member.metadata.user_data), member.member_id))
        nothing = {member.member_id: ConsumerProtocolAssignment(self.version, [], b"") for member in members}
        return nothing | super().assign(cluster, [owner])

    def on_assignment(self, assignment: Any, generation: int) -> None:
        """Note whether this member is now the owner."""
        self._is_owner = bool(assignment.partitions())
