"""Crashes and stalls at exact steps, and deletions across them."""

import subprocess
import sys
import threading

import pytest
from prometheus_client import REGISTRY

from newsecho.core.records import Article, Post
from newsecho.stages.tokenize import Tokenize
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
GroupConsumer.commit = lambda consumer: os.kill(os.getpid(), signal.SIGKILL)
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
    return pairs(deployment.values(Topic.MATCHES))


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


# An edit writes: the claim, the retraction, the match, the decision, and the settled fact.
@pytest.mark.parametrize("writes", [1, 2, 3, 4])
def test_a_crash_at_any_write_leaves_no_match_that_cannot_be_retracted(indexed, default_setup, writes):
    indexed.send(posts=[post_about(NEWS[0], "p")])
    job, sent = job_for(indexed, default_setup, *POST_STAGES), []

    def crash(topic):
        if len(sent) == 3 + writes:
            job.producer.flush()
            raise CrashError
        sent.append(topic)

    intercept(job.producer, crash)
    with working(job) as outcome:
        indexed.drain("tokenize")
        indexed.send(posts=[post_about(NEWS[1], "p")])
        assert isinstance(outcome.exception(120), CrashError)

    # The edit now finds another answer than the one that may have gone out.
    indexed.send([Article(NEWS[1].id, deleted=True)], [Post("p", deleted=True)])
    work_off(indexed, default_setup, "index")
    work_off(indexed, default_setup, *POST_STAGES)
    assert indexed.values(Topic.MATCHES)
    assert held(indexed) == set()


@pytest.mark.parametrize(
    ("stages", "late_topic"), [(POST_STAGES, Topic.MATCHES), (POST_STAGES[:1], Topic.TOKENS)], ids=["score", "tokenize"]
)
def test_a_write_after_its_successors_is_put_right_even_on_sigterm(indexed, default_setup, stages, late_topic):
    indexed.send(posts=[post_about(NEWS[0], "edited"), post_about(NEWS[0], "deleted")])
    sleeper, stalled, wake = job_for(indexed, default_setup, *stages), threading.Event(), threading.Event()
    intercept(sleeper.producer, lambda topic: topic == late_topic and (stalled.set(), wake.wait(120)))

    with working(sleeper, IMPATIENT, stop := threading.Event()) as outcome:
        assert stalled.wait(120)
        with working(job_for(indexed, default_setup, *stages), IMPATIENT):
            indexed.send(posts=[post_about(NEWS[1], "edited"), Post("deleted", deleted=True)])
            indexed.drain("tokenize")
            stop.set()
            wake.set()
            outcome.result(120)
            indexed.drain("tokenize")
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
        wait_for(lambda: any(not record.value for record in indexed.records(Topic.POSTS)), "a request to rewind")
        indexed.send(posts=[Post(edited, deleted=True)])
        indexed.drain("tokenize")
    assert held(indexed) == set()


def test_messages_that_expire_are_counted_whether_the_stage_is_slow_or_away(indexed, default_setup):
    def overrun():
        return REGISTRY.get_sample_value("newsecho_overrun_messages_total", {"stage": "tokenize"})

    post = Post(on_partition(0), "text")
    job, waiting, free = job_for(indexed, default_setup, "tokenize"), threading.Event(), threading.Event()
    intercept(job.producer, lambda _: (waiting.set(), free.wait(120)))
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
