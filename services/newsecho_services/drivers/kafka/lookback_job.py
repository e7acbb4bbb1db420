"""`serve lookback`: holds recent posts, and puts those that a new article nominates back on the raw topic."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from newsecho.core.records import Article
from newsecho.lookback.lookback import Lookback
from newsecho.window.indexer import ungrouped
from newsecho.window.log import Upsert
from newsecho_services.drivers.kafka import ingress
from newsecho_services.drivers.kafka.batch_codec import NEWS_HEADER
from newsecho_services.drivers.kafka.decisions_job import DecisionsJob
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.consumer import GroupConsumer
from newsecho_services.infra.kafka.raw_writer import RawWriter
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.monitor import metrics

_TURN_SECONDS = 0.5


@dataclass
class _Share:
    """One partition's held posts."""

    lookback: Lookback
    position: int
    # Until this offset is reached, a held post may yet turn out to be matched or deleted.
    rebuilt_at: int
    # By offset of the news topic: the numbers of the posts that have met only the articles before it.
    met: dict[int, range] = field(default_factory=dict)
    # The most news that a batch of decisions has met.
    latest_news: int = 0

    def note(self, news_offset: int, numbers: range) -> None:
        if numbers:
            known = self.met.get(news_offset, numbers)
            self.met[news_offset] = range(min(known.start, numbers.start), max(known.stop, numbers.stop))

    def first_unmet(self) -> float:
        self.met = {offset: numbers for offset, numbers in self.met.items() if numbers.stop > self.lookback.held.first}
        return min(self.met, default=math.inf) if self.position >= self.rebuilt_at else math.inf

    def meet(self, offset: int, entries: list[Upsert]) -> None:
        """Show the articles at that offset to the posts that were decided without them."""
        for earlier in [one for one in self.met if one <= offset]:
            self.note(-1, self.met.pop(earlier))
        if numbers := self.met.pop(-1, None):
            self.lookback.nominate(entries, numbers, offset)
            self.note(offset + 1, numbers)


class LookbackJob(DecisionsJob):
    """It stores nothing: after a restart or rebalance it reads the recent decisions again.

    Each batch of decisions says how much of the news it met. So whichever of a post and its article is read
    first, the article nominates the post exactly when the post was decided without it.
    """

    stage = "lookback"

    def __init__(self, cluster: Cluster, window: timedelta | None, hold: timedelta, capacity: int) -> None:
        super().__init__(cluster)
        self._hold = hold.total_seconds()
        self._make: Callable[[int], Lookback] = lambda shares: Lookback(window, hold, math.ceil(capacity / shares))
        self._shares: dict[int, _Share] = {}

    def start_over(self) -> None:
        """Drop the held posts, which are read again from `decisions`."""
        self._shares, self._writer = {}, RawWriter(self.producer, self.reader.layout.partitions)

    def assign(self, consumer: GroupConsumer) -> None:
        """Go back by `--hold` on each partition whose held posts are not up to date."""
        self._shares = {n: share for n, share in self._shares.items() if consumer.committed.get(n) == share.position}
        for number, committed in consumer.committed.items():
            if number not in self._shares and number < self.reader.layout.partitions:
                recent = self.reader.first_since(self.topic, number, time.time() - self._hold)
                start = committed if recent is None else min(recent, committed)
                self._shares[number] = _Share(self._make(self.reader.layout.partitions), start, committed)
                consumer.seek(number, start)

    def not_ready_reason(self, consumer: GroupConsumer | None) -> str | None:
        """Nothing holds this stage up. On a turn with no decisions, this is where the news is read."""
        if consumer and consumer.has_joined and not any(consumer.held.values()):
            self._meet_news_and_send(consumer, self.reader.end(Topic.NEWS))
            consumer.commit()
        return None

    def process(self, consumer: GroupConsumer) -> None:
        """Hold the posts of the changes in hand, and send the nominees that they bring."""
        end = self.reader.end(Topic.NEWS)
        for message, changes in self._batches(consumer):
            share, news = self._shares[message.partition], int(dict(message.headers).get(NEWS_HEADER) or 0)
            # An offset past the end is from a topic that has since been deleted and made again.
            news, share.latest_news = (offset if offset <= end else 0 for offset in (news, share.latest_news))
            first = share.lookback.held.end
            share.lookback.observe(changes, message.timestamp / 1000, news)
            share.note(news, range(first, share.lookback.held.end))
            # A stalled `prefilter` has written late, and may have undone what a newer article won.
            if news < share.latest_news:
                share.lookback.send_again(changes)
            share.latest_news = max(share.latest_news, news)
        positions = consumer.positions()
        for number, share in self._shares.items():
            share.position = positions[number]
        self._meet_news_and_send(consumer, end)

    def _meet_news_and_send(self, consumer: GroupConsumer, end: int) -> None:
        """Each partition notes how much of the news it is done with, which the monitor's rules wait for."""
        self._meet_news(end)
        self._send_nominees(consumer)
        for number, share in self._shares.items():
            if share.position >= share.rebuilt_at:
                consumer.note(number, str(min(share.first_unmet(), share.lookback.first_unfinished(), end)))

    def _meet_news(self, end: int) -> None:
        starts = {number: share.first_unmet() for number, share in self._shares.items()}
        if (start := min(starts.values(), default=math.inf)) >= end:
            return
        deadline = time.monotonic() + _TURN_SECONDS
        for message in self.reader.read(Topic.NEWS, span=range(int(start), end)):
            articles, now = ingress.read(message, Article), ingress.arrival(message)
            entries = [ungrouped(article, now) for article in articles if not article.deleted]
            for number, first in starts.items():
                if first <= message.offset:
                    self._shares[number].meet(message.offset, entries)
            if time.monotonic() > deadline:
                return
        # The last offsets need not hold a record: a transaction's marker takes one.
        for number, first in starts.items():
            if first < end:
                self._shares[number].meet(end - 1, [])

    def _send_nominees(self, consumer: GroupConsumer) -> None:
        metrics.HELD.set(sum(len(share.lookback.held) for share in self._shares.values()))
        if nominees := [post for share in self._shares.values() for post in share.lookback.take()]:
            consumer.confirm()
            self._writer.posts(nominees)
            self.producer.flush()
            metrics.NOMINEES.inc(len(nominees))
