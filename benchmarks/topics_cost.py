"""What topics add to the monitor, for `benchmarks.topics`. Linux only."""

import contextlib
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import repeat
from operator import add
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from newsecho import Article, Post
from newsecho.batches.kinds import Reason
from newsecho.formats.reading import read_file
from newsecho.monitor.clock import Clock
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.stages.changes import Unmatched
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho.topics.detector import TopicDetector
from newsecho.window.log import Removal, Upsert
from newsecho_services.monitor.store.store import Store, open_store
from newsecho_services.monitor.topic_tracker import TopicTracker

START, HOUR, DAY = datetime(2026, 3, 2, tzinfo=UTC).timestamp(), 3600, 86_400
RULES = [Rule("tip", kind="topic")]
# The last posts of every so many are a burst.
BURST_POSTS, BURST_EVERY = 200, 50_000
# These fill both the limit of topics and that of their posts.
WEEK_BURSTS_A_DAY, WEEK_BURST_POSTS = 2160, 25
# The monitor saves four times a second, which is this many posts at 1,000 a second.
WEEK_BATCH = 250
# A week of those saves would wait hours for the disk, so only each day's last hour has them all.
SAVES_APART = 600
ARTICLES_A_DAY, ARTICLES_HELD = 10_000, 20_000


def post_at(number: int | str, text: str, seconds: float) -> Post:
    return Post(f"p{number}", text, datetime.fromtimestamp(START + seconds, UTC), author=f"u{number}")


def megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


class Load:
    """The load posts over and over, through the tracker and into a store. Only what topics do is timed."""

    def __init__(self, data: Path, store: Store, *, new_words: bool, alone: bool) -> None:
        self.new_words, self._store, self._alone = new_words, store, alone
        self._texts = np.array([post.text for post in read_file(data / "load/posts.jsonl.gz", Post)], object)
        self._news = [replace(one, text=one.text[:1000]) for one in read_file(data / "load/news.jsonl.gz", Article)]
        self._draw, self._posts, self._articles, self._now = np.random.default_rng(0), 0, 0, START
        # The least seconds of the stream's time from one save to the next.
        self.saves_apart, self._saved = 0.0, 0.0
        self._counts = Monitor(Clock(lambda: self._now, running=True))
        warming = TopicDetector()
        warming.follow([Unmatched(post_at(0, "load the kernels and the #dictionaryofwords", 0), Reason.LOW_SCORE)])
        warming.advance()
        del warming
        # Resets the peak.
        Path("/proc/self/clear_refs").write_text("5")
        self._before, self._spent = {name: megabytes(name) for name in ("RssAnon", "VmRSS")}, Counter[str]()
        self.tracker = TopicTracker(store)

    def play(self, posts: int, start: float, rate: float, burst: tuple[int, int], batch: int, *, news: bool) -> None:
        """Posts at an even rate. `burst` is how many at the end of every how many share a word of their own."""
        size, every = burst
        steps = [timedelta(seconds=place / rate) for place in range(batch)]
        for first in range(0, posts, batch):
            places, base = range(first, min(first + batch, posts)), self._posts
            names = list(map(str, range(base + first, base + places.stop)))
            words = [f" w{name}" for name in names] if self.new_words else [" "] * len(names)
            if first % every + batch > every - size:
                for place in places:
                    if place % every >= every - size:
                        words[place - first] = f" quake{base + place - place % every}"
            # Whole lists at a time, or making a week's posts would take as long as a day of the run.
            texts = map(add, self._texts[self._draw.integers(len(self._texts), size=len(names))].tolist(), words)
            times = map(datetime.fromtimestamp(START + start + first / rate, UTC).__add__, steps)
            made = map(Post, map("p".__add__, names), texts, times, repeat(None), map("u".__add__, names))
            self._now = START + start + places[-1] / rate
            self._take(list(map(Unmatched, made, repeat(Reason.LOW_SCORE))), self._news_due() if news else [])
        self._posts += posts

    def figures(self) -> str:
        """The times since the last call, and the memory."""
        spent, self._spent, topics = self._spent, Counter(), self.tracker.detector.topics.values()
        finding, storing = (1e6 * spent[name] / spent["posts"] for name in ("finding", "storing"))
        # Not all that is resident: Linux drops the idle pages of libraries in a long run, which would hide growth.
        now, peak = megabytes("RssAnon") - self._before["RssAnon"], megabytes("VmHWM") - self._before["VmRSS"]
        return (
            f"{finding:.1f} µs a post and {storing:.1f} to store it; {now:.0f} MB more, {peak:.0f} at the peak; "
            f"{spent['alerts']:,} alerts; {len(topics):,} topics of {sum(len(topic.posts) for topic in topics):,} posts"
        )

    def _news_due(self) -> list[Upsert | Removal]:
        entries: list[Upsert | Removal] = []
        while (published := START + self._articles * DAY / ARTICLES_A_DAY) <= self._now:
            name, article = f"a{self._articles}", self._news[self._articles % len(self._news)]
            article = replace(article, id=name, published=datetime.fromtimestamp(published, UTC))
            entries += [Upsert(article, name, "", 0), Removal(f"a{self._articles - ARTICLES_HELD}", published)]
            self._articles += 1
        return entries

    def _take(self, changes: Sequence[Unmatched], entries: Sequence[Upsert | Removal]) -> None:
        if not self._alone:
            # In `watch` the matcher splits and stems the posts first.
            for word in Tokenize().run([change.post for change in changes]).words:
                term_of(word)
        detector, started = self.tracker.detector, time.process_time()
        detector.apply(entries)
        detector.follow(changes)
        alerts = self.tracker.check(RULES, self._counts, self._now)
        found = time.process_time()
        if self._now >= self._saved + self.saves_apart:
            self._store.topics.write(detector)
            self._store.commit()
            self._saved = self._now
        stored = time.process_time()
        self._spent.update(finding=found - started, storing=stored - found, posts=len(changes), alerts=len(alerts))


@contextlib.contextmanager
def opened(data: Path, *, new_words: bool, alone: bool) -> Iterator[Load]:
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder) / "state.sqlite") as store:
        yield Load(data, store, new_words=new_words, alone=alone)


def cost(load: Load, posts: int, rate: float) -> None:
    """From a cold start, with no news."""
    for done in range(0, posts, part := posts // 5):
        load.play(part, done / rate, rate, (BURST_POSTS, min(BURST_EVERY, part)), 1000, news=False)
        print(f"{done + part:,} posts: {load.figures()}", flush=True)


def week(load: Load, rate: float) -> None:
    """Seven whole days, with news."""
    hourly = int(HOUR * rate)
    every = 24 * hourly // WEEK_BURSTS_A_DAY
    print(
        f"Each day has {24 * hourly:,} posts, {WEEK_BURSTS_A_DAY:,} bursts of {WEEK_BURST_POSTS} and "
        f"{ARTICLES_A_DAY:,} articles, of which {ARTICLES_HELD:,} are held. "
        f"{'Each post has a word that was never seen. ' * load.new_words}"
        f"The last hour is saved after each {WEEK_BATCH} posts, and the others every {SAVES_APART} seconds."
    )
    for day in range(7):
        for name, start, hours, apart in (("23 hours", 0, 23, SAVES_APART), ("last hour", 23, 1, 0)):
            load.saves_apart = apart
            load.play(hours * hourly, day * DAY + start * HOUR, rate, (WEEK_BURST_POSTS, every), WEEK_BATCH, news=True)
            print(f"Day {day + 1}, {name}: {load.figures()}", flush=True)
    print(f"The run took {time.process_time():.0f} CPU seconds.")
