"""Topics that an operator changes under a deployment."""

import contextlib
import json
from datetime import timedelta

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ConfigResource, ConfigResourceType

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.kafka.topics import Topic, ensure_topics, keep_news_for
from tests.services.deployment import wait_for
from tests.services.in_process import POST_STAGES, job_for, work_off, working
from tests.services.stream import make_news, pairs

NEWS = make_news(4, dated=False)
POST_TOPICS = [
    Topic.POSTS,
    Topic.TOKENS,
    Topic.EMBEDDED,
    Topic.SHORTLISTS,
    Topic.DECISIONS,
    Topic.LEDGER,
    Topic.MATCHES,
]


def send_keyed(cluster, records):
    """As another program would. Returns the partitions used."""
    with KafkaProducer(bootstrap_servers=cluster.servers) as producer:
        sent = [
            producer.send(cluster.name(Topic.POSTS), json.dumps(one).encode(), one["id"].encode()) for one in records
        ]
        return {future.get(60).partition for future in sent}


def test_added_partitions_are_read_and_deletions_still_find_their_posts(deployment, cluster, default_setup):
    def posts(numbers):
        return [{"id": f"p{number}", "text": NEWS[0].title} for number in numbers]

    def matched():
        return {post_id for post_id, _ in pairs(deployment.values(Topic.MATCHES))}

    deployment.send(NEWS)
    work_off(deployment, default_setup, "index")
    with working(job_for(deployment, default_setup, *POST_STAGES)) as outcome:
        send_keyed(cluster, posts(range(100)))
        deployment.drain("tokenize", abort=outcome.done)
        deployment.add_partitions(5, Topic.POSTS)
        assert send_keyed(cluster, posts(range(100, 150))) == set(range(5))
        deployment.drain("tokenize", abort=outcome.done)
    assert len(matched()) == 150

    deployment.add_partitions(5, *POST_TOPICS[1:])
    send_keyed(cluster, [{"id": f"p{number}", "deleted": True} for number in range(149)])
    work_off(deployment, default_setup, *POST_STAGES)
    assert matched() == {"p149"}


def test_a_second_partition_of_news_stops_the_index_with_the_remedy(deployment, default_setup):
    deployment.send(NEWS)
    with working(job_for(deployment, default_setup, "index")) as outcome:
        deployment.drain("index")
        deployment.add_partitions(2, Topic.NEWS)
        with pytest.raises(NewsechoError, match=r"news\.raw has 2 partitions but needs 1.*publish the news again"):
            outcome.result(120)


def test_a_refused_change_of_retention_is_reported(cluster, monkeypatch):
    ensure_topics(cluster)
    alter = KafkaAdminClient.alter_configs

    def with_a_value_that_the_broker_refuses(admin, resources, **options):
        resources[0].configs["retention.ms"] = "a fortnight"
        return alter(admin, resources, **options)

    monkeypatch.setattr(KafkaAdminClient, "alter_configs", with_a_value_that_the_broker_refuses)
    with pytest.raises(NewsechoError, match=r"Kafka refused.*retention\.ms set to 1209600000"):
        keep_news_for(cluster, timedelta(days=14))


def test_the_ledger_is_compacted_in_time_also_if_it_was_made_without_that(deployment, default_setup):
    """It holds the text of replies, which a deletion only overwrites."""
    ensure_topics(deployment.cluster)
    name, lag = deployment.cluster.name(Topic.LEDGER), "max.compaction.lag.ms"
    wanted = {lag: "43200000", "cleanup.policy": "compact"}
    with contextlib.closing(KafkaAdminClient(**deployment.cluster.client_config())) as admin:

        def settings():
            found = admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])["topic"][name]
            return {key: found[key]["value"] for key in wanted if key in found}

        assert settings() == wanted
        admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, {lag: ("DELETE", None)})])
        wait_for(lambda: lag not in settings(), "the setting to go")
        with working(job_for(deployment, default_setup, *POST_STAGES)):
            wait_for(lambda: settings() == wanted, "the setting to come back", seconds=60)
