import dataclasses
import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from redis import Redis

from newsecho.batches.kinds import Reason
from newsecho.core.records import Article, Post
from newsecho.core.settings import Settings
from newsecho.window.indexer import Indexer
from newsecho_services.drivers.kafka.batch_codec import decode_changes
from newsecho_services.drivers.kafka.window_replica import WindowReplica
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.redis.window_store import START, Head, StoreError, WindowStore
from newsecho_services.infra.redis.window_writer import WindowWriter
from tests.services.deployment import wait_for
from tests.services.in_process import POST_STAGES, job_for, work_off, working
from tests.services.stream import make_news, pairs, post_about


@pytest.fixture
def store(deployment):
    return WindowStore(deployment.redis_url, deployment.cluster)


def new_writer(store, keep=None, **options):
    store.reset(head := Head("epoch", "news", keep))
    return WindowWriter(store, head, **options)


def test_the_log_stays_bounded_and_replicas_of_any_pace_hold_the_live_articles(store, default_setup):
    chance, indexer, news, live = random.Random(3), Indexer(), make_news(40), {}
    writer = new_writer(store, removals_kept=3)
    replicas = {every: WindowReplica(store, default_setup) for every in (1, 4, 30)}
    for offset in range(1, 91):
        changes = [
            msgspec.structs.replace(article, title=f"edit {offset}", deleted=chance.random() < 0.5)
            for article in chance.choices(news, k=4)
        ]
        live = {id_: one for id_, one in (live | {one.id: one for one in changes}).items() if not one.deleted}
        if offset % 20 == 0:
            writer = WindowWriter(store, store.read().head, removals_kept=3)
            (indexer := Indexer()).restore(writer.existing())
        writer.append(indexer.index(changes), offset)
        assert store.read().head.length <= len(live) + 3 + len(changes)

        for replica in (replica for every, replica in replicas.items() if offset % every == 0):
            wait_for(lambda replica=replica, offset=offset: replica.catch_up("news", offset) is None)
            window = replica.window
            assert len(window) == len(live)
            assert all(window[window.slot_of(id_)].article.title == one.title for id_, one in live.items())


def test_a_writer_that_has_been_overtaken_writes_nothing(store):
    first = new_writer(store)
    second = WindowWriter(store, first.head)
    first.append(Indexer().index([Article("a", "one")]), 1)
    with pytest.raises(StoreError):
        second.append(Indexer().index([Article("b", "two")]), 1)
    assert [entry.id for _, entry in store.read(START).entries] == ["a"]


def test_a_replica_refuses_a_window_shorter_than_its_own(store, default_setup):
    new_writer(store, keep=72 * 3600.0)
    weekly = dataclasses.replace(default_setup, settings=Settings(window=timedelta(days=7)))
    assert "same --window" in WindowReplica(store, weekly).catch_up("news", 0)


def test_a_rebuild_gives_the_same_entries_with_the_same_arrival_times(deployment, store, redis, default_setup):
    def entries():
        return [entry for _, entry in store.read(START).entries]

    before = datetime.now(UTC) - timedelta(seconds=1)
    for article in make_news(12, dated=False):
        deployment.send([article])
    with working(job_for(deployment, default_setup, "index")):
        deployment.drain("index")
        first = entries()
        assert len(first) == 12
        assert all(before <= entry.article.published <= datetime.now(UTC) for entry in first)
        Redis(port=redis.port).flushall()
        wait_for(lambda: len(entries()) == 12, "the rebuild")
        assert entries() == first

        # As when Redis evicts one key of the two.
        client = Redis(port=redis.port)
        client.delete(*client.keys(f"{deployment.cluster.prefix}*:log"))
        wait_for(lambda: entries() == first, "the second rebuild")


def test_posts_are_decided_when_redis_is_emptied_after_all_the_news_has_expired(deployment, redis, default_setup):
    deployment.send(make_news(2))
    work_off(deployment, default_setup, "index")
    deployment.expire(Topic.NEWS)
    Redis(port=redis.port).flushall()
    deployment.send(posts=[Post("p", "a quiet weekend")])
    with (
        working(job_for(deployment, default_setup, "index")),
        working(job_for(deployment, default_setup, *POST_STAGES)),
    ):
        deployment.drain("tokenize")
    assert len(deployment.records(Topic.DECISIONS)) == 1


def test_a_backlog_meets_the_articles_of_its_time_and_older_posts_are_counted(deployment, default_setup):
    days = [timedelta(days=ago) for ago in (9, 2.9, 0, 0, 0, 0, 0)]
    now = datetime.now(UTC)
    news = [msgspec.structs.replace(one, published=now - ago) for one, ago in zip(make_news(7), days, strict=True)]
    yesterday = now - timedelta(hours=23)
    posts = [post_about(news[0], "ancient"), Post("backlog", news[1].title, yesterday), Post("now", news[1].title)]
    deployment.send(news, [*posts, Post("future", news[2].title, now + timedelta(days=400))])
    # The posts are read first, and must wait for the news.
    with working(job_for(deployment, default_setup, *POST_STAGES)):
        work_off(deployment, default_setup, "index")
        deployment.drain("tokenize")

    assert pairs(deployment.values(Topic.MATCHES)) == {("backlog", news[1].id), ("future", news[2].id)}
    changes = [change for message in deployment.records(Topic.DECISIONS) for change in decode_changes(message)]
    assert [change.reason for change in changes if change.post.id == "ancient"] == [Reason.TOO_OLD]
