"""What ten times the articles cost in time, memory, recall and pauses."""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np

from benchmarks.speed_matching import time_match
from benchmarks.workloads import Workloads
from newsecho import Article, Matcher, Post, Settings
from newsecho.offline.evaluation.labelled import load_labelled
from newsecho.scoring.candidates import CONTENDERS

_STREAMS = ("signal", "events", "factchecks")


def ten_times_the_articles(loads: Workloads) -> None:
    pieces, posts = loads.pieces(), loads.write("posts", loads.posts)
    print("| Articles | Indexing, CPU s | Peak MB | µs a post |")
    for name, news in (("whole", loads.news), ("pieces", pieces[:10_000]), ("pieces", pieces)):
        figures = time_match(loads.write("news", news), posts, "1", "no-verify")
        each = figures["match"] / len(loads.posts) * 1e6
        print(f"| {len(news):,} {name} | {figures['index']:.1f} | {figures['megabytes']:,.0f} | {each:.0f} |")
    _pauses(pieces)
    if (loads.data / "streams").is_dir():
        _recalls(loads, pieces)


def _pauses(pieces: list[Article]) -> None:
    keep, pauses = timedelta(seconds=len(pieces)), []
    matcher = Matcher(keep=keep)
    matcher.add_news(pieces)
    for first in range(0, 30_000, 10):
        later = [
            Article(f"later {one.id}", one.title, one.text, one.published + keep) for one in pieces[first : first + 10]
        ]
        start = time.perf_counter()
        matcher.add_news(later)
        pauses.append((time.perf_counter() - start) * 1000)
    median, p99, worst = np.percentile(pauses, [50, 99, 100])
    print(f"Adding 10 articles, with expiry, at 100,000: median {median:.1f} ms, p99 {p99:.0f}, worst {worst:.0f}.")


def _recalls(loads: Workloads, pieces: list[Article]) -> None:
    """The same posts at both sizes. A labelled stream's own articles are added to the pieces."""
    retold = loads.news_related(5000, among=1000)
    sources = {post.id: {f"{post.id.split()[0]} {part}" for part in range(10)} for post in retold}
    streams = [load_labelled(loads.data / "streams" / name) for name in _STREAMS]
    matcher = Matcher(settings=Settings(min_score=0, top=CONTENDERS, verify=False))
    print(f"| A right story is among the contenders | Retold headlines | {' | '.join(_STREAMS)} |")
    for more in (pieces[:10_000], pieces[10_000:]):
        matcher.add_news(more)
        recalls = [_recall(matcher, retold, sources)]
        for stream in streams:
            matcher.add_news(stream.news)
            recalls.append(_recall(matcher, stream.posts, stream.relevant()))
            matcher.add_news(Article(article.id, deleted=True) for article in stream.news)
        print(f"| {len(matcher.window):,} pieces | {' | '.join(f'{one:.3f}' for one in recalls)} |", flush=True)


def _recall(matcher: Matcher, posts: Sequence[Post], right: Mapping[str, set[str]]) -> float:
    window, posts = matcher.window, [post for post in posts if post.id in right]
    found = 0
    for place, matches in matcher.decide(posts).matches.items():
        stories = {window[window.slot_of(article)].story_id for article in right[posts[place].id]}
        found += any(match.story_id in stories for match in matches)
    return found / len(posts)
