"""Reading a whole topic outside any consumer group."""

import contextlib
import time
from collections.abc import Iterator

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from newsecho_services.broker.clients import TIMEOUT_MS, open_consumer, reaching
from newsecho_services.broker.cluster import Cluster
from newsecho_services.broker.topics import Topic, ensure_topics


def follow(cluster: Cluster, topic: Topic, *, from_start: bool, idle: float) -> Iterator[list[ConsumerRecord]]:
    """Records as they are fetched, until all are read and none has come for `idle` seconds."""
    ensure_topics(cluster)
    name = cluster.name(topic)
    with reaching(cluster), contextlib.closing(open_consumer(cluster, fetch_max_wait_ms=100)) as consumer:
        partitions = [TopicPartition(name, number) for number in consumer.partitions_for_topic(name)]
        consumer.assign(partitions)
        starts = consumer.beginning_offsets if from_start else consumer.end_offsets
        for partition, offset in starts(partitions, TIMEOUT_MS).items():
            consumer.seek(partition, offset)
        last_record = time.monotonic()
        while True:
            if polled := consumer.poll(100):
                yield [record for records in polled.values() for record in records]
                last_record = time.monotonic()
            elif time.monotonic() - last_record >= idle:
                # Asking also tells a quiet topic from a broker that has gone.
                ends = consumer.end_offsets(partitions, TIMEOUT_MS)
                if all((consumer.position(partition, TIMEOUT_MS) or 0) >= end for partition, end in ends.items()):
                    return
