"""Replies whose parents are on another partition, which another replica may own."""

import contextlib
import itertools
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.records import Post
from newsecho_services.drivers.kafka.lookback_job import LookbackJob
from newsecho_services.infra.kafka.raw_writer import partitions_of
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import wait_for
from tests.services.in_process import POST_STAGES, await_watermark, intercept, job_for, work_off, working
from tests.services.stream import assert_same_matches, make_news, matched_in_process, pairs, standing

NEWS = make_news(4, dated=False)


def ids_on(partition, name):
    ids = (f"{name}-{number}" for number in itertools.count())
    return (one for one in ids if partitions_of(Post(one), 2) == (partition,))


def thread(name, article, length=6):
    """A link, and under it a chain in which every step crosses to the other partition."""
    ids = [next(ids_on(level % 2, f"{name}{level}")) for level in range(length)]
    replies = [Post(own, "so true", author=own, reply_to=parent) for parent, own in itertools.pairwise(ids)]
    return [Post(ids[0], f"see {article.url}", author=name), *replies]


def test_threads_across_replicas_and_rebalances_end_as_in_one_process(deployment, default_setup):
    early, late, doomed, closed, edited, waiting = (thread(name, NEWS[name == "w"]) for name in "eldcxw")
    sent = []

    def replica(*stages):
        return working(job_for(deployment, default_setup, *stages))

    def send(news, *posts):
        """The watermark says when all is done, so nothing else is waited for."""
        deployment.send(posts=posts)
        sent.extend(posts)
        await_watermark(deployment, 180)
        assert_same_matches(deployment.values(Topic.MATCHES), matched_in_process(default_setup, news, sent))

    deployment.send(NEWS[:1])
    lookback = LookbackJob(deployment.cluster, default_setup.settings.window, timedelta(hours=2), 1000)
    with (
        replica("index"),
        replica("tokenize", "embed", "prefilter"),
        working(lookback),
        contextlib.ExitStack() as first,
    ):
        first.enter_context(replica("score"))
        send(NEWS[:1], *early[1:], late[0], *doomed, *closed, *edited, *waiting)
        with replica("score"):
            wait_for(lambda: deployment.members("score") == 2, "the second replica")
            send(NEWS[:1], early[0], *late[1:], Post(doomed[1].id, deleted=True), Post.account_deletion("c"))
            assert {post.id for post in early[:5] + late[:5]} <= {
                post for post, _ in pairs(deployment.values(Topic.MATCHES))
            }
            deployment.send(NEWS[1:2])
            send(NEWS[:2])
            first.close()
            send(NEWS[:2], replace(edited[0], text=f"see {NEWS[1].url}"), Post(early[0].id, deleted=True))


def test_replies_that_were_due_when_score_died_follow_their_parent(deployment, default_setup, monkeypatch):
    # Few replies fit in a transaction.
    monkeypatch.setattr("newsecho_services.drivers.kafka.post_job._POSTS_A_BATCH", 8)
    parent = Post(next(ids_on(0, "parent")), f"see {NEWS[0].url}")
    replies = [Post(f"reply-{number}", quote_of=parent.id) for number in range(40)]
    deployment.send(NEWS, [*replies, parent])
    work_off(deployment, default_setup, "index")
    job, matches = job_for(deployment, default_setup, *POST_STAGES), itertools.count()

    def die(topic):
        if topic == Topic.MATCHES and next(matches) == 30:
            job.publisher.producer.flush()
            raise SystemError

    intercept(monkeypatch, job, die)
    with working(job) as outcome, pytest.raises(SystemError):
        outcome.result(120)
    assert 0 < len(deployment.values(Topic.MATCHES)) < len(deployment.values(Topic.MATCHES, uncommitted=True)) < 41

    with working(job_for(deployment, default_setup, *POST_STAGES)):
        wait_for(lambda: len(standing(deployment.values(Topic.MATCHES))) == 41, "the rest")
        deployment.send(posts=[Post(parent.id, deleted=True)])
        await_watermark(deployment, 180)
    assert not standing(deployment.values(Topic.MATCHES, uncommitted=True))
