"""Under `serve`, the records that are sent to the page's server go to the raw topics."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho_services.drivers.kafka.ingest import KafkaSink
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.sources.outbox import SinkUnavailableError

# The index stage needs a few seconds for the largest request.
_SECONDS_FOR_INDEXING = 30.0
_SECONDS_BETWEEN_LOOKS = 0.02


class KafkaIntake(Intake):
    """Answers once Kafka has acknowledged the records.

    `partitions` gives those of the posts' topic, and `indexed` the offset of the news that the page's window has
    reached, or -1 while it is being built.
    """

    refusal = None

    def __init__(self, cluster: Cluster, partitions: Callable[[], int], indexed: Callable[[], int]) -> None:
        super().__init__()
        self._producer, self._news = Producer(cluster), (cluster.name(Topic.NEWS), 0)
        self._partitions, self._indexed = partitions, indexed
        # A thread's lock, since a request that is cancelled leaves its thread running.
        self._lock = threading.Lock()

    async def wait_for_news(self) -> None:
        """Return once the window is first built. Raises NewsechoError if that takes too long."""
        if not (self.has_news.is_set() or await self._reaches(0)):
            raise NewsechoError("The window of news is not built yet. See that `serve index` runs, and try again.")
        self.has_news.set()

    async def add_news(self, articles: Sequence[Article]) -> list[str]:
        """Also wait until the index stage has passed them on."""
        if articles and not await self._reaches(await asyncio.to_thread(self._send, [], articles)):
            raise NewsechoError(
                f"Kafka has the articles, but they were not indexed within {_SECONDS_FOR_INDEXING:g} s. "
                "See that `serve index` runs. Sending them again does no harm."
            )
        return []

    async def add_posts(self, posts: Sequence[Post]) -> list[str]:
        """They are counted once the stages have matched them."""
        await asyncio.to_thread(self._send, posts, [])
        return []

    def close(self) -> None:
        """Disconnect."""
        with self._lock:
            self._producer.close()

    def _send(self, posts: Sequence[Post], articles: Sequence[Article]) -> int:
        """Returns the offset after the last news that was sent."""
        with self._lock:
            try:
                KafkaSink(self._producer, self._partitions()).deliver(posts, articles)
            except SinkUnavailableError as error:
                raise NewsechoError(f"The records may not be stored, so send them again. {error}") from error
            return self._producer.acknowledged.get(self._news, 0)

    async def _reaches(self, offset: int) -> bool:
        deadline = time.monotonic() + _SECONDS_FOR_INDEXING
        while self._indexed() < offset:
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        return True
