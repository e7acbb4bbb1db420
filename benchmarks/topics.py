"""Topics: bursts found, false topics a day, and cost."""

import argparse
import gzip
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.topics_cost import DAY, cost, opened, post_at, week
from newsecho import Article, Post
from newsecho.batches.kinds import Reason
from newsecho.core.iteration import batched
from newsecho.formats.reading import read_file
from newsecho.stages.changes import Unmatched
from newsecho.topics.detector import TopicDetector

# A stream's posts in order of time, and the burst of each post that has one.
Stream = tuple[list[Post], dict[str, str]]


def made(chatter: Sequence[str], count: int, bursts: Sequence[Sequence[str]], seed: int = 0) -> Stream:
    """A day of chatter, with each burst spread over an hour at some time after the first six."""
    draw, labels = random.Random(seed), {}
    texts = draw.sample(list(chatter) * (count // len(chatter) + 1), count)
    posts = [post_at(number, text, draw.uniform(0, DAY)) for number, text in enumerate(texts)]
    for name, burst in enumerate(bursts):
        start = draw.uniform(6 * 3600, 23 * 3600)
        own = [post_at(f"{name}-{n}", text, start + draw.uniform(0, 3600)) for n, text in enumerate(burst)]
        labels |= {post.id: str(name) for post in own}
        posts += own
    return sorted(posts, key=lambda post: post.created_at), labels


def labelled(folder: Path, labels: str, column: int) -> dict[str, list[str]]:
    texts = {post.id: post.text for post in read_file(folder / "posts.jsonl.gz", Post)}
    groups = defaultdict(list)
    for row in map(str.split, (folder / labels).read_text().splitlines()):
        if row[0] in texts and (len(row) < 3 or row[2] != "0"):
            groups[row[column]].append(texts.pop(row[0]))
    return groups


def streams(data: Path) -> Iterator[tuple[str, Stream]]:
    given = list(read_file(data / "bursts/posts.jsonl.gz", Post))
    labels = dict(map(str.split, (data / "bursts/events.tsv").read_text().splitlines()))
    yield "bursts", (given, labels)
    origin = given[0].created_at
    yield (
        "bursts, ten times as fast",
        ([replace(p, created_at=origin + (p.created_at - origin) / 10) for p in given], labels),
    )
    with gzip.open(data / "load/posts.jsonl.gz", "rt") as lines:
        is_crisis = ['"crisislex' in line for line in lines]
    load = [post.text for post in read_file(data / "load/posts.jsonl.gz", Post)]
    chatter = [text for text, crisis in zip(load, is_crisis, strict=True) if not crisis]
    crises = list(labelled(data / "bursts", "events.tsv", 1).values())
    yield "the same bursts at other times", made(chatter, 20_000, crises, 1)
    yield "among ten times the chatter", made(chatter, 200_000, crises, 2)
    draw = random.Random(0)
    rumours = [draw.sample(one, 34) for one in labelled(data / "threads", "events.tsv", 1).values()]
    yield "rumour threads, replies too", made(chatter, 20_000, rumours)
    signal = [one[:40] for one in labelled(data / "streams/signal", "qrels.tsv", 1).values() if len(one) >= 20]
    yield "tweets on Signal-1M articles", made(chatter, 20_000, signal)
    tags = ("#sandy", "#bostonmarathon", "#yycflood", "#bigwet", "#oklahoma", "#westtx")
    tagged = [[text for text in load if tag in text.lower()][:40] for tag in tags]
    yield "tagged crises of the load posts", made(chatter, 20_000, [one for one in tagged if len(one) >= 20])
    with gzip.open(data / "portuguese/corpus.txt.gz", "rt") as lines:
        short = list(dict.fromkeys(line.strip() for line in lines if 20 < len(line) < 200))
    yield "Portuguese: sentences of news", made(short, 20_000, list(portuguese_events(data)))
    yield "no burst: 20,000 a day", made(load, 20_000, [])
    yield "no burst: 100,000 a day", made(load, 100_000, [])
    yield "no burst: Portuguese, 20,000", made(short, 20_000, [], 1)


def portuguese_events(data: Path) -> Iterator[list[str]]:
    events = dict(map(str.split, (data / "grouping/cstnews/events.tsv").read_text().splitlines()))
    sentences = defaultdict(list)
    for article in read_file(data / "grouping/cstnews/news.jsonl.gz", Article):
        sentences[events[article.id]] += [one for one in article.text.replace("\n", " ").split(". ") if len(one) > 40]
    yield from [one[:40] for one in sentences.values() if len(one) >= 30][:13]


def follow(detector: TopicDetector, posts: Sequence[Post]) -> None:
    for batch in batched(posts, 2048):
        detector.follow([Unmatched(post, Reason.LOW_SCORE) for post in batch])
        detector.advance()


def judge(name: str, stream: Stream) -> None:
    """A topic is a burst's if over half of its posts are, and false if no burst has that many."""
    (posts, labels), detector = stream, TopicDetector()
    follow(detector, posts)
    by_post, purities, recalls, repeated, false = {}, [], [], 0, 0
    for topic in detector.topics.values():
        burst, own = Counter(map(labels.get, topic.posts)).most_common(1)[0]
        if burst is None or own <= len(topic.posts) / 2:
            false += 1
            continue
        purities.append(own / len(topic.posts))
        if burst in by_post:
            repeated += 1
            continue
        times = [post.created_at.timestamp() for post in posts if labels.get(post.id) == burst]
        by_post[burst] = sum(one <= topic.record.at for one in times)
        recalls.append(own / len(times))
    figures = f"{false} false"
    if by_post:
        figures = (
            f"{len(by_post)} of {len(set(labels.values()))} found, by post {statistics.median(by_post.values()):g}, "
            f"{repeated} repeated, {figures}, own posts {statistics.mean(purities):.0%} (least {min(purities):.0%}), "
            f"{statistics.mean(recalls):.0%} of a burst's posts"
        )
    print(f"{name:34}{figures}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    runs = parser.add_mutually_exclusive_group()
    runs.add_argument("--cost", type=int, metavar="POSTS", help="time so many posts, a multiple of 5,000")
    runs.add_argument("--week", action="store_true", help="time seven days, which takes hours at the full rate")
    parser.add_argument("--rate", type=float, default=1000, help="posts a second of the stream's own time")
    parser.add_argument("--known-words", action="store_true", help="give no post a word that was never seen")
    parser.add_argument("--alone", action="store_true", help="with no matcher before it, as in `serve monitor`")
    options = parser.parse_args()
    if options.cost or options.week:
        with opened(options.data, new_words=not options.known_words, alone=options.alone or options.week) as load:
            week(load, options.rate) if options.week else cost(load, options.cost, options.rate)
    else:
        for one in streams(options.data):
            judge(*one)
