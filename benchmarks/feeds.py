"""One process polling many feeds on loopback, some of which trickle; and how fast it follows a Jetstream.

python -m benchmarks.feeds DATA/load/news.jsonl.gz
"""

import argparse
import asyncio
import contextlib
import gzip
import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from newsecho_services.sources.config import BlueskyConfig, FeedsConfig
from tests.formats import wire
from tests.sources.harness import Running, eventually
from tests.sources.servers import FeedServer, JetstreamServer, Page

HOSTS = 20
ITEMS = 30
TRICKLING = 20
POSTS = 100_000


def serve(news: Path, feeds: int, pipe: Connection) -> None:
    """Runs in a process of its own. Each message on the pipe adds an article to every feed."""
    articles = [json.loads(line) for line in gzip.decompress(news.read_bytes()).splitlines()]

    def item(feed: int, number: int) -> dict[str, str]:
        article, link = articles[(feed * ITEMS + number) % len(articles)], f"https://daily.example/{feed}/{number}"
        texts = {"title": article["title"], "description": f"<p>{article['text'][:600]}</p>"}
        return {"guid": link, "link": link, "pubDate": "Sat, 02 Jan 2021 09:30:00 -0300", **texts}

    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(FeedServer()) for _ in range(HOSTS)]
        for number in range(TRICKLING):
            servers[number % HOSTS].pages[f"/slow{number}"] = Page(trickles=True)
        jetstream = stack.enter_context(JetstreamServer())
        jetstream.publish(*(wire.bluesky_commit(str(n), articles[n % len(articles)]["title"]) for n in range(POSTS)))
        for edition in range(3):
            for feed in range(feeds):
                body = wire.rss(*(item(feed, number) for number in range(edition, edition + ITEMS)))
                servers[feed % HOSTS].pages[f"/{feed}"] = Page(body, headers={"ETag": f'"{edition}"'})
            pipe.send(([server.url + path for server in servers for path in server.pages], jetstream.ws_url))
            pipe.recv()


def measure(name: str, run: Running, finished: Callable[[Running], bool]) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    with run:
        eventually(lambda: finished(run), 170)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {run.delivered:,} | {seconds:.1f} | {cpu:.1f} | {peak_mb:.0f} |", flush=True)


class Counting(Running):
    """Keeps no records, and polls each feed once."""

    delivered = 0

    def deliver(self, posts: list[object], articles: list[object]) -> None:
        self.delivered += len(posts) + len(articles)

    _sleep = staticmethod(asyncio.sleep)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path, help="Gzipped JSON Lines of plain articles")
    parser.add_argument("--feeds", type=int, default=1000)
    arguments = parser.parse_args()
    count, (pipe, servers_end) = arguments.feeds, multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(arguments.news, count, servers_end), daemon=True).start()
    urls, jetstream = pipe.recv()
    feeds = FeedsConfig(lists=tuple(urls))

    def all_polled(run: Running) -> bool:
        # Collecting the metrics of every feed is dear, so it is done seldom.
        time.sleep(0.25)
        return run.metric("connected", source="feeds") == count

    print("| Work | Records | Seconds | CPU seconds | Peak MB so far |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stream = Counting(folder, bluesky=BlueskyConfig(urls=(jetstream,)))
        measure("A Jetstream backlog", stream, lambda run: run.delivered == POSTS)
        measure(f"First poll of {count:,} feeds", Counting(folder, feeds=feeds), all_polled)
        measure("A poll with no change", Counting(folder, feeds=feeds), all_polled)
        pipe.send("add an article")
        pipe.recv()
        measure("A poll with a new article in every feed", Counting(folder, feeds=feeds), all_polled)


if __name__ == "__main__":
    main()
