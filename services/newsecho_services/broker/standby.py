"""A consumer group in which one member works and the others stand by."""

from typing import Any

from kafka.coordinator.assignors.abstract import ConsumerProtocolAssignment
from kafka.coordinator.assignors.range import RangePartitionAssignor


class OneOwner(RangePartitionAssignor):  # type: ignore[misc]
    """Gives every partition to one member: the one that has them, so that a newcomer does not take over."""

    name = "newsecho-one-owner"

    def __init__(self) -> None:
        self._is_owner = False

    def metadata(self, topics: Any) -> Any:
        subscription = super().metadata(topics)
        subscription.user_data = b"owner" if self._is_owner else b""
        return subscription

    def assign(self, cluster: Any, members: Any) -> Any:
        owner = max(members, key=lambda member: (bool(member.metadata.user_data), member.member_id))
        nothing = {member.member_id: ConsumerProtocolAssignment(self.version, [], b"") for member in members}
        return nothing | super().assign(cluster, [owner])

    def on_assignment(self, assignment: Any, generation: int) -> None:
        self._is_owner = bool(assignment.partitions())
