"""A load for whoever has no data at hand. The words are English, at their usual rates, and the texts are nonsense."""

import gzip
from pathlib import Path

import numpy as np
import wordfreq

from newsecho import Article, Post
from newsecho.formats.reading import encode_records

_ARTICLES, _POSTS, _RELATED_SHARE = 10_000, 100_000, 0.02
_VOCABULARY, _COMMON = 50_000, 2000


def write_load(data: Path) -> None:
    """Make `load/` in that folder. Each article repeats a few rare words, and one post in fifty retells a headline."""
    draw, words = np.random.default_rng(0), np.array(wordfreq.top_n_list("en", _VOCABULARY), object)
    rates = np.cumsum([wordfreq.word_frequency(word, "en") for word in words])

    def usual(count: int) -> list[str]:
        return words[rates.searchsorted(draw.random(count) * rates[-1])].tolist()

    def text(*parts: list[str]) -> str:
        return " ".join(draw.permutation(np.array([word for part in parts for word in part], object)))

    subjects = words[draw.integers(_COMMON, _VOCABULARY, (_ARTICLES, 8))].tolist()
    news = [Article(f"a{n}", text(own[:4], usual(6)), text(own * 5, usual(760))) for n, own in enumerate(subjects)]
    posts = [
        Post(f"p{n}", text(subjects[n % _ARTICLES][:3] if draw.random() < _RELATED_SHARE else [], usual(length)))
        for n, length in enumerate(draw.integers(5, 28, _POSTS))
    ]
    (data / "load").mkdir(parents=True)
    for name, records in ("news", news), ("posts", posts):
        (data / f"load/{name}.jsonl.gz").write_bytes(gzip.compress(encode_records(records), 1))
