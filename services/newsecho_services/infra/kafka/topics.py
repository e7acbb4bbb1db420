"""The topics, and their creation."""

import contextlib
import enum
import time
from datetime import timedelta
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.kafka.clients import TIMEOUT_MS, connect, open_consumer, reaching
from newsecho_services.infra.kafka.cluster import Cluster, OutageError

VERSION_HEADER, VERSION = "newsecho-version", b"1"


class Topic(enum.StrEnum):
    """The topics' names, before the deployment's prefix."""

    NEWS = "news.raw"
    POSTS = "posts.raw"
    TOKENS = "posts.tokens"
    EMBEDDED = "posts.embedded"
    SHORTLISTS = "posts.shortlists"
    DECISIONS = "decisions"
    LEDGER = "ledger"
    OFFERS = "offers"
    MATCHES = "matches"
    ALERTS = "alerts"
    DEAD_LETTERS = "dead-letters"
    LAYOUT = "layout"
    SOURCES = "sources"


class Layout(NamedTuple):
    """What a deployment's topics are like."""

    # How many partitions posts are shared among. A post keeps its partition's number on every topic, and its
    # ledger is there, so this stays what it was at first, even if partitions are added.
    partitions: int
    # Changes if the news topic is deleted and made again.
    news_id: str


_SINGLE = (Topic.NEWS, Topic.ALERTS, Topic.DEAD_LETTERS, Topic.LAYOUT, Topic.SOURCES)
# Matching needs no `sources`, so a user who may not create topics can do without it.
_REQUIRED = tuple(topic for topic in Topic if topic != Topic.SOURCES)
_HOURS_KEPT = {Topic.NEWS: 74, Topic.ALERTS: 168}
_HOUR_MS = 3_600_000


def ensure_topics(cluster: Cluster) -> Layout:
    """Create whichever topics are missing. Any number of processes may do so at once."""
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        for _ in range(100):
            found = _describe(admin, cluster)
            if len(found) == len(_REQUIRED):
                return _layout(cluster, found)
            # The raw posts come first, since the others follow their number of partitions.
            missing = [topic for topic in _REQUIRED if topic not in found] if Topic.POSTS in found else [Topic.POSTS]
            partitions = len(found[Topic.POSTS]["partitions"]) if Topic.POSTS in found else cluster.partitions
            with contextlib.suppress(errors.TopicAlreadyExistsError):
                admin.create_topics({cluster.name(topic): _plan(topic, partitions) for topic in missing})
            time.sleep(0.1)
    raise OutageError(f"Kafka at {cluster.servers} has not finished creating the topics.")


def ensure_optional_topic(cluster: Cluster, topic: Topic) -> None:
    """Create a topic of one partition that `ensure_topics` leaves out, if it is missing."""
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        if not any(one["partitions"] for one in admin.describe_topics([cluster.name(topic)])):
            with contextlib.suppress(errors.TopicAlreadyExistsError):
                admin.create_topics({cluster.name(topic): _plan(topic, 1)})


def keep_news_for(cluster: Cluster, keep: timedelta | None) -> None:
    """Lengthen the news topic's retention if the window could not be rebuilt from it. None is for ever."""
    name, kind = cluster.name(Topic.NEWS), ConfigResourceType.TOPIC
    needed = -1 if keep is None else keep // timedelta(milliseconds=1)
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        described = admin.describe_configs([ConfigResource(kind, name, ["retention.ms"])], config_filter="all")
        current = int(described["topic"][name]["retention.ms"]["value"])
        if current != -1 and not 0 <= needed <= current:
            # The client returns the broker's refusal rather than raising it.
            outcome = admin.alter_configs([ConfigResource(kind, name, {"retention.ms": str(needed)})])["topic"][name]
            if outcome != "OK":
                raise NewsechoError(
                    f"The topic {name} keeps news for less time than --window and --backlog need, and Kafka refused "
                    f"to change that: {outcome}. Have its retention.ms set to {needed}, or shorten those."
                )


def _describe(admin: KafkaAdminClient, cluster: Cluster) -> dict[Topic, dict[str, Any]]:
    topics = {cluster.name(topic): topic for topic in _REQUIRED}
    return {topics[one["name"]]: one for one in admin.describe_topics(list(topics)) if one["partitions"]}


def _plan(topic: Topic, partitions: int) -> dict[str, Any]:
    # The broker's own clock gives arrival times, and keeps retention from deleting a replay of old records.
    configs = {"message.timestamp.type": "LogAppendTime", "segment.ms": str(_HOUR_MS)}
    if topic == Topic.LAYOUT:
        configs["retention.ms"] = "-1"
    elif topic in (Topic.LEDGER, Topic.OFFERS):
        # Only closed segments are compacted, and a new owner must read all the rest.
        configs["segment.ms"] = str(_HOUR_MS // 6)
        configs["cleanup.policy"] = "compact"
    else:
        configs["retention.ms"] = str(_HOURS_KEPT.get(topic, 24) * _HOUR_MS)
    if topic == Topic.SOURCES:
        configs["cleanup.policy"] = "compact,delete"
    return {"num_partitions": 1 if topic in _SINGLE else partitions, "configs": configs}


def check_news_partitions(cluster: Cluster, count: int) -> None:
    """The window is a fold over the news in one order, which several partitions would not have."""
    if count > 1:
        raise NewsechoError(
            f"The topic {cluster.name(Topic.NEWS)} has {count} partitions but needs 1, which gives the news an order. "
            "Delete it, and publish the news again."
        )


def _layout(cluster: Cluster, found: dict[Topic, dict[str, Any]]) -> Layout:
    check_news_partitions(cluster, len(found[Topic.NEWS]["partitions"]))
    ledger = found[Topic.LEDGER]
    partitions = _first_count(cluster, str(ledger["topic_id"]).encode(), len(ledger["partitions"]))
    for topic in Topic:
        if topic not in _SINGLE and (actual := len(found[topic]["partitions"])) < partitions:
            raise NewsechoError(
                f"The topic {cluster.name(topic)} has {actual} partitions but needs {partitions}, as "
                f"{cluster.name(Topic.LEDGER)} has. Add the rest."
            )
    return Layout(partitions, str(found[Topic.NEWS]["topic_id"]))


def _first_count(cluster: Cluster, ledger_id: bytes, present: int) -> int:
    """The partitions that the ledger had when it was first seen, as noted in the `layout` topic."""
    place = TopicPartition(cluster.name(Topic.LAYOUT), 0)
    with contextlib.closing(open_consumer(cluster, fetch_max_wait_ms=10)) as consumer:
        consumer.assign([place])
        end = consumer.end_offsets([place], TIMEOUT_MS)[place]
        while (consumer.position(place, TIMEOUT_MS) or 0) < end:
            for record in consumer.poll(100).get(place, ()):
                if record.key == ledger_id:
                    return int(record.value)
            # Asking raises if the silence is an outage.
            consumer.end_offsets([place], TIMEOUT_MS)
    with contextlib.closing(connect(KafkaProducer, cluster, max_block_ms=TIMEOUT_MS)) as producer:
        producer.send(place.topic, b"%d" % present, ledger_id, [(VERSION_HEADER, VERSION)], 0).get(TIMEOUT_MS / 1000)
    return present
