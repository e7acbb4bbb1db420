"""The matcher's throughput, JSON in to JSON out, against the rivals'."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
from gensim.models import KeyedVectors

from benchmarks import rivals
from benchmarks.workloads import Workloads
from newsecho import Article, Post, load_model
from newsecho.formats.reading import encode_records
from newsecho.offline.evaluation.variations import summarised
from newsecho.text.tokenizer import Tokenizer

_RIVAL_POSTS = 3000
_RIVAL_BATCH = 1024


def time_match(news: Path, posts: Path, *options: str) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.one_match", str(news), str(posts), *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _rate(rival: Callable[[Sequence[str]], rivals.Best], news: Sequence[Article], posts: Sequence[Post]) -> float:
    """Posts per CPU second. A rival writes only its top 5% of matches, as few as newsecho does."""
    lines, decode = encode_records(posts).splitlines(), msgspec.json.Decoder(Post).decode
    rival([post.text for post in posts[:20]])
    start = time.process_time()
    for first in range(0, len(lines), _RIVAL_BATCH):
        batch = [decode(line) for line in lines[first : first + _RIVAL_BATCH]]
        places, scores = rival([post.text for post in batch])
        kept = np.flatnonzero(scores >= np.quantile(scores, 0.95))
        msgspec.json.Encoder().encode_lines([(batch[n].id, news[places[n]].id, float(scores[n])) for n in kept])
    return len(posts) / (time.process_time() - start)


def _indexes(news: Sequence[Article], language: str = "english") -> tuple[rivals.Bm25, rivals.Transformer]:
    # Whole articles would take five times as long to encode, and a post would cost the same.
    return rivals.Bm25(news, language), rivals.Transformer(list(map(summarised, news)))


def _bare_rate(bm25: rivals.Bm25, posts: Sequence[Post]) -> float:
    """bm25s at its best: one call on texts in memory, with their links left in and nothing written."""
    texts, start = [post.text for post in posts], time.process_time()
    bm25.top(bm25.bare_words(texts), 1)
    return len(posts) / (time.process_time() - start)


def _row(name: str, rate: float, hybrid: float) -> None:
    print(f"| {name} | {rate:,.0f} | {rate / hybrid:.3g} |", flush=True)


def rivals_side_by_side(loads: Workloads) -> None:
    news, posts, model = loads.news, loads.posts, load_model()
    bm25, transformer = _indexes(news)
    files = loads.write("news", news), loads.write("posts", posts)
    # Interleaved, so that a change in the machine's pace touches both alike.
    rounds = [
        (
            _rate(rivals.Hybrid(bm25, transformer), news, posts[::33]),
            time_match(*files),
            time_match(*files, "1", "no-verify"),
            _rate(bm25, news, posts),
            _bare_rate(bm25, posts),
        )
        for _ in range(3)
    ]
    hybrids, defaults, fast_runs, bm25_rates, bare_rates = zip(*rounds, strict=True)
    hybrid = float(np.median(hybrids))
    ours, fast = (
        {name: float(np.median([run[name] for run in runs])) for name in runs[0]} for runs in (defaults, fast_runs)
    )
    print("| System | Posts per CPU second | Times the hybrid |")
    _row("newsecho", len(posts) / ours["match"], hybrid)
    _row("newsecho --no-verify", len(posts) / fast["match"], hybrid)
    _row("BM25 (bm25s)", float(np.median(bm25_rates)), hybrid)
    _row("BM25 (bm25s) on bare texts", float(np.median(bare_rates)), hybrid)
    _row("MiniLM", _rate(transformer, news, posts[::33]), hybrid)
    _row("Hybrid", hybrid, hybrid)
    cascade = rivals.TextbookCascade(news, model)
    _row("Textbook WMD cascade", _rate(cascade, news, posts[::100]), hybrid)
    vectors, tokenize = KeyedVectors(model.dim), Tokenizer()
    vectors.add_vectors(model.words, np.array(model.table))
    start = time.process_time()
    for post, lead in zip(posts[:2000], cascade.leads, strict=False):
        vectors.wmdistance(tokenize(post.text), lead)
    _row("gensim, one pair for each post", 2000 / (time.process_time() - start), hybrid)
    print(f"Indexing {len(news):,} articles: {ours['index']:.1f} CPU s. Peak memory: {ours['megabytes']:,.0f} MB.")


def other_inputs(loads: Workloads) -> None:
    english = rivals.Hybrid(*_indexes(loads.news))
    summaries = [summarised(article) for article in loads.news]
    related = loads.news_related(60_000)
    half = len(related) // 2
    inputs = [
        ("Against summaries", rivals.Hybrid(*_indexes(summaries)), summaries, loads.posts),
        ("All news-related", english, loads.news, related[:half]),
        ("The same, after as many others", english, loads.news, related[half:], related[:half]),
        ("All news-related, and retweets", english, loads.news, loads.retweets(30_000)),
        ("Dated, over four days", english, *loads.dated()),
        ("2,000 characters a post", english, loads.news, loads.long(1000)),
        ("Only 1,000 posts", english, loads.news, loads.posts[:1000]),
    ]
    if (loads.data / "portuguese").is_dir():
        news, posts = loads.portuguese()
        inputs.append(("Portuguese", rivals.Hybrid(*_indexes(news, "portuguese")), news, posts))
    print("| Input | Posts per CPU second | Times the hybrid |")
    for name, hybrid, news, posts, *earlier in inputs:
        files = loads.write("news", news), loads.write("posts", posts)
        seconds = time_match(*files, "1", "verify", *(str(loads.write("earlier", some)) for some in earlier))["match"]
        sample = posts[:: max(sum(len(post.text) for post in posts) // (100 * _RIVAL_POSTS), 1)]
        _row(name, len(posts) / seconds, _rate(hybrid, news, sample))
