"""The end of `score`, crashed at every write, on topics held in memory."""

import contextlib
import itertools
import json
import random
from collections import defaultdict
from datetime import timedelta
from types import SimpleNamespace

import pytest

from newsecho.core.records import Post
from newsecho.stages.matcher import Matcher
from newsecho_services.drivers.kafka.publisher import MatchPublisher
from newsecho_services.infra.kafka.topics import Topic
from tests.services.stream import START, make_news, pairs

NEWS = make_news(3, dated=False)


class CrashError(Exception):
    pass


class Topics:
    """Stands in for a producer and a reader."""

    layout = SimpleNamespace(partitions=1)

    def __init__(self):
        self.records, self.writes_left, self.flushed = defaultdict(list), -1, 0

    def send(self, topic, value, *, key=None, **_):
        self.writes_left -= 1
        if self.writes_left == -1:
            raise CrashError
        self.records[topic].append(SimpleNamespace(key=key, value=value))

    def flush(self):
        self.flushed = len(self.records[Topic.LEDGER])

    def span(self, topic, number):
        return range(len(self.records[topic]))

    def read(self, topic, number, span):
        return self.records[topic]

    def settle(self, *batches):
        """As a newly started `score` does. Returns what a subscriber then holds."""
        outlet = MatchPublisher(self, 4096)
        outlet.assign([0], self)
        outlet.deliver((0, batch, {}) for batch in batches)
        self.flush()
        return pairs(json.loads(record.value) for record in self.records[Topic.MATCHES])


@pytest.fixture(scope="module")
def decide(default_setup):
    matcher = Matcher(default_setup)
    matcher.add_news(NEWS)
    return matcher.decide


def random_events(seed):
    """Posts, edits and deletions by two accounts, which close and post again."""
    chance, posts = random.Random(seed), []
    for minute in range(16):
        kind, author, now = chance.random(), chance.choice(["ana", "bo"]), START + timedelta(minutes=minute)
        text = chance.choice([*(article.title for article in NEWS), "nothing much"])
        if kind < 0.5 or not posts:
            posts.append(Post(f"p{minute}", text, now, author=author))
            yield posts[-1]
        elif kind < 0.7:
            old = chance.choice(posts)
            yield Post(old.id, text, old.created_at, author=old.author)
        elif kind < 0.8:
            yield Post(chance.choice(posts).id, deleted=True)
        else:
            yield Post("", created_at=now, author=author, deleted=True)


def test_a_replay_keeps_what_an_account_posted_after_it_reopened(decide):
    later = Post("later", NEWS[0].title, START + timedelta(hours=1), author="ana")
    batch, topics = decide([Post("", created_at=START, author="ana", deleted=True), later]), Topics()
    assert topics.settle(batch) == topics.settle(batch) == {("later", NEWS[0].id)}


@pytest.mark.parametrize("loses_unflushed", [False, True])
def test_a_crash_at_any_write_and_a_replay_change_nothing(decide, loses_unflushed):
    for seed in range(50):
        events = list(random_events(seed))
        committed, replayed = decide(events[:6]), [decide(events[6:11]), decide(events[11:])]
        deletions = decide([Post.account_deletion("ana"), Post.account_deletion("bo")])
        expected = Topics().settle(committed, *replayed)
        for writes in itertools.count():
            topics = Topics()
            topics.settle(committed)
            topics.writes_left = writes
            with contextlib.suppress(CrashError):
                topics.settle(*replayed)
            finished, topics.writes_left = topics.writes_left >= 0, -1
            if loses_unflushed:
                del topics.records[Topic.LEDGER][topics.flushed :]
            assert topics.settle(*replayed) == expected, (seed, writes)
            assert topics.settle(deletions) == set(), (seed, writes)
            if finished:
                break
