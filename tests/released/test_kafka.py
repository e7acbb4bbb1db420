"""A deployment goes on from what version 0.1.0 left in Kafka and Redis."""

import base64
import contextlib
import gzip
import json
from datetime import timedelta

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from redis import Redis

from newsecho.core.records import Article, Post
from newsecho_services.infra.kafka.topics import Topic
from tests.monitor.made_up import default_setup
from tests.monitor.web.client import page_of
from tests.released.kafka.make import COMET, DAM, FILE, FINISHED, RATES, START, UNDER_WAY
from tests.services.deployment import INPUTS, LATER_INPUTS, wait_for
from tests.services.in_process import POST_STAGES, work_off
from tests.services.stream import pairs


def data(text):
    return None if text is None else base64.b64decode(text)


@pytest.fixture
def released(deployment, cluster):
    contents = json.loads(gzip.decompress(FILE.read_bytes()))
    with contextlib.closing(KafkaAdminClient(bootstrap_servers=cluster.servers)) as admin:
        plans = {
            cluster.name(name): {"num_partitions": topic["partitions"], "configs": {"retention.ms": "-1"}}
            for name, topic in contents["topics"].items()
        }
        admin.create_topics(plans, wait_for_metadata=True)
        [news] = admin.describe_topics([cluster.name(Topic.NEWS)])
    with KafkaProducer(bootstrap_servers=cluster.servers) as producer:
        for name, topic in contents["topics"].items():
            for partition, key, value, headers in topic["records"]:
                listed = [(header, data(text)) for header, text in headers]
                producer.send(cluster.name(name), data(value), data(key), listed, partition)
    for stage, offsets in contents["groups"].items():
        topic = cluster.name((INPUTS | LATER_INPUTS)[stage])
        with contextlib.closing(KafkaConsumer(bootstrap_servers=cluster.servers, group_id=cluster.group(stage))) as one:
            one.commit(
                {TopicPartition(topic, int(number)): OffsetAndMetadata(at, "", -1) for number, at in offsets.items()}
            )
    redis = Redis.from_url(deployment.redis_url)
    for place, entry in contents["log"]:
        redis.xadd(cluster.name("newsecho:window:v1:log"), {"entry": data(entry)}, place)
    # The broker chooses a topic's id.
    head = contents["head"].replace(json.loads(contents["head"])["news_id"], str(news["topic_id"]))
    redis.set(cluster.name("newsecho:window:v1:head"), head)
    return deployment


def test_posts_at_every_stage_the_ledger_the_window_held_posts_counts_and_alerts_all_go_on(released):
    expected = {(f"dam-{number}", "dam") for number in range(12)} | {("reopened", "comet")}
    assert pairs(released.values(Topic.MATCHES)) == expected
    [alert] = released.values(Topic.ALERTS)

    # With no `index` running, the window can only come from the log as it was left.
    for stage in reversed(POST_STAGES):
        work_off(released, default_setup(), stage)
    for stage in POST_STAGES[1:]:
        work_off(released, default_setup(), stage)
    expected |= {(post.id, "comet") for post in UNDER_WAY.values()}
    assert pairs(released.values(Topic.MATCHES)) == expected

    service = released.start("serve", "all")
    again = [post for post in FINISHED if post.id in ("gone", "closed", "")]
    deletions = [Post("dam-0", deleted=True), Post.account_deletion("by-dam-1")]
    released.send([Article("rates", RATES, "", START + timedelta(minutes=30))], again + deletions)
    expected = expected - {("dam-0", "dam"), ("dam-1", "dam")} | {("waiting", "rates")}
    wait_for(lambda: pairs(released.values(Topic.MATCHES)) == expected, "the matches")
    page, counts = page_of(service), {DAM: 10, COMET: 5, RATES: 1}
    wait_for(lambda: {title: one["posts"] for title, one in page.counts().items()} == counts, "the counts")
    assert page("alerts")["alerts"] == released.values(Topic.ALERTS) == [alert]
    assert service.metric("newsecho_window_rebuilds_total") == 0
    assert released.records(Topic.DEAD_LETTERS) == []
