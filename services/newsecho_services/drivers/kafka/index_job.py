"""`serve index`: the news topic into the window's log."""

import time
import uuid
from datetime import timedelta

from kafka.consumer.fetcher import ConsumerRecord

from newsecho.core.records import Article
from newsecho.window.indexer import Indexer
from newsecho.window.log import Entry
from newsecho.window.profiles import Translate
from newsecho_services.drivers import metrics
from newsecho_services.drivers.kafka import ingress
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.topics import Topic, check_news_partitions, keep_news_for
from newsecho_services.infra.kafka.worker import Job
from newsecho_services.infra.redis.window_store import Head, StoreError, WindowStore
from newsecho_services.infra.redis.window_writer import WindowWriter

# An article may be dated this far after its arrival.
_RETENTION_MARGIN = timedelta(hours=2)


class IndexJob(Job):
    """The log's head, not the group's offset, says where to resume: an empty Redis means from the start.

    The news has one partition, so of several replicas one works and the others stand by.
    """

    stage = "index"
    topic = Topic.NEWS

    def __init__(
        self, cluster: Cluster, store: WindowStore, keep: timedelta | None, translate: Translate | None = None
    ) -> None:
        super().__init__(cluster)
        self._store, self._keep, self._translate = store, keep, translate
        self._meter = metrics.StageMeter([self.stage])
        self._writer: WindowWriter | None = None
        # Messages before this offset were seen before, so a rebuild does not report the bad ones again.
        self._seen = 0

    def start_over(self) -> None:
        """See that Kafka keeps the news for as long as a rebuild would need it."""
        keep_news_for(self.cluster, self._keep and self._keep + _RETENTION_MARGIN)
        self._seen = 0

    def assign(self, consumer: GroupConsumer) -> None:
        """Forget the log's state, which another replica may have changed."""
        check_news_partitions(self.cluster, max(consumer.committed, default=0) + 1)
        self._writer = None

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Resume from the log's head if that is not where this replica left it."""
        try:
            head = self._store.read().head
            if consumer and consumer.committed and not (self._writer and self._writer.head == head):
                self._seen = max(self._seen, consumer.committed[0])
                consumer.seek(0, self._resume(head))
        except StoreError as error:
            time.sleep(0.5)
            return str(error)
        return None

    def process(self, consumer: GroupConsumer) -> None:
        """Index the news in hand, and append it to the log."""
        writer, self._writer = self._writer, None
        if writer is None:
            return
        entries = [entry for message in consumer.held[0] for entry in self._index(message)]
        self.producer.flush()
        try:
            writer.append(entries, consumer.positions()[0])
        except StoreError as error:
            # The indexer is now ahead of the log. Commit no progress, and let `not_ready_reason` resume from the head.
            log.warning("index: %s", error)
            consumer.seek(0, consumer.committed[0])
            time.sleep(1)
            return
        self._writer = writer
        if consumer.held[0]:
            self._meter.delivered(self.stage, consumer.held[0][0].timestamp / 1000)

    def _resume(self, head: Head | None) -> int:
        self._writer = None
        keep, oldest = self._keep.total_seconds() if self._keep else None, self.reader.start(self.topic)
        empty = Head(uuid.uuid4().hex, self.reader.layout.news_id, keep)
        if head is None or (head.news_id, head.keep) != (empty.news_id, empty.keep):
            log.info("index: building the window from %s.", self.cluster.name(self.topic))
            metrics.REBUILDS.inc()
            self._store.reset(head := empty)
        writer, self._indexer = WindowWriter(self._store, head), Indexer(self._keep, self._translate)
        self._indexer.restore(writer.existing())
        if head.offset < oldest:
            # Replicas would wait for news that has expired.
            writer.append([], oldest)
        self._writer = writer
        return writer.head.offset

    def _index(self, message: ConsumerRecord) -> list[Entry]:
        articles = ingress.read(message, Article, self._reject)
        with self._meter.working(self.stage, len(articles)):
            return self._indexer.index(articles, ingress.arrival(message))

    def _reject(self, message: ConsumerRecord, cause: str) -> None:
        if message.offset >= self._seen:
            self.dead_letters.send(message, cause)
