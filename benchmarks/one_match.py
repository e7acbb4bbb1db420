"""One run of `newsecho match` in a fresh process, with indexing and matching timed apart. Prints JSON.

Any further files hold posts that are matched first and not timed, as in a stream that has been running for a while.
"""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

from newsecho import Article, Matcher, Post, Settings
from newsecho.stages.setup import Setup
from newsecho_services import sample
from newsecho_services.drivers.files.match import load_news, stream_posts
from newsecho_services.drivers.files.output import make_writer
from newsecho_services.infra.console.files import InputFiles


def main(news: str, posts: str, jobs: str = "1", verify: str = "verify", *earlier: str) -> None:
    setup, files = Setup.load(settings=Settings(verify=verify == "verify")), InputFiles()
    # Loads the compiled kernels and word lists, which a process does once. The word caches stay cold.
    warm = Matcher(setup)
    warm.add_news(next(files.batches([str(sample.NEWS)], Article)))
    warm.match(next(files.batches([str(sample.POSTS)], Post)))
    start, began = time.process_time(), time.perf_counter()
    matcher = load_news(setup, files, [news], int(jobs))
    figures = {"index": time.process_time() - start, "index_wall": time.perf_counter() - began}
    for batch in files.batches(earlier, Post):
        matcher.decide(batch)
    start, began = time.process_time(), time.perf_counter()
    with Path(os.devnull).open("w") as sink, contextlib.redirect_stdout(sink):
        stream_posts(matcher, files, [posts], make_writer("jsonl"), jobs=int(jobs))
    figures |= {"match": time.process_time() - start, "wall": time.perf_counter() - began}
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print(json.dumps(figures | {"megabytes": int(peak.split()[1]) / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
