"""Inputs for the speed benchmarks, made from the load data."""

import functools
import gzip
import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from newsecho import Article, Post
from newsecho.formats.reading import encode_records, read_file

_START = datetime(2026, 3, 2, tzinfo=UTC)


class Workloads:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.data = data
        self._scratch = scratch

    @functools.cached_property
    def news(self) -> list[Article]:
        return list(read_file(self.data / "load/news.jsonl.gz", Article))

    @functools.cached_property
    def posts(self) -> list[Post]:
        return list(read_file(self.data / "load/posts.jsonl.gz", Post))

    def write(self, name: str, records: Sequence[Post] | Sequence[Article]) -> Path:
        path = self._scratch / f"{name}.jsonl"
        path.write_bytes(encode_records(records))
        return path

    def news_related(self, count: int, among: int | None = None) -> list[Post]:
        """Headlines with a fifth of their words dropped, as a reader might retell them. The id names the article.

        Those that come out alike are left out, so that none is spared its search.
        """
        draw, ids = random.Random(0), {}
        for number, article in enumerate(draw.choices(self.news[:among], k=count)):
            text = " ".join(word for word in article.title.split() if draw.random() > 0.2)
            ids.setdefault(text, f"{article.id} {number}")
        return [Post(post_id, text) for text, post_id in ids.items()]

    def retweets(self, count: int) -> list[Post]:
        """A few hundred news-related posts, passed on by many accounts."""
        repeated = random.Random(0).choices(self.news_related(300), k=count)
        return [Post(str(number), f"RT @user{number}: {post.text}") for number, post in enumerate(repeated)]

    def long(self, count: int) -> list[Post]:
        text = " ".join(post.text for post in self.posts)
        return [Post(str(number), text[2000 * number : 2000 * (number + 1)]) for number in range(count)]

    def portuguese(self) -> tuple[list[Article], list[Post]]:
        """The corpus's long documents as articles and its short ones as posts."""
        with gzip.open(self.data / "portuguese/corpus.txt.gz", "rt", encoding="utf-8") as file:
            lines = list(enumerate(file))
        news = [Article(str(number), line[:80], line[80:]) for number, line in lines if len(line) > 600]
        return news[:10_000], [Post(str(number), line) for number, line in lines if len(line) <= 280][:100_000]

    def dated(self) -> tuple[list[Article], list[Post]]:
        """Both spread over four days, so that part of the news is ineligible for each post."""
        span = timedelta(days=4)
        news, posts = self.news, self.posts
        return (
            [msgspec.structs.replace(one, published=_START + span * n / len(news)) for n, one in enumerate(news)],
            [msgspec.structs.replace(one, created_at=_START + span * n / len(posts)) for n, one in enumerate(posts)],
        )

    def pieces(self) -> list[Article]:
        """Each article cut in ten, a second apart. Only the first piece keeps the headline."""
        pieces = []
        for article in self.news:
            words = article.text.split()
            for part in range(10):
                piece = words[len(words) * part // 10 : len(words) * (part + 1) // 10]
                title = " ".join(piece[:10]) if part else article.title
                published = _START + timedelta(seconds=len(pieces))
                pieces.append(Article(f"{article.id} {part}", title, " ".join(piece[10 if part else 0 :]), published))
        return pieces
