"""`watch` under load. Linux only.

python -m benchmarks.watch --news DATA/load/news.jsonl.gz --posts DATA/load/posts.jsonl.gz PART

live      1,000 posts a second from a loopback Jetstream, with the page open in Chromium; then a backlog
crowded   the API when the monitor holds as many matched posts as it ever will
lookback  each new article against 400,000 held posts
days      memory and disk over 30 simulated days
"""

import argparse
import contextlib
import os
import random
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks.services import cpu_seconds
from newsecho.core.records import Article, Post
from newsecho.core.settings import HOLD_POSTS, MOST_POSTS
from newsecho.formats.reading import read_file
from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho.stages.setup import Setup
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.monitor.settings import MonitorSettings
from tests.formats.wire import bluesky_commit, rss
from tests.monitor.scripted_day import write_lines
from tests.monitor.web.browser.reading import QUIET
from tests.monitor.web.client import Client, page_of
from tests.services.deployment import Service, wait_for
from tests.sources.servers import FeedServer, JetstreamServer

RATE, SECONDS, BACKLOG = 1000, 60, 100_000
NEW_ARTICLES = 300
DAYS, POSTS_A_DAY, DELETED_SHARE = 30, 24_000, 0.04
AUTHORS = 50_000


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def spread(seconds: list[float]) -> str:
    median, p95, most = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"mean {1000 * np.mean(seconds):.1f}, median {median:.1f}, p95 {p95:.1f}, most {most:.0f} ms"


def numbered(posts: list[Post]) -> Iterator[Post]:
    """The posts over and over, each time round with other ids and a word of its own."""
    rng = random.Random(0)
    for number, post in enumerate(cycle(posts)):
        yield Post(f"{number}", f"{post.text} {number // len(posts)}", author=f"did:plc:{rng.randrange(AUTHORS)}")


@contextlib.contextmanager
def watching(folder: Path, *arguments: object) -> Iterator[tuple[Service, Client]]:
    command = ["watch", "--port", 0, "--state", folder / "state", *arguments]
    service = Service(list(map(str, command)), os.environ, folder / "log")
    try:
        yield service, page_of(service)
    finally:
        service.stop()


