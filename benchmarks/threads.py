"""What replies gain from their parents on real threads, and whether the order or the driver changes the result.

python -m benchmarks.threads DATA/threads [found|orders|kafka|viral]

The folder has `posts.jsonl.gz`, and `events.tsv` with each post's event. It has no articles. Those in
`threads_news.jsonl` are model-written summaries of its eight events: test input, and no record of the facts.
"""

import argparse
import contextlib
import random
import resource
import signal
import tempfile
import time
from pathlib import Path

import msgspec

from deploy.local.servers import kafka_server, redis_server
from newsecho import Article, Match, Matcher, Post, read_file
from newsecho.core.iteration import batched
from newsecho.core.records import Retraction, epoch_seconds
from newsecho.stages.setup import Setup
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import Deployment, wait_for
from tests.services.in_process import await_watermark
from tests.services.stream import standing

NEWS = list(read_file(Path(__file__).with_name("threads_news.jsonl"), Article))
PARTS = ("found", "orders", "kafka", "viral")
# By post: the article, the way and the score.
Result = dict[str, tuple[str, str, float]]


def matcher_with_news(setup: Setup) -> Matcher:
    matcher = Matcher(setup)
    matcher.add_news(NEWS)
    return matcher


def result_of(records: list[Match | Retraction] | list[dict[str, object]]) -> Result:
    matches = standing(msgspec.to_builtins(records)).values()
    return {one["post_id"]: (one["article_id"], one["via"], one["score"]) for one in matches}


def differences(one: Result, other: Result) -> int:
    same = [key for key in one.keys() & other.keys() if one[key][:2] == other[key][:2]]
    return len(one.keys() | other.keys()) - sum(abs(one[key][2] - other[key][2]) <= 1e-4 for key in same)


def nearest(posts: list[Post], article: Article) -> Post:
    return min(posts, key=lambda post: abs(epoch_seconds(post.time) - epoch_seconds(article.published)))


def report_found(setup: Setup, posts: list[Post], events: dict[str, str]) -> None:
    """Every post of a thread counts as being about its event. Only with no window can it match another."""
    event_of = {article.id: events[nearest(posts, article).id] for article in NEWS}
    everything, replies = {post.id for post in posts}, {post.id for post in posts if post.reply_to}
    groups = {"all": everything, "first posts": everything - replies, "replies": replies}
    for window in (setup.settings.window, None):
        for inherit in (False, True):
            found = result_of(matcher_with_news(setup.with_settings(inherit=inherit, window=window)).match(posts))
            shares = (f"{len(ids & found.keys()) / len(ids):.1%} of {name}" for name, ids in groups.items())
            wrong = sum(event_of[article] != events[post] for post, (article, *_) in found.items())
            print(f"window {window}, inherit {inherit}: {', '.join(shares)}; {wrong} under another event", flush=True)


def report_orders(setup: Setup, posts: list[Post], expected: Result) -> None:
    orders = {"reversed": posts[::-1]}
    orders |= {f"shuffled {seed}": random.Random(seed).sample(posts, len(posts)) for seed in range(3)}
    for name, order in orders.items():
        matcher = matcher_with_news(setup)
        streamed = [record for some in batched(order, 50) for record in matcher.match(some)]
        at_once = matcher_with_news(setup).match(order)
        retractions = sum(isinstance(record, Retraction) for record in at_once)
        print(f"{name}: {differences(result_of(streamed), expected)} posts differ 50 at a time,", end=" ")
        print(f"{differences(result_of(at_once), expected)} at once, with {retractions} retractions", flush=True)


def report_kafka(posts: list[Post], expected: Result) -> None:
    """Shuffled, on four partitions, with two replicas of `score`."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka, redis = kafka_server(folder / "kafka"), redis_server(folder / "redis")
        for server in (kafka, redis):
            server.start()
            stack.callback(server.stop, signal.SIGKILL)
        deployment = stack.enter_context(Deployment(Cluster(kafka.address), f"redis://{redis.address}", folder))
        for stages in (("index", "tokenize", "embed", "prefilter"), ("score",), ("score",)):
            # The events span months, and all their articles must stay.
            deployment.start("serve", *stages, "--backlog", "52w").wait_until_ready()
        wait_for(lambda: deployment.members("score") == 2, "the second replica")
        deployment.send(NEWS, random.Random(0).sample(posts, len(posts)))
        await_watermark(deployment, seconds=600)
        found = result_of(deployment.values(Topic.MATCHES))
        print(f"Kafka: {len(found):,} posts matched, {differences(found, expected)} differ", flush=True)


def report_viral(setup: Setup, most: int) -> None:
    parent, deletion = [Post("parent", NEWS[0].title)], [Post("parent", deleted=True)]
    for count in (most // 4, most):
        replies = [Post(f"reply-{n}", "so true", author=f"author-{n}", reply_to="parent") for n in range(count)]
        for name, posts in (("after", parent + replies), ("before", replies + parent)):
            matcher, started = matcher_with_news(setup), time.process_time()
            matched = len(matcher.match(posts))
            middle = time.process_time()
            retracted = len(matcher.match(deletion))
            print(
                f"{count:,} replies {name} their parent: {matched:,} matches in {middle - started:.1f} CPU s,", end=" "
            )
            print(f"{retracted:,} retractions in {time.process_time() - middle:.1f}", flush=True)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"{', '.join(PARTS)}; default all")
    parser.add_argument("--replies", type=int, default=200_000, help="of the viral post")
    arguments = parser.parse_args()
    setup, posts = Setup.load(), list(read_file(arguments.folder / "posts.jsonl.gz", Post))
    expected = result_of(matcher_with_news(setup).match(posts))
    if "found" in arguments.parts:
        lines = (arguments.folder / "events.tsv").read_text().splitlines()
        report_found(setup, posts, dict(line.split("\t") for line in lines))
    if "orders" in arguments.parts:
        report_orders(setup, posts, expected)
    if "kafka" in arguments.parts:
        report_kafka(posts, expected)
    if "viral" in arguments.parts:
        report_viral(setup, arguments.replies)


if __name__ == "__main__":
    main()
