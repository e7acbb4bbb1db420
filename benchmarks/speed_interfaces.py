"""The commands and the Python API, timed as a user meets them."""

import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path

import msgspec

from benchmarks.speed_matching import time_match
from benchmarks.workloads import Workloads
from newsecho import Matcher, Post, Settings, distance
from newsecho.core.iteration import batched
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import Ledger

_NEWSECHO = Path(sys.executable).with_name("newsecho")


def _median_seconds(call: Callable[[int], object], repeats: int) -> float:
    times = []
    for repeat in range(repeats):
        start = time.perf_counter()
        call(repeat)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _command(name: str, *command: object, repeats: int = 3) -> None:
    seconds = _median_seconds(
        lambda _: subprocess.run(list(map(str, command)), check=True, capture_output=True), repeats
    )
    print(f"| {name} | {seconds:.2f} s |", flush=True)


def interfaces(loads: Workloads) -> None:
    news, posts = loads.data / "load/news.jsonl.gz", loads.data / "load/posts.jsonl.gz"
    files = ("--news", news, "--posts", posts)
    print("| Call | Wall time |")
    _command("newsecho --help", _NEWSECHO, "--help", repeats=9)
    _command("newsecho demo", _NEWSECHO, "demo")
    _command("newsecho distance", _NEWSECHO, "distance", loads.posts[0].text, loads.posts[1].text)
    _command("newsecho match, 10,000 articles and 100,000 posts", _NEWSECHO, "match", *files, repeats=1)
    _command("newsecho search, the same", _NEWSECHO, "search", "--article", loads.news[0].id, *files, repeats=1)
    few = ("--news", loads.write("news", loads.news[:100]), "--posts", loads.write("posts", loads.posts[:1000]))
    _command("newsecho match, 100 articles and 1,000 posts", _NEWSECHO, "match", *few)
    _command("newsecho search, the same", _NEWSECHO, "search", "--article", loads.news[0].id, *few)
    if (streams := loads.data / "streams").is_dir():
        _command("newsecho evaluate, claims-pt", _NEWSECHO, "evaluate", streams / "claims-pt", repeats=1)
        _command("newsecho evaluate, signal", _NEWSECHO, "evaluate", streams / "signal", repeats=1)
        fitted = ("--out", loads.write("fitted", []))
        _command("newsecho calibrate, signal", _NEWSECHO, "calibrate", streams / "signal", *fitted, repeats=1)
    matcher, related = Matcher(), loads.news_related(1100)
    matcher.add_news(loads.news)
    model, long = matcher.setup.model, loads.long(51)
    for name, call, repeats in (
        ("Matcher.match, one post", lambda n: matcher.match(loads.posts[n : n + 1]), 1000),
        ("Matcher.match, one news-related post", lambda n: matcher.match(related[n : n + 1]), 1000),
        ("Matcher.match, 1,000 posts", lambda n: matcher.match(loads.posts[1000 * n : 1000 * (n + 1)]), 50),
        ("distance, a post and a headline", lambda n: distance(loads.posts[0].text, loads.news[n].title, model), 200),
        ("Matcher.match, one post of 2,000 characters", lambda n: matcher.match(long[n : n + 1]), 50),
        ("distance, two texts of 2,000 characters", lambda n: distance(long[n].text, long[n + 1].text, model), 50),
    ):
        print(f"| {name} | {_median_seconds(call, repeats) * 1000:.2f} ms |", flush=True)


def _cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def _fresh(matcher: Matcher) -> Matcher:
    """With the same news, and no memory of posts."""
    matcher.ledger = Ledger(inheritance=Inheritance.of(matcher.setup))
    return matcher


