"""What a refresh does to average precision on the English streams: as they are, and once their posts have drifted.

    python -m benchmarks.alignment_refresh DATA [--drift]

It learns from the posts of load/ and of the streams, with no labels. With --drift, half of all posts spell 300 words
of the streams' headlines in a way that no model has seen.
"""

import argparse
import random
import re
import tempfile
import zlib
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from benchmarks.streams import ENGLISH, run_matcher
from newsecho import Bridging, Post, Settings, read_file
from newsecho.lexicon.store import Store
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho.offline.evaluation.report import judge_best
from newsecho.offline.refresh.candidate import make_candidate, train_post_space
from newsecho.offline.refresh.recent import RecentPosts
from newsecho.offline.settings import EvaluationOptions, RefreshSettings
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer

_DRIFTING_WORDS, _LEAST_USES = 300, 60


def invent_slang(streams: list[Labelled], posts: list[Post]) -> dict[str, str]:
    tokenize, headlines = Tokenizer(), Counter[str]()
    uses = Counter(word for post in posts for word in tokenize(post.text))
    for stream in streams:
        discussed = set().union(*stream.relevant().values())
        headlines.update(word for one in stream.news if one.id in discussed for word in tokenize(one.title))
    words = sorted(word for word in headlines if word.isalpha() and uses[word] >= _LEAST_USES)
    return {word: f"zq{number}x" for number, word in enumerate(random.Random(0).sample(words, _DRIFTING_WORDS))}


def drifted(posts: list[Post], slang: dict[str, str]) -> list[Post]:
    def respelled(post: Post) -> Post:
        text = re.sub(r"\w+", lambda word: slang.get(word[0].lower(), word[0]), post.text)
        return msgspec.structs.replace(post, text=text)

    return [respelled(post) if zlib.crc32(post.text.encode()) % 2 else post for post in posts]


def print_precisions(name: str, setup: Setup, streams: list[Labelled]) -> None:
    results = [judge_best(run_matcher(setup, one.news, one.posts), one, EvaluationOptions()) for one in streams]
    figures = [result.curve.average_precision for result in results]
    print(f"| {name} | " + " | ".join(f"{one:.4f}" for one in (*figures, sum(figures) / len(figures))) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--drift", action="store_true")
    arguments = parser.parse_args()
    streams = [load_labelled(arguments.data / "streams" / name) for name in ENGLISH]
    posts = [*read_file(arguments.data / "load/posts.jsonl.gz", Post), *(post for one in streams for post in one.posts)]
    slang = invent_slang(streams, posts) if arguments.drift else {}
    streams = [replace(stream, posts=drifted(stream.posts, slang)) for stream in streams]
    recent, settings = RecentPosts(len(posts)), Settings(min_score=0)
    recent.add(Tokenize().run(drifted(posts, slang)))
    plain = Setup.load(settings=settings)
    space, news = train_post_space(recent.texts(), RefreshSettings()), [one for each in streams for one in each.news]
    lexicon = make_candidate(space, plain.model, datetime.now(UTC), articles=news)
    print(f"{len(lexicon.meanings):,} new words; {lexicon.anchors_found:.1%} of held-out anchors found")
    if slang:
        given = {word: lexicon.meanings[code] for word, code in slang.items() if code in lexicon.meanings}
        right = sum(term_of(word) == term_of(meaning) for word, meaning in given.items())
        print(f"Of {len(slang)} invented words, {len(given)} get a meaning and {right} the very word that they replace")
    print("| | " + " | ".join(ENGLISH) + " | mean |")
    print_precisions("before", plain, streams)
    with tempfile.TemporaryDirectory() as folder:
        Store(Path(folder)).publish(lexicon, tested_against=[])
        print_precisions("after", Setup.load(plain.model, settings, bridging=Bridging(refreshed=folder)), streams)


if __name__ == "__main__":
    main()
