"""Speed and memory of `newsecho read` on each format, and how soon it refuses input past its limits.

python -m benchmarks.readers DATA/load/posts.jsonl.gz DATA/wire [--against CHECKOUT]
"""

import argparse
import csv
import gzip
import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pyarrow
import zstandard
from pyarrow import parquet

NEWSECHO = Path(sys.executable).with_name("newsecho")
# Started from a small process, since a child's peak memory counts what its parent held when it forked.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "wb"))
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Run(NamedTuple):
    records: int
    cpu_seconds: float
    peak_mb: float
    seconds: float
    complaint: str


def read(content: bytes | list[bytes], flag: str = "--posts", checkout: Path | None = None) -> Run:
    """One file or several. With `checkout`, by the code in that other copy of the project."""
    with tempfile.TemporaryDirectory() as folder:
        files = [content] if isinstance(content, bytes) else content
        sources, output = [Path(folder, f"input{number}") for number in range(len(files))], Path(folder, "output")
        for source, file in zip(sources, files, strict=True):
            source.write_bytes(file)
        paths = {"PYTHONPATH": f"{checkout / 'shared'}{os.pathsep}{checkout / 'services'}"} if checkout else {}
        start = time.perf_counter()
        command = [sys.executable, "-c", MEASURE, output, NEWSECHO, "read", flag, *sources]
        done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | paths)
        seconds = time.perf_counter() - start
        cpu_seconds, peak_mb = map(float, done.stdout.split())
        complaint = done.stderr.partition("\n")[0].partition(": ")[2]
        return Run(output.read_bytes().count(b"\n"), cpu_seconds, peak_mb, seconds, complaint)


def several_files(posts: list[dict[str, str]]) -> Iterator[tuple[str, list[bytes]]]:
    """Files whose ids must be compared with one another's."""

    def lines(rows: Iterable[dict[str, str]], ids: Iterable[object] = ()) -> bytes:
        renamed = (row | {"id": str(new)} for row, new in zip(rows, ids, strict=False)) if ids else rows
        return "".join(json.dumps(row) + "\n" for row in renamed).encode()

    quarter, half = len(posts) // 4, len(posts) // 2
    yield "The posts in four files", [lines(posts[at : at + quarter]) for at in range(0, len(posts), quarter)]
    yield "Four times as many", [lines(posts, count(file * len(posts))) for file in range(4)]
    yield "Two files with X's ids", [lines(posts, count((file + 1) * 10**18 + 1, 1000)) for file in range(2)]
    yield "The same posts twice", [lines(posts)] * 2
    yield "The same posts twice, shuffled", [lines(posts), lines(random.Random(0).sample(posts, len(posts)))]
    yield "Two files that both count from 1", [lines(some, count(1)) for some in (posts[:half], posts[half:])]


def compare(posts: list[dict[str, str]], wire: Path, checkout: Path) -> None:
    """The least CPU time of five alternating runs."""
    print("| Input | Other, s | This, s | Change |\n|---|--:|--:|--:|")
    for name, files in chain(
        ((name, [head + body]) for name, head, body in formats(posts, wire)), several_files(posts)
    ):
        times = [[read(files, checkout=one).cpu_seconds for one in (checkout, None)] for _ in range(5)]
        other, this = map(min, zip(*times, strict=True))
        print(f"| {name} | {other:.2f} | {this:.2f} | {this / other - 1:+.0%} |", flush=True)


def formats(posts: list[dict[str, str]], wire: Path) -> Iterator[tuple[str, bytes, bytes]]:
    """Each format's name, its header, and a body that can be repeated."""
    rows = [post | {"created_at": "2027-01-20T09:30:00Z", "lang": "en", "author": "a", "likes": 3} for post in posts]
    yield "JSON Lines", b"", "".join(json.dumps(row) + "\n" for row in rows).encode()
    yield "JSON arrays, indented", b"", json.dumps(rows, indent=2).encode()
    table = io.StringIO()
    times = (datetime(2027, 1, 13, tzinfo=UTC) + timedelta(seconds=10 * number) for number in range(len(posts)))
    csv.writer(table, delimiter=";").writerows(
        [post["id"], post["text"], f"{moment:%d/%m/%Y %H:%M:%S}"] for post, moment in zip(posts, times, strict=True)
    )
    yield "CSV with dd/mm/yyyy", b"id;text;date\n", table.getvalue().encode()
    events = (wire / "bluesky/expected_v1.jsonl").read_bytes().splitlines(keepends=True)
    post_events = [line for line in events if b'"collection":"app.bsky.feed.post"' in line]
    yield "Jetstream v1, posts", b"", b"".join(post_events) * 2000
    yield "Jetstream v2, posts", b"", b"".join(map(as_version_2, post_events)) * 2000
    yield "Jetstream v1, all events", b"", b"".join(events) * 800
    yield "X v2 pages", b"", (wire / "twitter_v2/brexit.jsonl").read_bytes() * 150
    stream = (wire / "twitter_v2/streaming_output_with_error.jsonl").read_bytes().splitlines(keepends=True)
    yield "X v2 stream", b"", b"".join(stream[:-1]) * 2000
    tweets = (wire / "twitter_v1/public_api_sample.json").read_bytes()
    yield "X v1.1", b"", tweets * 700
    items = [{"tweet": json.loads(line) | {"user": None}} for line in tweets.splitlines()]
    yield "X archive", b"window.YTD.tweets.part0 = ", json.dumps(items * 500, indent=2).encode()
    yield "Mastodon", b"", (wire / "mastodon/statuses.jsonl").read_bytes() * 1200