def frames(loads: Workloads, rows: int = 1_000_000) -> None:
    """`match_frame` against `match` on ready-made posts, with no sentence encoder to hide the difference."""
    import pandas
    import polars
    import pyarrow

    matcher = Matcher(settings=Settings(verify=False))
    news, dated = loads.dated()
    matcher.add_news(news)
    # Or the first call alone would pay for learning the words.
    _fresh(matcher).match(dated)
    # As tables usually are: with whole numbers for ids, and a column of times.
    repeated = enumerate(islice(cycle(dated), rows))
    posts = [Post(str(n), one.text, one.created_at, author=f"user{n % 5000}") for n, one in repeated]
    columns = {name: [getattr(post, name) for post in posts] for name in ("text", "created_at", "author")}
    columns["id"] = list(range(len(posts)))
    calls = {"match": lambda: _fresh(matcher).match(posts)}
    for name, make in ("pandas", pandas.DataFrame), ("Polars", polars.DataFrame), ("Arrow", pyarrow.table):
        calls[f"match_frame, {name}"] = partial(matcher.match_frame, make(columns))
    times = {name: _cpu_seconds(call) for name, call in calls.items()}
    print(f"| {len(posts):,} posts, by CPU time | Posts a second | Of match's rate |")
    for name, seconds in times.items():
        print(f"| {name} | {len(posts) / seconds:,.0f} | {times['match'] / seconds:.0%} |", flush=True)


def http(loads: Workloads, count: int = 30_000, size: int = 100) -> None:
    """Requests to `watch --http`, one after another, against `match` on the same posts in one call."""
    warm, posts = loads.posts[-5000:], loads.posts[:count]
    print(f"| {count:,} posts, {size} a request | Posts a CPU second | Of match's rate | Posts a second of wall time |")
    for verify in False, True:
        matcher, option = Matcher(settings=Settings(verify=verify)), "--verify" if verify else "--no-verify"
        matcher.add_news(loads.news)
        matcher.match(warm)
        alone = _cpu_seconds(partial(matcher.match, posts))
        print(f"| match {option} | {count / alone:,.0f} | 100% | |", flush=True)
        # Each route has a server of its own, so that neither finds what the other has left in a cache.
        for route in "/api/match", "/api/posts":
            with _server(loads, option) as connection:
                _send(connection, route, warm, size)
                cpu, wall = _server_seconds(connection), time.perf_counter()
                _send(connection, route, posts, size)
                cpu, wall = _server_seconds(connection) - cpu, time.perf_counter() - wall
            print(f"| POST {route} | {count / cpu:,.0f} | {alone / cpu:.0%} | {count / wall:,.0f} |", flush=True)


@contextlib.contextmanager
def _server(loads: Workloads, *options: str) -> Iterator[HTTPConnection]:
    with tempfile.TemporaryDirectory() as state:
        command = [_NEWSECHO, "watch", "--http", "--port", "0", "--state", state, *options]
        command += ["--news", loads.data / "load/news.jsonl.gz"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = next(filter(None, map(re.compile(r"page is at http://(\S+)/").search, server.stderr)))
                yield HTTPConnection(address[1])
            finally:
                server.kill()


def _send(connection: HTTPConnection, route: str, posts: list[Post], size: int) -> None:
    for some in batched(posts, size):
        connection.request("POST", route, msgspec.json.encode({"posts": some}), {"Content-Type": "application/json"})
        if (answer := msgspec.json.decode(connection.getresponse().read())).get("errors") != []:
            raise RuntimeError(f"{route} did not take every post: {answer!s:.300}")


def _server_seconds(connection: HTTPConnection) -> float:
    connection.request("GET", "/metrics")
    return float(re.search(rb"^process_cpu_seconds_total (.+)", connection.getresponse().read(), re.MULTILINE)[1])


def cores(loads: Workloads) -> None:
    """The load posts five times over, so that starting the workers is a small part."""
    files = loads.write("news", loads.news), loads.write("posts", loads.posts * 5)
    # The ratio of one pair of runs varies by a tenth, so they alternate, as the rivals do.
    rounds = [[time_match(*files, jobs, "no-verify") for jobs in "12"] for _ in range(3)]
    for name, key in ("Indexing", "index_wall"), ("Matching 500,000 posts with --no-verify", "wall"):
        one, two = (statistics.median(run[key] for run in runs) for runs in zip(*rounds, strict=True))
        print(f"{name}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times.")
