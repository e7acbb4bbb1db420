import contextlib
import dataclasses
import json

import pytest
from kafka import KafkaAdminClient, KafkaProducer

from deploy.local.servers import free_port
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.topics import Topic, ensure_topics
from tests.services.fixtures import SASL_PASSWORD, SASL_USER


def unpacked(records):
    return [(record.partition, json.loads(line)) for record in records for line in record.value.splitlines()]


def test_posts_go_where_a_keyed_producer_puts_them_and_account_deletions_go_everywhere(deployment, cluster):
    posts = [Post(f"pôst {number}", "text") for number in range(50)]
    with contextlib.closing(Producer(cluster)) as producer:
        RawWriter(producer, ensure_topics(cluster).partitions).posts([*posts, Post.account_deletion("ana")])
        producer.flush()
    written = unpacked(deployment.records(Topic.POSTS))

    with KafkaProducer(bootstrap_servers=cluster.servers) as keyed:
        sent = {post.id: keyed.send(cluster.name(Topic.MATCHES), b"", post.id.encode()) for post in posts}
        expected = {post_id: future.get(30).partition for post_id, future in sent.items()}
    assert {post["id"]: partition for partition, post in written if post["id"]} == expected
    assert sorted(partition for partition, post in written if not post["id"]) == [0, 1]


def test_records_of_any_size_fit_the_broker_or_are_handed_back(deployment, cluster):
    hopeless = Article("hopeless", title="t" * 2_000_000)
    articles = [Article(str(number), text="wörd " * 60_000 * number) for number in range(8)]
    with contextlib.closing(Producer(cluster)) as producer:
        assert RawWriter(producer, ensure_topics(cluster).partitions).news([hopeless, *articles]) == [hopeless]
        producer.flush()
    assert [article["id"] for _, article in unpacked(deployment.records(Topic.NEWS))] == list("01234567")


def test_later_topics_follow_the_partitions_of_the_raw_posts(cluster):
    with contextlib.closing(KafkaAdminClient(bootstrap_servers=cluster.servers)) as admin:
        admin.create_topics({cluster.name(Topic.POSTS): {"num_partitions": 3}}, wait_for_metadata=True)
        assert ensure_topics(cluster).partitions == 3

        other = dataclasses.replace(cluster, prefix=f"{cluster.prefix}-other")
        admin.create_topics({other.name(Topic.TOKENS): {"num_partitions": 1}}, wait_for_metadata=True)
    with pytest.raises(NewsechoError, match=r"posts\.tokens has 1 partitions but needs 2"):
        ensure_topics(other)


def test_tls_and_sasl(deployment, kafka, tmp_path):
    (tmp_path / "posts.jsonl").write_text('{"id": "1", "text": "hello"}\n')
    command = ["publish", "--posts", tmp_path / "posts.jsonl", "--kafka", kafka.secure_address]
    command += ["--kafka-sasl", "PLAIN", "--kafka-user", SASL_USER]
    trusting = [*command, "--kafka-ca-file", kafka.certificate]

    refused = deployment.run(*trusting, status=1, NEWSECHO_KAFKA_PASSWORD="wrong-horse")
    assert "refused" in refused.stderr
    assert "horse" not in refused.stderr
    deployment.run(*command, "--kafka-tls", status=1, NEWSECHO_KAFKA_PASSWORD=SASL_PASSWORD)
    assert deployment.records(Topic.POSTS) == []

    deployment.run(*trusting, NEWSECHO_KAFKA_PASSWORD=SASL_PASSWORD)
    assert deployment.values(Topic.POSTS) == [{"id": "1", "text": "hello"}]


def test_a_missing_broker_is_named(deployment):
    address = f"127.0.0.1:{free_port()}"
    assert f"Kafka at {address}" in deployment.run("tail", "matches", "--kafka", address, status=1).stderr
