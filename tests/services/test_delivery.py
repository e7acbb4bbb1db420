"""Crashes and stalls at exact steps, and deletions across them."""

import subprocess
import sys
import threading

import pytest
from prometheus_client import REGISTRY

from newsecho.core.records import Article, Post
from newsecho.stages.tokenize import Tokenize
from newsecho_services.infra.kafka.cluster import OutageError
from newsecho_services.infra.kafka.raw_writer import partitions_of
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import wait_for
from tests.services.in_process import IMPATIENT, POST_STAGES, intercept, job_for, work_off, working
from tests.services.stream import make_news, pairs, post_about

NEWS = make_news(8)

STALLED_THEN_KILLED = """
import os, signal, time
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.cli.main import main
from newsecho_services.drivers.kafka.post_job import PostJob

process, stalls = PostJob.process, [4]
def slow(job, consumer):
    time.sleep(stalls.pop() if stalls else 0)
    process(job, consumer)
PostJob.process = slow
GroupConsumer.release = lambda consumer: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


class CrashError(BaseException):
    pass


@pytest.fixture
def indexed(deployment, default_setup):
    deployment.send(NEWS)
    work_off(deployment, default_setup, "index")
    return deployment


def held(deployment):
    """What subscribers hold. It is the same for those that read uncommitted records, as most clients do by default."""
    committed = pairs(deployment.values(Topic.MATCHES))
    assert pairs(deployment.values(Topic.MATCHES, uncommitted=True)) == committed
    return committed


def test_a_worker_stalled_past_its_poll_interval_then_killed_before_its_commit_loses_nothing(indexed, default_setup):
    indexed.send(posts=[post_about(article, f"p{number}") for number, article in enumerate(NEWS)])
    options = ["--session-timeout", "2s", "--poll-interval", "2s"]
    command = [sys.executable, "-c", STALLED_THEN_KILLED, "serve", *POST_STAGES, *options]
    died = subprocess.run(command, env=indexed.environment, capture_output=True, text=True, timeout=180)
    assert died.returncode == -9
    assert "lost its place in the group" in died.stderr
    before = [match["id"] for match in indexed.values(Topic.MATCHES)]
    assert before

    work_off(indexed, default_setup, *POST_STAGES)
    after = [match["id"] for match in indexed.values(Topic.MATCHES)]
    assert all(after.count(match_id) >= 2 for match_id in before)
    assert len(set(after)) == len(NEWS)
    assert held(indexed) == {(f"p{number}", article.id) for number, article in enumerate(NEWS)}


def test_a_delete_retracts_after_a_restart_and_a_replay_does_not_revive(indexed, default_setup):
    posts = [post_about(NEWS[0], f"p{number}", author="ana" if number < 8 else "bo") for number in range(10)]
    for events, expected in [
        (posts, {post.id for post in posts}),
        ([Post.account_deletion("ana"), Post("p8", deleted=True), Post("late", deleted=True)], {"p9"}),
        ([*posts, post_about(NEWS[0], "late"), post_about(NEWS[0], "new", author="ana")], {"p9"}),
    ]:
        indexed.send(posts=events)
        work_off(indexed, default_setup, *POST_STAGES)
        assert held(indexed) == {(post_id, NEWS[0].id) for post_id in expected}


# An edit writes the retraction, the match, the change and two facts, and then commits.
@pytest.mark.parametrize("writes", [1, 2, 4])
def test_a_crash_at_any_write_leaves_no_match_that_cannot_be_retracted(indexed, default_setup, monkeypatch, writes):
    indexed.send(posts=[post_about(NEWS[0], "p")])
    job, sent = job_for(indexed, default_setup, *POST_STAGES), []

    def crash(topic):
        if len(sent) == writes:
            job.publisher.producer.flush()
            raise CrashError
        sent.append(topic)

    with working(job) as outcome:
        indexed.drain("tokenize")
        intercept(monkeypatch, job, crash)
        indexed.send(posts=[post_about(NEWS[1], "p")])
        assert isinstance(outcome.exception(120), CrashError)

    # The edit now finds another answer than the one that may have gone out.
    indexed.send([Article(NEWS[1].id, deleted=True)])
    work_off(indexed, default_setup, "index")
    work_off(indexed, default_setup, *POST_STAGES)
    assert len(indexed.values(Topic.MATCHES, uncommitted=True)) > len(indexed.values(Topic.MATCHES)) > 0
    assert held(indexed) == set()


def test_a_transaction_that_an_outage_left_open_hides_no_later_record(indexed, default_setup, monkeypatch):
    job, outages = job_for(indexed, default_setup, *POST_STAGES), [OutageError("Kafka has gone")]

    def fail_once(topic):
        if topic == Topic.LEDGER and outages:
            job.publisher.producer.flush()
            raise outages.pop()

    intercept(monkeypatch, job, fail_once)
    with working(job):
        indexed.send(posts=[post_about(NEWS[0], "p")])
        indexed.drain("tokenize")
    assert not outages
    # Kafka itself would end it only after a minute.
    wait_for(lambda: pairs(indexed.values(Topic.MATCHES)) == {("p", NEWS[0].id)}, "the match", seconds=15)


@pytest.mark.parametrize(
    ("stages", "late_topic", "writes"),
    [(POST_STAGES, Topic.MATCHES, 0), (POST_STAGES, Topic.MATCHES, 1), (POST_STAGES[:1], Topic.TOKENS, 0)],
    ids=["score, before its first write", "score, between writes", "tokenize"],
)
def test_a_stalled_workers_late_write_does_not_stand_even_if_it_then_dies(
    indexed, default_setup, monkeypatch, stages, late_topic, writes
):
    indexed.send(posts=[post_about(NEWS[0], "edited"), post_about(NEWS[0], "deleted")])
    sleeper, stalled, wake, sent = job_for(indexed, default_setup, *stages), threading.Event(), threading.Event(), []

    def stall(topic):
        sent.append(topic)
        if sent.count(late_topic) == writes + 1 and not stalled.is_set():
            (sleeper.publisher or sleeper).producer.flush()
            stalled.set()
            wake.wait(120)

    intercept(monkeypatch, sleeper, stall)
    with working(sleeper, IMPATIENT, stop := threading.Event()) as outcome:
        assert stalled.wait(120)
        indexed.send(posts=[post_about(NEWS[1], "edited"), Post("deleted", deleted=True)])
        work_off(indexed, default_setup, *stages)
        stop.set()
        wake.set()
        outcome.result(120)
    if late_topic == Topic.TOKENS:
        work_off(indexed, default_setup, *POST_STAGES[1:])
    assert held(indexed) == {("edited", NEWS[1].id)}


def on_partition(number):
    return next(name for name in "abcdefgh" if partitions_of(Post(name), 2) == (number,))


def test_a_worker_that_stalls_before_writing_leaves_its_successors_ledger_alone(indexed, default_setup, monkeypatch):
    edited, slow, stalled, wake = on_partition(0), on_partition(1), threading.Event(), threading.Event()
    tokenize = Tokenize.run

    def stall_once(self, posts):
        if posts[0].id == slow and not stalled.is_set():
            stalled.set()
            wake.wait(120)
        return tokenize(self, posts)

    monkeypatch.setattr(Tokenize, "run", stall_once)
    with working(job_for(indexed, default_setup, *POST_STAGES), IMPATIENT):
        indexed.send(posts=[post_about(NEWS[0], edited)])
        indexed.drain("tokenize")
        indexed.send(posts=[Post(slow, "slow")])
        assert stalled.wait(120)
        indexed.send(posts=[post_about(NEWS[1], edited)])
        work_off(indexed, default_setup, *POST_STAGES)
        wake.set()
        indexed.send(posts=[Post(edited, deleted=True)])
        indexed.drain("tokenize")
    assert held(indexed) == set()


def test_messages_that_expire_are_counted_whether_the_stage_is_slow_or_away(indexed, default_setup, monkeypatch):
    def overrun():
        return REGISTRY.get_sample_value("newsecho_overrun_messages_total", {"stage": "tokenize"})

    post = Post(on_partition(0), "text")
    job, waiting, free = job_for(indexed, default_setup, "tokenize"), threading.Event(), threading.Event()
    intercept(monkeypatch, job, lambda _: (waiting.set(), free.wait(120)))
    with working(job):
        indexed.send(posts=[post])
        assert waiting.wait(120)
        before = overrun()
        # The client has asked for one more already.
        for _ in range(5):
            indexed.send(posts=[Post(post.id, "long " * 150_000)])
        indexed.expire(Topic.POSTS)
        free.set()
        indexed.send(posts=[post])
        indexed.drain("tokenize")
    assert overrun() - before in (4, 5)

    before = overrun()
    indexed.send(posts=[post])
    indexed.expire(Topic.POSTS)
    work_off(indexed, default_setup, "tokenize")
    assert overrun() - before == 1
