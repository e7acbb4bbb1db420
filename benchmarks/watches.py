"""Watches: what a headline finds as a watch's sentence, and what watches cost."""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.topics_cost import post_at
from newsecho import Article, Post
from newsecho.batches.kinds import Reason
from newsecho.core.iteration import batched
from newsecho.formats.reading import read_file
from newsecho.monitor.clock import Clock
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.watching.sieve import Sieve
from newsecho.monitor.watching.subject import Subject
from newsecho.monitor.watching.watch import Watch, WatchRecord
from newsecho.monitor.watching.watches import MOST_WATCHES, Watches
from newsecho.stages.changes import Unmatched
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of


def watches_on(sentences: Sequence[str]) -> list[Watch]:
    stories = Monitor(Clock(time.time, running=False))
    return [Watch(WatchRecord(str(n), "", Subject(text), 0), stories) for n, text in enumerate(sentences)]


def judge(stream: Path) -> None:
    """Means over the articles that have posts. Precision is over those whose watch finds any."""
    titles = {article.id: article.title for article in read_file(stream / "news.jsonl.gz", Article)}
    relevant, found = defaultdict(set), defaultdict(set)
    for post_id, article_id, grade in map(str.split, (stream / "qrels.tsv").read_text().splitlines()):
        if int(grade) and titles.get(article_id):
            relevant[article_id].add(post_id)
    watches = watches_on([titles[article_id] for article_id in relevant])
    posts = list(read_file(stream / "posts.jsonl.gz", Post))
    for place, watch in Sieve(watches).sift([post.text for post in posts]):
        found[watch].add(posts[place].id)
    pairs = [(found[watch], own) for watch, own in zip(watches, relevant.values(), strict=True)]
    precision = statistics.mean(len(got & own) / len(got) for got, own in pairs if got)
    recall = statistics.mean(len(got & own) / len(own) for got, own in pairs)
    print(f"{stream.name:12}{len(pairs):5} headlines: precision {precision:.2f}, recall {recall:.2f}", flush=True)


def cost(data: Path) -> None:
    """Watches on the load articles' headlines. Each number of them gets load posts that were not read before."""
    texts, draw = [post.text for post in read_file(data / "load/posts.jsonl.gz", Post)], random.Random(0)
    draw.shuffle(texts)
    changes = [Unmatched(post_at(number, text, number / 100), Reason.LOW_SCORE) for number, text in enumerate(texts)]
    titles = draw.sample([article.title for article in read_file(data / "load/news.jsonl.gz", Article)], MOST_WATCHES)
    warm_up, *parts = batched(changes, len(changes) // 4)
    timed(titles, warm_up)
    for count, some in zip((0, 1, MOST_WATCHES), parts, strict=False):
        print(f"{count:3} watches: {1e6 * timed(titles[:count], some) / len(some):.2f} µs a post", flush=True)


def timed(sentences: Sequence[str], changes: Sequence[Unmatched]) -> float:
    """The CPU seconds that watches add, once the matcher has read the posts."""
    watches, spent = Watches(), 0.0
    for watch in watches_on(sentences):
        watches.put(watch)
    for batch in batched(changes, 256):
        for word in Tokenize().run([change.post for change in batch]).words:
            term_of(word)
        started = time.process_time()
        watches.count(batch)
        spent += time.process_time() - started
    return spent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cost", action="store_true", help="time the watches")
    options = parser.parse_args()
    if options.cost:
        cost(options.data)
    else:
        for name in ("signal", "events", "factchecks", "claims-pt"):
            judge(options.data / "streams" / name)
