"""Writes `contents.json.gz`: what version 0.1.0 leaves in Kafka and Redis when it stops with posts at every stage.

    python -m tests.released.kafka.make CHECKOUT

CHECKOUT is a folder that holds commit fcd5e6f, whose `newsecho` command writes all the contents.
"""

import base64
import contextlib
import gzip
import json
import os
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from redis import Redis

from deploy.local.servers import kafka_server, redis_server
from newsecho.core.records import Article, Post
from newsecho_services.infra.kafka.cluster import Cluster
from tests.monitor.scripted_day import write_lines
from tests.services.deployment import INPUTS, LATER_INPUTS, Deployment, wait_for

FILE = Path(__file__).with_name("contents.json.gz")
START = datetime(2026, 5, 5, tzinfo=UTC)
DAM, COMET, RATES = (
    "Kestrel Dam collapses and floods the Marrow valley",
    "Astronomers discover a green comet visible to the naked eye",
    "Central bank of Vestland raises interest rates to curb inflation",
)
NEWS = [Article(name, title, "", START) for name, title in (("dam", DAM), ("comet", COMET))]


def post(post_id, text, minute, author=None):
    return Post(post_id, text, START + timedelta(minutes=minute), author=author or f"by-{post_id}")


FINISHED = [
    *(post(f"dam-{number}", DAM, number) for number in range(12)),
    post("gone", COMET, 13),
    Post("gone", deleted=True),
    post("closed", COMET, 14, "leaver"),
    Post("", "", START + timedelta(minutes=15), author="leaver", deleted=True),
    post("reopened", COMET, 16, "leaver"),
    post("waiting", RATES, 17),
]
# By the last stage that each has passed.
UNDER_WAY = {stage: post(f"after-{stage}", COMET, 20) for stage in ("prefilter", "embed", "tokenize", "nothing")}


def text(data):
    return None if data is None else base64.b64encode(data).decode()


def run(deployment, admin, consumer):
    def partitions(topic):
        return [TopicPartition(topic, number) for number in sorted(consumer.partitions_for_topic(topic))]

    def serve(*stages):
        def is_done(stage):
            commits = admin.list_group_offsets(f"newsecho-{stage}")[f"newsecho-{stage}"]
            ends = consumer.end_offsets(partitions(str((INPUTS | LATER_INPUTS)[stage])))
            return all(end == (commits[key].offset if key in commits else 0) for key, end in ends.items())

        services = [deployment.start("serve", stage).wait_until_ready() for stage in stages]
        wait_for(lambda: all(map(is_done, stages)))
        if "monitor" in stages:
            wait_for(lambda: any(consumer.end_offsets(partitions("alerts")).values()))
        assert [service.stop() for service in services] == [0] * len(stages)

    def publish(kind, records):
        deployment.run("publish", f"--{kind}", write_lines(deployment.folder / f"{kind}.jsonl", records))

    publish("news", NEWS)
    publish("posts", FINISHED)
    serve(*INPUTS, *LATER_INPUTS)
    stages = ["tokenize", "embed", "prefilter"]
    for one in UNDER_WAY.values():
        publish("posts", [one])
        serve(*stages)
        stages = stages[:-1]
    # As a worker of that version asks after a stall.
    with KafkaProducer(bootstrap_servers=deployment.cluster.servers) as producer:
        producer.send("posts.raw", b"", None, [("newsecho-version", b"1"), ("newsecho-rewind", b"0")], 0)

    topics = {}
    for topic in sorted(name for name in consumer.topics() if not name.startswith("__")):
        ends, records = consumer.end_offsets(partitions(topic)), []
        consumer.assign(list(ends))
        consumer.seek_to_beginning()
        while len(records) < sum(ends.values()):
            records += [record for some in consumer.poll(100).values() for record in some]
        topics[topic] = {
            "partitions": len(ends),
            "records": [
                [one.partition, text(one.key), text(one.value), [[name, text(value)] for name, value in one.headers]]
                for one in records
            ],
        }
    groups = {
        stage: {key.partition: one.offset for key, one in admin.list_group_offsets(group)[group].items()}
        for stage in INPUTS | LATER_INPUTS
        if (group := f"newsecho-{stage}")
    }
    redis = Redis.from_url(deployment.redis_url)
    log = [[place.decode(), text(fields[b"entry"])] for place, fields in redis.xrange("newsecho:window:v1:log")]
    return {"topics": topics, "groups": groups, "head": redis.get("newsecho:window:v1:head").decode(), "log": log}


def main(checkout):
    os.environ["PYTHONPATH"] = f"{checkout}/shared:{checkout}/services"
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        (folder / "redis").mkdir()
        kafka, redis = kafka_server(folder / "kafka"), redis_server(folder / "redis")
        for server in (kafka, redis):
            server.start()
            stack.callback(server.stop)
        clients = [
            stack.enter_context(contextlib.closing(kind(bootstrap_servers=kafka.address)))
            for kind in (KafkaAdminClient, KafkaConsumer)
        ]
        with Deployment(Cluster(kafka.address, partitions=2), f"redis://{redis.address}", folder) as deployment:
            FILE.write_bytes(gzip.compress(json.dumps(run(deployment, *clients)).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
