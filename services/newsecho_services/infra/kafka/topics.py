"""The topics, and their creation."""

import contextlib
import enum
import time
from datetime import timedelta
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource, ConfigResourceType

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.kafka.clients import connect, reaching
from newsecho_services.infra.kafka.cluster import Cluster, OutageError


class Topic(enum.StrEnum):
    NEWS = "news.raw"
    POSTS = "posts.raw"
    TOKENS = "posts.tokens"
    EMBEDDED = "posts.embedded"
    SHORTLISTS = "posts.shortlists"
    DECISIONS = "decisions"
    LEDGER = "ledger"
    MATCHES = "matches"
    ALERTS = "alerts"
    DEAD_LETTERS = "dead-letters"


class Layout(NamedTuple):
    # Of every post topic: a post keeps its partition's number all the way through.
    partitions: int
    # Changes if the news topic is deleted and made again.
    news_id: str


_SINGLE = (Topic.NEWS, Topic.ALERTS, Topic.DEAD_LETTERS)
_HOURS_KEPT = {Topic.NEWS: 74, Topic.ALERTS: 168}
_HOUR_MS = 3_600_000


def ensure_topics(cluster: Cluster) -> Layout:
    """Create whichever topics are missing. Any number of processes may do so at once."""
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        for _ in range(100):
            found = _describe(admin, cluster)
            if len(found) == len(Topic):
                return _layout(cluster, found)
            # The raw posts come first, since the others follow their number of partitions.
            missing = [topic for topic in Topic if topic not in found] if Topic.POSTS in found else [Topic.POSTS]
            partitions = len(found[Topic.POSTS]["partitions"]) if Topic.POSTS in found else cluster.partitions
            with contextlib.suppress(errors.TopicAlreadyExistsError):
                admin.create_topics({cluster.name(topic): _plan(topic, partitions) for topic in missing})
            time.sleep(0.1)
    raise OutageError(f"Kafka at {cluster.servers} has not finished creating the topics.")


def keep_news_for(cluster: Cluster, keep: timedelta | None) -> None:
    """Lengthen the news topic's retention if the window could not be rebuilt from it. None is for ever."""
    name, kind = cluster.name(Topic.NEWS), ConfigResourceType.TOPIC
    needed = -1 if keep is None else keep // timedelta(milliseconds=1)
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        described = admin.describe_configs([ConfigResource(kind, name, ["retention.ms"])], config_filter="all")
        current = int(described["topic"][name]["retention.ms"]["value"])
        if current != -1 and not 0 <= needed <= current:
            admin.alter_configs([ConfigResource(kind, name, {"retention.ms": str(needed)})])


def _describe(admin: KafkaAdminClient, cluster: Cluster) -> dict[Topic, dict[str, Any]]:
    topics = {cluster.name(topic): topic for topic in Topic}
    return {topics[one["name"]]: one for one in admin.describe_topics(list(topics)) if one["partitions"]}


def _plan(topic: Topic, partitions: int) -> dict[str, Any]:
    # The broker's own clock gives arrival times, and keeps retention from deleting a replay of old records.
    configs = {"message.timestamp.type": "LogAppendTime", "segment.ms": str(_HOUR_MS)}
    if topic == Topic.LEDGER:
        configs["cleanup.policy"] = "compact"
    else:
        configs["retention.ms"] = str(_HOURS_KEPT.get(topic, 24) * _HOUR_MS)
    return {"num_partitions": 1 if topic in _SINGLE else partitions, "configs": configs}


def _layout(cluster: Cluster, found: dict[Topic, dict[str, Any]]) -> Layout:
    partitions = len(found[Topic.POSTS]["partitions"])
    for topic in (Topic.NEWS, *(topic for topic in Topic if topic not in _SINGLE)):
        actual, expected = len(found[topic]["partitions"]), 1 if topic in _SINGLE else partitions
        if actual != expected:
            raise NewsechoError(
                f"The topic {cluster.name(topic)} has {actual} partitions but needs {expected}: "
                f"news has one, and every post topic has as many as {cluster.name(Topic.POSTS)}."
            )
    return Layout(partitions, str(found[Topic.NEWS]["topic_id"]))
