"""The sink of `ingest`: the raw topics."""

import contextlib
import logging
import threading
from collections.abc import Sequence
from pathlib import Path

import prometheus_client

from newsecho.core.records import Article, Post, stable_id
from newsecho_services.drivers.kafka.source_reports import reporting
from newsecho_services.infra.health import Heartbeat
from newsecho_services.infra.kafka.cluster import Cluster, OutageError
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.topics import Layout, ensure_topics
from newsecho_services.sources.config import SourcesConfig
from newsecho_services.sources.health import HealthBoard
from newsecho_services.sources.outbox import SinkUnavailableError
from newsecho_services.sources.running import run_sources

_log = logging.getLogger("newsecho.sources")


class KafkaSink:
    """Where the sources deliver under `ingest`."""

    def __init__(self, producer: Producer, partitions: int) -> None:
        self._producer = producer
        self._writer = RawWriter(producer, partitions)

    def deliver(self, posts: Sequence[Post], articles: Sequence[Article]) -> None:
        """Return once Kafka has acknowledged the records."""
        try:
            too_large = self._writer.news(articles) + self._writer.posts(posts)
            self._producer.flush()
        except OutageError as error:
            raise SinkUnavailableError(str(error)) from error
        for record in too_large:
            _log.warning("The record %r is too large for Kafka, even without its text.", record.id[:100])


def ingest_into_kafka(
    sources: SourcesConfig, cluster: Cluster, state_folder: Path, heartbeat: Heartbeat, stop: threading.Event
) -> None:
    """Follow the sources until `stop` is set, waiting out any outage of Kafka."""
    if (layout := _wait_for_topics(cluster, heartbeat, stop)) is None:
        return
    # Named for the topics themselves, since what other or earlier topics were given is not in these.
    state = state_folder / f"ingest-{stable_id(layout.news_id)[:12]}.sqlite"
    board = HealthBoard(prometheus_client.REGISTRY)
    with contextlib.closing(Producer(cluster)) as producer, reporting(cluster, board.statuses):
        run_sources(
            sources,
            KafkaSink(producer, layout.partitions),
            state,
            stop,
            registry=prometheus_client.REGISTRY,
            board=board,
            beat=lambda sink_is_up: heartbeat.beat(None if sink_is_up else "waiting for Kafka"),
        )


def _wait_for_topics(cluster: Cluster, heartbeat: Heartbeat, stop: threading.Event) -> Layout | None:
    while not stop.is_set():
        try:
            return ensure_topics(cluster)
        except OutageError as error:
            heartbeat.beat(str(error))
            stop.wait(1)
    return None