def packed_formats(posts: list[dict[str, str]]) -> Iterator[tuple[str, bytes, bytes]]:
    """The name of each format that cannot be repeated, a file of it, and one four times as long."""
    for name, write in (("JSON Lines in zstd", as_zstd), ("Parquet", as_parquet), ("xlsx", as_workbook)):
        rows = [
            {"id": str(number), "text": post["text"], "date": "2027-01-20T09:30:00Z"}
            for number, post in enumerate(posts)
        ]
        yield name, write(rows[: len(rows) // 4]), write(rows)


def as_zstd(rows: list[dict[str, str]]) -> bytes:
    return zstandard.compress("".join(json.dumps(row) + "\n" for row in rows).encode())


def as_parquet(rows: list[dict[str, str]]) -> bytes:
    parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO(), compression="zstd")
    return file.getvalue()


def as_workbook(rows: list[dict[str, str]]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in (rows[0], *(row.values() for row in rows)):
        # A workbook cannot hold control characters, and takes a leading = for a formula.
        sheet.append(["".join(filter(str.isprintable, cell)).lstrip("=") for cell in cells])
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_version_2(line: bytes) -> bytes:
    event = json.loads(line)
    payload = {"$type": "#commit", "seq": 1, "did": event["did"], "time": "2026-07-04T14:38:08Z", **event["commit"]}
    return json.dumps({"$type": "message", "payload": payload}).encode() + b"\n"


def excesses() -> Iterator[tuple[str, bytes, str]]:
    yield "A JSON line of 200 MB", b'{"id":"1","text":"' + b"a" * (200 << 20) + b'"}\n', "--posts"
    yield "A CSV row of 200 MB", b"id,text\n1," + b"a" * (200 << 20) + b"\n", "--posts"
    yield "JSON nested a million deep", b'{"a":' * 1_000_000, "--posts"
    yield "XML nested a million deep", b"<rss>" + b"<a>" * 1_000_000, "--news"
    yield "A gzip bomb of 1 GB", gzip.compress(b"\n" * (32 << 20)) * 32, "--posts"
    yield "A zstd bomb of 1 GB", zstandard.compress(b"\n" * (32 << 20)) * 32, "--posts"
    yield "A Parquet bomb of 200 MB", as_parquet([{"id": "1", "text": "a" * (1 << 20)}] * 200), "--posts"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, help="Gzipped JSON Lines of plain posts")
    parser.add_argument("wire", type=Path, help="A folder of captures")
    parser.add_argument("--against", type=Path, help="Only compare with the code in this other checkout")
    arguments = parser.parse_args()
    posts = [json.loads(line) for line in gzip.decompress(arguments.posts.read_bytes()).splitlines()]
    if arguments.against:
        compare(posts, arguments.wire, arguments.against)
        return
    print("| Format | Posts | Posts per CPU second | Peak MB | Peak MB on a quarter |\n|---|--:|--:|--:|--:|")
    repeated = ((name, header + body, header + body * 4) for name, header, body in formats(posts, arguments.wire))
    for name, *files in chain(repeated, packed_formats(posts)):
        small, large = map(read, files)
        if large.complaint:
            sys.exit(f"{name}: {large.complaint}")
        rate = large.records / large.cpu_seconds
        print(f"| {name} | {large.records:,} | {rate:,.0f} | {large.peak_mb:.0f} | {small.peak_mb:.0f} |")
    print("\n| Input | Seconds | Peak MB | Message |\n|---|--:|--:|---|")
    for name, content, flag in excesses():
        run = read(content, flag)
        print(f"| {name} | {run.seconds:.2f} | {run.peak_mb:.0f} | {run.complaint} |")


if __name__ == "__main__":
    main()
