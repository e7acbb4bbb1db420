"""What needs no server."""

import os
import random
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pytest
from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.records import Post
from newsecho.formats.reading import encode_records
from newsecho_services.drivers.kafka.intake import RawIntake
from newsecho_services.infra.health import Heartbeat, serve_health
from newsecho_services.infra.kafka.parts import Assembler, send_in_parts
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import wait_for


def parts_of(value):
    records = []

    def send(topic, value, partition, headers):
        fields = dict.fromkeys(ConsumerRecord._fields) | {"value": value, "headers": list(headers.items())}
        records.append(ConsumerRecord(**fields))

    send_in_parts(SimpleNamespace(send=send), Topic.TOKENS, 0, value, {})
    return records


def test_parts_are_joined_past_abandoned_and_interleaved_messages():
    large, other = random.Random(1).randbytes(2_000_000), random.Random(2).randbytes(1_000_000)
    abandoned, first, second = parts_of(large), parts_of(large), parts_of(other)
    written = [*abandoned[:2], first[0], second[0], first[1], *parts_of(b"small"), second[1], first[2]]
    records = [record._replace(offset=offset) for offset, record in enumerate(written)]
    assemble = Assembler()
    assert list(assemble.join(records[:5])) == []
    assert assemble.unfinished_from == 2
    assert [record.value for record in assemble.join(records[5:])] == [b"small", other, large]
    assert assemble.unfinished_from is None


def test_raw_posts_are_gathered_into_batches_that_know_their_messages():
    blank = dict.fromkeys(ConsumerRecord._fields) | {"partition": 0}
    messages = [
        ConsumerRecord(**blank | {"value": encode_records([Post(str(number), "text")]), "timestamp": number})
        for number in range(80)
    ]
    intake = RawIntake(SimpleNamespace(posts=list), 1, 30, SimpleNamespace(send=pytest.fail))
    batches = list(intake.batches(messages))
    assert [(len(one.posts), one.arrived) for one in batches] == [(30, 0), (30, 30), (20, 60)]
    assert [messages[int(post.id)] for one in batches for post in one.posts] == messages
    assert [origin for one in batches for origin in one.origins] == messages


def test_liveness_and_readiness_follow_the_loop():
    heartbeat = Heartbeat("example", timeout=1)
    server = serve_health([heartbeat], "127.0.0.1", 0)

    def status(path):
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}{path}").status
        except urllib.error.HTTPError as error:
            return error.code

    def after_beat(waiting, expected):
        wait_for(lambda: heartbeat.beat(waiting) or (status("/healthz"), status("/readyz")) == expected, seconds=20)

    after_beat("waiting for Redis", (200, 503))
    after_beat(None, (200, 200))
    wait_for(lambda: (status("/healthz"), status("/readyz")) == (503, 503), "the silence to be noticed")
    server.shutdown()


@pytest.mark.parametrize("skip", ["def test(): pytest.skip('why')", "pytest.importorskip('absent')\ndef test(): pass"])
def test_a_skip_fails_where_none_is_allowed(tmp_path, skip):
    root = Path(__file__).parents[2]
    shutil.copy(root / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{skip}\n")
    (tmp_path / "test_other.py").write_text("def test(): pass\n")

    def passes(forbid):
        environment = os.environ | {"NEWSECHO_NO_SKIPS": forbid, "PYTHONPATH": str(root)}
        return subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment).returncode == 0

    assert passes("")
    assert not passes("1")
