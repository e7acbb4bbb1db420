"""A member of a consumer group."""

import contextlib
import threading
import time

from newsecho import Post
from newsecho_services.infra.kafka import worker
from newsecho_services.infra.kafka.consumer import GroupConsumer, GroupTimeouts
from newsecho_services.infra.kafka.topics import Topic, ensure_topics
from tests.services.deployment import wait_for


def test_a_member_that_is_paused_still_finishes_joining(cluster):
    """The client starts a join again if it ends between two polls, which for a paused member is nearly always."""
    ensure_topics(cluster)
    with contextlib.closing(GroupConsumer(cluster, "paused", Topic.POSTS, GroupTimeouts(), None)) as consumer:
        wait_for(lambda: consumer.poll(0, paused=True), "the assignment", seconds=60)
        assert consumer.committed == {0: 0, 1: 0}


def test_a_worker_whose_join_hangs_joins_anew(deployment, monkeypatch):
    class Idle(worker.Job):
        stage, topic, connections = "idle", Topic.POSTS, 0

        def start_over(self):
            self.connections += 1

        def not_ready_reason(self, consumer):
            if consumer and consumer.has_joined:
                stop.set()

        assign = process = lambda self, consumer: None

    def hanging(consumer, seconds, *, paused):
        return poll(consumer, seconds, paused=paused) if job.connections > 1 else time.sleep(0.05)

    deployment.send([], [Post("p", "text")])
    job, stop, poll = Idle(deployment.cluster), threading.Event(), GroupConsumer.poll
    monkeypatch.setattr(GroupConsumer, "poll", hanging)
    monkeypatch.setattr(worker, "_SECONDS_TO_JOIN", -17)
    giving_up = threading.Timer(60, stop.set)
    giving_up.start()
    worker.Worker(job, GroupTimeouts()).run(stop)
    giving_up.cancel()
    assert job.connections > 1
