"""How closely a live run ends where `match` does, when every article arrives after its posts.

    python -m benchmarks.late_articles DATA/streams/signal DATA/streams/events

The articles come in a shuffled order. In `in turn`, each post comes just before the first article that it is judged
or matched to, and the others are spread evenly. In `all first`, every post comes before any article. A tenth of the
judged posts are given a link to their article.
"""

import random
import sys
import time
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from newsecho import Article, Matcher, Post
from newsecho.core.records import Match
from newsecho.lookback.lookback import Lookback
from newsecho.offline.evaluation.labelled import load_labelled
from newsecho.stages.ledger import Ledger
from newsecho.stages.pipeline import Mode, Pipeline
from newsecho.stages.setup import Setup

Step = tuple[list[Post], Article]


def standing(records: list) -> dict[str, Match]:
    last = {record.id: record for record in records}
    return {record.post_id: record for record in last.values() if isinstance(record, Match)}


def run_live(setup: Setup, steps: list[Step]) -> tuple[dict[str, Match], int]:
    matcher, ledger, lookback, records, sent = Matcher(setup), Ledger(), Lookback(setup.settings.window), [], 0
    pipeline = Pipeline(setup, matcher.window, Mode.LIVE)

    def decide(posts: list[Post]) -> None:
        settled = ledger.settle(pipeline.decide(posts))
        records.extend(settled.records)
        lookback.observe(settled.changes, 0)

    for posts, article in steps:
        if posts:
            decide(posts)
        entries = matcher.indexer.index([article])
        matcher.window.apply(entries)
        lookback.nominate(entries)
        while nominees := lookback.take():
            decide(nominees)
            sent += len(nominees)
    return standing(records), sent


def measure(setup: Setup, folder: Path) -> None:
    stream, draw = load_labelled(folder), random.Random(0)
    news = [replace(article, url=f"https://news.example/{number}") for number, article in enumerate(stream.news)]
    draw.shuffle(news)
    turn_of, relevant = {article.id: turn for turn, article in enumerate(news)}, stream.relevant()
    posts = [
        replace(post, urls=(news[turn_of[max(sorted(relevant[post.id]), key=stream.grades[post.id].get)]].url,))
        if post.id in relevant and draw.random() < 0.1
        else post
        for post in stream.posts
    ]
    matcher = Matcher(setup)
    matcher.add_news(news)
    expected, in_turn = standing(matcher.match(posts)), defaultdict(list)
    for post in posts:
        own = [*relevant.get(post.id, ()), *([expected[post.id].article_id] if post.id in expected else [])]
        in_turn[min(map(turn_of.get, own), default=draw.randrange(len(news)))].append(post)
    for name, before in (("in turn", in_turn), ("all first", {0: posts})):
        started = time.process_time()
        live, sent = run_live(setup, [(before.get(turn, []), article) for turn, article in enumerate(news)])
        cost, shares = (time.process_time() - started) / len(news), []
        for via in ("link", "text"):
            wanted = [match for match in expected.values() if match.via == via]
            same = sum(one.post_id in live and live[one.post_id].article_id == one.article_id for one in wanted)
            shares.append(f"by {via} {same:,} of {len(wanted):,} ({same / len(wanted):.1%})")
        print(
            f"{stream.name}, {name}: {', '.join(shares)}; lost {len(expected.keys() - live.keys())}, "
            f"extra {len(live.keys() - expected.keys())}; "
            f"{sent / len(news):.0f} nominees and {1000 * cost:.1f} ms an article",
            flush=True,
        )


if __name__ == "__main__":
    for path in sys.argv[1:]:
        measure(Setup.load(), Path(path))
