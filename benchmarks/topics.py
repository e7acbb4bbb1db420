"""Topics: bursts found, false topics a day, and cost."""

import argparse
import gzip
import random
import resource
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from newsecho import Article, Post
from newsecho.batches.kinds import Reason
from newsecho.core.iteration import batched
from newsecho.core.settings import HISTORY
from newsecho.formats.reading import read_file
from newsecho.stages.changes import Unmatched
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho.topics.detector import TopicDetector

_START, _DAY = datetime(2026, 3, 2, tzinfo=UTC).timestamp(), 86_400
# A stream's posts in order of time, and the burst of each post that has one.
Stream = tuple[list[Post], dict[str, str]]


def post_at(number: int | str, text: str, seconds: float) -> Post:
    return Post(f"p{number}", text, datetime.fromtimestamp(_START + seconds, UTC), author=f"u{number}")


def made(chatter: Sequence[str], count: int, bursts: Sequence[Sequence[str]], seed: int = 0) -> Stream:
    """A day of chatter, with each burst spread over an hour at some time after the first six."""
    draw, labels = random.Random(seed), {}
    texts = draw.sample(list(chatter) * (count // len(chatter) + 1), count)
    posts = [post_at(number, text, draw.uniform(0, _DAY)) for number, text in enumerate(texts)]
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


def read_as_the_matcher_does(changes: Sequence[Unmatched]) -> None:
    """In `watch` the matcher splits and stems the posts first, and what follows it finds that work done."""
    for word in Tokenize().run([change.post for change in changes]).words:
        term_of(word)


def cost(data: Path, posts: int, rate: float, new_words: bool, alone: bool) -> None:
    """The load posts over and over, with a burst of 200 posts in every 50,000, and perhaps a new word in each post."""
    texts, draw = [post.text for post in read_file(data / "load/posts.jsonl.gz", Post)], random.Random(0)
    follow(TopicDetector(), [post_at(0, "compile the kernels #withahashtag", 0)])
    detector, spent, before = TopicDetector(), 0.0, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    def text_of(number: int) -> str:
        is_burst = number % 50_000 >= 49_800
        return f"{draw.choice(texts)} {f'quake{number // 50_000}' if is_burst else f'w{number}' * new_words}"

    for numbers in batched(range(posts), 1000):
        changes = [Unmatched(post_at(number, text_of(number), number / rate), Reason.LOW_SCORE) for number in numbers]
        if not alone:
            read_as_the_matcher_does(changes)
        started = time.process_time()
        detector.follow(changes)
        detector.advance()
        detector.expire(detector.rates.time, HISTORY.total_seconds())
        spent += time.process_time() - started
        if (done := numbers[-1] + 1) % (posts // 5) == 0:
            grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
            figures = f"{5e6 * spent / posts:.1f} µs a post, {grown:.0f} MB more at the peak"
            print(f"{done:,} posts, {done / rate / 3600:.1f} h: {figures}, {len(detector.topics)} topics", flush=True)
            spent = 0.0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cost", type=int, metavar="POSTS", help="time so many posts, a multiple of 5,000")
    parser.add_argument("--rate", type=float, default=1000, help="posts a second of the stream's own time")
    parser.add_argument("--known-words", action="store_true", help="give no post a word that was never seen")
    parser.add_argument("--alone", action="store_true", help="with no matcher before it, as in `serve monitor`")
    options = parser.parse_args()
    if options.cost:
        cost(options.data, options.cost, options.rate, not options.known_words, options.alone)
    else:
        for one in streams(options.data):
            judge(*one)
