"""A member of a consumer group."""

import contextlib

from newsecho_services.infra.kafka.consumer import GroupConsumer, GroupTimeouts
from newsecho_services.infra.kafka.topics import Topic, ensure_topics
from tests.services.deployment import wait_for


def test_a_member_that_is_paused_still_finishes_joining(cluster):
    """The client starts a join again if it ends between two polls, which for a paused member is nearly always."""
    ensure_topics(cluster)
    with contextlib.closing(GroupConsumer(cluster, "paused", Topic.POSTS, GroupTimeouts(), None)) as consumer:
        wait_for(lambda: consumer.poll(0, paused=True), "the assignment", seconds=60)
        assert consumer.committed == {0: 0, 1: 0}
