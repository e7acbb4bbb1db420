import asyncio
import contextlib
import json
import socket
from unittest.mock import Mock

import aiohttp
import pytest

from newsecho_services.drivers.kafka import http_intake
from newsecho_services.drivers.kafka.http_intake import KafkaIntake
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.topics import Topic, ensure_topics
from newsecho_services.monitor.web.address import PageAddress
from newsecho_services.monitor.web.server import serving

ARTICLES, POSTS = {"articles": [{"id": "a", "title": "Flood"}]}, {"posts": [{"id": "p", "text": "a flood"}]}


def answers(cluster, indexed, **bodies):
    """The status and the answer of each route, on a page whose window has reached that offset of the news."""

    async def ask():
        with contextlib.closing(KafkaIntake(cluster, lambda: cluster.partitions, lambda: indexed)) as intake:
            async with serving(Mock(), Mock(), PageAddress(port=0), intake) as url, aiohttp.ClientSession() as client:
                found = [await client.post(f"{url}api/{path}", json=body) for path, body in bodies.items()]
                return [(one.status, json.loads(await one.read())) for one in found]

    return asyncio.run(ask())


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(http_intake, "_SECONDS_FOR_INDEXING", 0.05)


def test_while_the_index_stage_is_behind_articles_are_stored_but_not_confirmed(deployment):
    ensure_topics(deployment.cluster)
    (status, late), posts = answers(deployment.cluster, 0, articles=ARTICLES, posts=POSTS)
    assert (status, late["error"].startswith("Kafka has the articles, but")) == (503, True)
    assert len(deployment.records(Topic.NEWS)) == len(deployment.records(Topic.POSTS)) == 1
    assert posts == (200, {"accepted": 1, "errors": [], "notes": []})
    assert [answers(deployment.cluster, indexed, articles=ARTICLES)[0][0] for indexed in (1, 3)] == [503, 200]


def test_nothing_is_matched_before_the_window_is_built():
    [(status, answer)] = answers(Cluster(servers=""), -1, match=POSTS)
    assert (status, "not built yet" in answer["error"]) == (503, True)


def test_records_are_not_confirmed_while_kafka_is_down(monkeypatch):
    config = Cluster.client_config
    monkeypatch.setattr(Cluster, "client_config", lambda self: config(self) | {"bootstrap_timeout_ms": 200})
    with socket.socket() as unanswering:
        unanswering.bind(("127.0.0.1", 0))
        cluster = Cluster(servers=f"127.0.0.1:{unanswering.getsockname()[1]}")
        found = answers(cluster, 9, articles=ARTICLES, posts=POSTS)
    assert [(status, "may not be stored" in answer["error"]) for status, answer in found] == [(503, True)] * 2