def time_api(page: Client, seconds: float) -> dict[str, list[float]]:
    """The calls that the page makes, for the largest story, one every 50 ms or so."""
    story = page("stories?order=total")["stories"][0]["id"]
    calls = {"status": "status", "stories": "stories", "stories by total": "stories?order=total", "alerts": "alerts"}
    calls |= {
        "search": "stories?search=the",
        "story": f"stories/{story}",
        "posts": f"stories/{story}/posts",
        "try": "try",
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    deadline = time.monotonic() + seconds
    for name, path in cycle(calls.items()):
        started = time.monotonic()
        if started > deadline:
            break
        page(path, {"text": "The senate votes on the health care bill tonight"} if name == "try" else None)
        times[name].append(time.monotonic() - started)
        time.sleep(random.uniform(0, 0.1))
    return times


def report_api(times: dict[str, list[float]]) -> None:
    for name, some in times.items():
        print(f"  {name}: {spread(some)}")
    print(f"  all calls: {spread([one for some in times.values() for one in some])} (target: p95 100)")


def live(news: list[Article], posts: list[Post], folder: Path) -> None:
    events = (bluesky_commit(post.id, post.text, did=post.author) for post in numbered(posts))
    behind: list[int] = []
    with contextlib.ExitStack() as stack:
        stream, feed = stack.enter_context(JetstreamServer()), stack.enter_context(FeedServer({"/": rss()}))
        sources = ["--bluesky-url", stream.ws_url, "--feeds", feed.url, "--poll-every", 1]
        service, page = stack.enter_context(watching(folder, "--news", write_lines(folder / "n", news), *sources))

        def seen() -> int:
            return page("status")["posts_seen"]

        def send() -> None:
            started = time.monotonic()
            for tenth in range(10 * SECONDS):
                time.sleep(max(started + tenth / 10 - time.monotonic(), 0))
                stream.publish(*islice(events, RATE // 10))
                if tenth % 10 == 0:
                    article = news[tenth]
                    feed.pages["/"] = rss({"guid": f"{tenth}", "title": article.title, "description": article.text})
                    behind.append(len(stream.log) - seen())

        stream.publish(*islice(events, 5000))
        wait_for(lambda: seen() == len(stream.log))
        chromium = stack.enter_context(sync_playwright()).chromium
        tab = chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        tab.goto(page.url)
        tab.wait_for_selector("#posts li")
        sender, cpu = threading.Thread(target=send), cpu_seconds(service.process.pid)
        sender.start()
        times = time_api(page, SECONDS)
        sender.join()
        cores, status = (cpu_seconds(service.process.pid) - cpu) / SECONDS, page("status")
        print(f"{RATE:,} posts and 1 article a second for {SECONDS} s, with {status['articles']:,} articles:")
        print(f"  {cores:.2f} cores; at most {max(behind):,} posts behind, and {behind[-1]:,} at the end")
        report_api(times)
        backlog, started = list(islice(events, BACKLOG)), time.monotonic()
        stream.publish(*backlog)
        wait_for(lambda: seen() == len(stream.log))
        print(f"A backlog of {BACKLOG:,}: {BACKLOG / (time.monotonic() - started):,.0f} posts a second")
        print(f"Memory: {megabytes(service.process.pid):.0f} MB; matched: {page('status')['posts_matched']:,}")


def crowded(news: list[Article], posts: list[Post], folder: Path) -> None:
    """Every post links to an article, and the stories' sizes follow Zipf's law."""
    start, rng = datetime(2026, 1, 1, tzinfo=UTC), random.Random(0)
    news = [replace(article, url=f"https://news.example/{n}", published=None) for n, article in enumerate(news)]
    linked = rng.choices(news, [1 / rank for rank in range(1, len(news) + 1)], k=MOST_POSTS)
    posts = [
        replace(post, urls=(article.url,), created_at=start + timedelta(seconds=0.8 * number))
        for number, (post, article) in enumerate(zip(numbered(posts), linked, strict=False))
    ]
    files = ["--news", write_lines(folder / "n", news), "--posts", write_lines(folder / "p", posts)]
    with watching(folder, *files) as (service, page):
        stories = page("stories?order=total")
        counts = page("status")["posts_matched"], stories["total"], stories["stories"][0]["posts"]
        print("{:,} matched posts in {:,} stories, the largest of {:,}:".format(*counts))
        report_api(time_api(page, 15))
        print(f"Memory: {megabytes(service.process.pid):.0f} MB")


@contextlib.contextmanager
def engine_in(folder: Path, clock: Clock) -> Iterator[Engine]:
    setup = Setup.load()
    with MonitorSettings(folder).open(setup.model, clock) as monitor:
        yield Engine(setup, monitor, EngineSettings(Mode.LIVE))


def lookback(news: list[Article], posts: list[Post], folder: Path) -> None:
    with engine_in(folder, Clock(time.time, running=True)) as engine:
        engine.add_news(news[NEW_ARTICLES:])
        coming = numbered(posts)
        while engine.lookback.held.end < HOLD_POSTS or len(engine.lookback.held) < HOLD_POSTS:
            engine.add_posts(list(islice(coming, 4096)))
        engine.monitor.save()
        times, matched, cpu = [], len(engine.monitor.counts), time.process_time()
        for article in news[:NEW_ARTICLES]:
            started = time.perf_counter()
            engine.add_news([article])
            times.append(time.perf_counter() - started)
        cpu = (time.process_time() - cpu) / NEW_ARTICLES
        print(f"{NEW_ARTICLES} articles, each indexed and looked back on over {HOLD_POSTS:,} held posts:")
        print(f"  {spread(times)} (target: 20); they matched {len(engine.monitor.counts) - matched:,} posts")
        print(f"  {1000 * cpu:.1f} ms of CPU time an article")
        print(f"Memory: {megabytes(os.getpid()):.0f} MB; disk: {(folder / 'state.sqlite').stat().st_size / 1e6:.0f} MB")
        engine.monitor.save()
    started = time.perf_counter()
    with engine_in(folder, Clock(time.time, running=True)):
        print(f"A restart takes {time.perf_counter() - started:.1f} s")


def days(news: list[Article], posts: list[Post], folder: Path) -> None:
    start, coming, present = datetime(2026, 1, 1, tzinfo=UTC), numbered(posts), [0.0]
    articles_an_hour = len(news) // (24 * DAYS)
    print(f"{24 * articles_an_hour} articles and {POSTS_A_DAY:,} posts a day, {DELETED_SHARE:.0%} of them deleted")
    with engine_in(folder, Clock(lambda: present[0], running=True)) as engine:
        for hour in range(24 * DAYS):
            now = start + timedelta(hours=hour)
            present[0] = now.timestamp()
            engine.add_news([replace(one, published=now) for one in news[hour * articles_an_hour :][:articles_an_hour]])
            some = list(islice(coming, POSTS_A_DAY // 24))
            engine.add_posts(some + [Post(post.id, deleted=True) for post in some[:: round(1 / DELETED_SHARE)]])
            engine.monitor.save()
            if (hour + 1) % (24 * 5) == 0:
                disk = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
                kept = f"{len(engine.window):,} articles, {len(engine.monitor.counts):,} matched posts"
                print(f"  day {(hour + 1) // 24}: memory {megabytes(os.getpid()):.0f} MB, disk {disk:.1f} MB, {kept}")


def main() -> None:
    parts = {part.__name__: part for part in (live, crowded, lookback, days)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--news", type=Path, required=True)
    parser.add_argument("--posts", type=Path, required=True)
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    news, posts = list(read_file(arguments.news, Article)), list(read_file(arguments.posts, Post))
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](news, posts, Path(folder))


if __name__ == "__main__":
    main()
