"""The topics, and their creation."""

import contextlib
import enum
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.health import log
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
# Without this, Kafka compacts only once half of a topic is new, which may be never.
_LAG, _LEDGER_LAG_MS = "max.compaction.lag.ms", 12 * _HOUR_MS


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
    needed = -1 if keep is None else keep // timedelta(milliseconds=1)
    if refusal := _adjust(cluster, Topic.NEWS, "retention.ms", needed, lambda now: now == -1 or 0 <= needed <= now):
        raise NewsechoError(
            f"The topic {cluster.name(Topic.NEWS)} keeps news for less time than --window and --backlog need, and "
            f"Kafka refused to change that: {refusal}. Have its retention.ms set to {needed}, or shorten those."
        )


def compact_ledger_in_time(cluster: Cluster) -> None:
    """Bound how long a `ledger` that was made by hand, or by 0.1.0, keeps a deleted reply's text. Warns if refused."""
    if refusal := _adjust(cluster, Topic.LEDGER, _LAG, _LEDGER_LAG_MS, lambda now: now <= _LEDGER_LAG_MS):
        log.warning(
            "The topic %s may keep the text of deleted replies for ever, and Kafka refused to change that: %s. %s",
            cluster.name(Topic.LEDGER),
            refusal,
            f"Have its {_LAG} set to {_LEDGER_LAG_MS}.",
        )


def _adjust(cluster: Cluster, topic: Topic, key: str, value: int, will_do: Callable[[int], bool]) -> str | None:
    """Change a topic's setting, unless its present value will do. Returns the broker's refusal, if any."""
    name, kind = cluster.name(topic), ConfigResourceType.TOPIC
    with reaching(cluster), contextlib.closing(connect(KafkaAdminClient, cluster)) as admin:
        described = admin.describe_configs([ConfigResource(kind, name, [key])], config_filter="all")
        # A user who may not read the settings is given none.
        if (now := described["topic"][name].get(key)) and will_do(int(now["value"])):
            return None
        # The client returns the broker's refusal rather than raising it.
        changes = [ConfigResource(kind, name, {key: str(value)})]
        outcome: str = admin.alter_configs(changes, raise_on_unknown=False)["topic"][name]
        return None if outcome == "OK" else outcome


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
    if topic == Topic.LEDGER:
        configs[_LAG] = str(_LEDGER_LAG_MS)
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
