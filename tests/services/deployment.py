"""Running `newsecho` commands against real servers, and looking at what they did."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

from kafka import KafkaAdminClient, TopicPartition, errors
from prometheus_client.parser import text_string_to_metric_families

from newsecho_services.infra.kafka.clients import open_consumer
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.reader import reading
from newsecho_services.infra.kafka.topics import Topic, ensure_topics

NEWSECHO = str(Path(sys.executable).with_name("newsecho"))
INPUTS = {
    "index": Topic.NEWS,
    "tokenize": Topic.POSTS,
    "embed": Topic.TOKENS,
    "prefilter": Topic.EMBEDDED,
    "score": Topic.SHORTLISTS,
}
LATER_INPUTS = {"lookback": Topic.DECISIONS, "monitor": Topic.DECISIONS}


def wait_for(condition, what="a condition", seconds=180):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return value


class Service:
    """A long-running command."""

    def __init__(self, arguments, environment, log):
        self.arguments, self._log = arguments, log
        with log.open("wb") as output:
            self.process = subprocess.Popen([NEWSECHO, *arguments], env=environment, stdout=output, stderr=output)

    def output(self):
        return self._log.read_text()

    def check_running(self):
        assert self.process.poll() is None, f"{self.arguments} has exited:\n{self.output()}"

    @property
    def address(self):
        def announced():
            self.check_running()
            return re.search(r"Metrics and health at http://[\d.]+:(\d+)", self.output())

        return f"127.0.0.1:{wait_for(announced, 'the metrics port')[1]}"

    def get(self, path):
        """The status and the body."""
        try:
            with urllib.request.urlopen(f"http://{self.address}{path}", timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples that have those labels."""
        samples = (one for family in text_string_to_metric_families(self.get("/metrics")[1]) for one in family.samples)
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())

    def wait_until_ready(self):
        wait_for(lambda: self.get("/readyz")[0] == 200, f"{self.arguments} to be ready")
        return self

    def stop(self, how=signal.SIGTERM):
        """The exit status."""
        self.process.send_signal(how)
        return self.process.wait(60)


class Deployment:
    def __init__(self, cluster, redis_url, folder):
        self.cluster, self.redis_url, self.folder = cluster, redis_url, folder
        self.services = []
        self._producer, self._writer = Producer(cluster), None
        self.environment = os.environ | {
            "NEWSECHO_KAFKA": cluster.servers,
            "NEWSECHO_REDIS": redis_url,
            "NEWSECHO_PREFIX": cluster.prefix,
            "NEWSECHO_PARTITIONS": str(cluster.partitions),
            "NEWSECHO_STATE": str(folder / f"{cluster.prefix}-state"),
            "NEWSECHO_PAGE_PORT": "0",
        }

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self._producer.close()
        for service in self.services:
            service.stop(signal.SIGKILL)
        if failure:
            self.show_logs()

    def show_logs(self):
        for service in self.services:
            sys.stderr.write(f"--- {' '.join(service.arguments)}\n{service.output()[-3000:]}")

    def start(self, *arguments, **variables):
        log = self.folder / f"{self.cluster.prefix}-{len(self.services)}.log"
        self.services.append(Service([*map(str, arguments)], self.environment | variables, log))
        return self.services[-1]

    def run(self, *arguments, status=0, **variables):
        command, environment = [NEWSECHO, *map(str, arguments)], self.environment | variables
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done

    def send(self, news=(), posts=()):
        """What `publish` does, without a process."""
        self._writer = self._writer or RawWriter(self._producer, ensure_topics(self.cluster).partitions)
        self._writer.news(news)
        self._producer.flush()
        self._writer.posts(posts)
        self._producer.flush()

    def members(self, stage):
        """How many replicas share the stage's partitions; 0 while they are being dealt out."""
        with contextlib.closing(KafkaAdminClient(**self.cluster.client_config())) as admin:
            try:
                [group] = admin.describe_groups([self.cluster.group(stage)]).values()
            except errors.RetriableError:
                return 0
        return len(group["members"]) if group["group_state"] == "Stable" else 0

    def expire(self, topic, partition=0):
        """What retention does in the end: delete all that a partition holds."""
        with contextlib.closing(KafkaAdminClient(**self.cluster.client_config())) as admin:
            admin.delete_records({TopicPartition(self.cluster.name(topic), partition): -1})

    def records(self, topic, uncommitted=False):
        """Every Kafka record that the topic holds."""
        with reading(self.cluster, uncommitted=uncommitted) as reader:
            return [record for number in sorted(reader.ends(topic)) for record in reader.read(topic, number)]

    def values(self, topic, uncommitted=False):
        return [json.loads(record.value) for record in self.records(topic, uncommitted)]

    def add_partitions(self, count, *topics):
        with contextlib.closing(KafkaAdminClient(**self.cluster.client_config())) as admin:
            admin.create_partitions({self.cluster.name(topic): count for topic in topics})

    def drain(self, *stages, seconds=180, abort=lambda: False):
        """Wait until each of these consumer groups in turn, or all five, has committed all its input."""
        ensure_topics(self.cluster)
        with (
            contextlib.closing(KafkaAdminClient(**self.cluster.client_config())) as admin,
            contextlib.closing(open_consumer(self.cluster, isolation_level="read_uncommitted")) as consumer,
        ):

            def drained(stage):
                [topic] = admin.describe_topics([self.cluster.name((INPUTS | LATER_INPUTS)[stage])])
                partitions = [TopicPartition(topic["name"], number) for number in range(len(topic["partitions"]))]
                group = self.cluster.group(stage)
                try:
                    committed = admin.list_group_offsets(group)[group]
                except errors.RetriableError:
                    return False
                ends = consumer.end_offsets(partitions).items()
                return all(end == (committed[one].offset if one in committed else 0) for one, end in ends)

            # Twice over, since a stage may write to its own input.
            wait_for(lambda: abort() or all(map(drained, [*(stages or INPUTS)] * 2)), "the topics to drain", seconds)
