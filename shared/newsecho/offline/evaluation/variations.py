"""Variations of a labelled stream, so that one score suits other news, windows and posts than the stream's own."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

import msgspec

from newsecho.core.records import Article, Post
from newsecho.offline.evaluation.labelled import Labelled
from newsecho.offline.evaluation.qrels import Grades
from newsecho.text.outlets import headline_of
from newsecho.window.log import Upsert

_Item = TypeVar("_Item")

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_SUMMARY_CHARACTERS = 300
# Articles in a small window, how many of them have posts, and how many such windows are drawn from a folder.
_SMALL_WINDOWS = ((1, 1, 24), (4, 1, 12), (12, 2, 8), (60, 5, 5), (500, 20, 2))
_MOST_POSTS_AN_ARTICLE = 8
_OTHER_POSTS = 150
_RAMBLE_LENGTHS = (2, 4, 7, 12, 20)
_SNIPPET_LENGTHS = (2, 3, 3, 4, 5)
_OPENING_WORDS = 3


class Sample(NamedTuple):
    """Some of a stream's articles, posts to match against them, and those posts' labels."""

    entries: list[Upsert]
    posts: list[Post]
    grades: Grades


def summaries(stream: Labelled) -> Labelled:
    """The stream with each article `summarised`."""
    return replace(stream, news=list(map(summarised, stream.news)))


def headlines(stream: Labelled) -> Labelled:
    """The stream with bare headlines. An article that has none keeps its summary."""
    news = [msgspec.structs.replace(one, text="") if one.title else summarised(one) for one in stream.news]
    return replace(stream, news=news)


def lengths_of(stream: Labelled) -> list[Labelled]:
    """The stream, then its summaries and its headlines, where those differ from it for most discussed articles."""
    discussed, found = set().union(*stream.relevant().values()), [stream]
    for shorter in summaries(stream), headlines(stream):
        pairs = [(one, cut) for one, cut in zip(found[-1].news, shorter.news, strict=True) if one.id in discussed]
        if 2 * sum(one != cut for one, cut in pairs) > len(pairs):
            found.append(shorter)
    return found


def summarised(article: Article) -> Article:
    """The article as feeds carry it: its headline and one sentence."""
    return msgspec.structs.replace(article, text=_SENTENCE_END.split(article.text[:_SUMMARY_CHARACTERS], maxsplit=1)[0])


def rambles(stream: Labelled, posts: list[Post], count: int, draw: random.Random) -> list[Post]:
    """Posts made long by adding others that have no article. In collections, length alone would tell the label."""
    relevant = stream.relevant()
    filling = [post.text for post in posts if post.id not in relevant]
    return [
        Post(post.id, " ".join([post.text, *draw.choices(filling, k=draw.choice(_RAMBLE_LENGTHS))]), post.created_at)
        for post in draw.choices(posts, k=count if filling else 0)
    ]


def snippets(posts: list[Post], count: int, draw: random.Random) -> list[Post]:
    """Posts cut to a few words, of which collections have too few."""
    found = []
    for post in draw.choices(posts, k=count):
        words, length = post.text.split(), draw.choice(_SNIPPET_LENGTHS)
        start = draw.randrange(max(len(words) - length, 0) + 1)
        found.append(Post(post.id, " ".join(words[start : start + length]), post.created_at))
    return found


def openings(entries: list[Upsert]) -> tuple[list[Post], Grades]:
    """A post of each headline's first words, with its label."""
    posts = {
        one.id: Post(f"\0{one.id}", " ".join(headline_of(one.article).split()[:_OPENING_WORDS]), one.article.published)
        for one in entries
    }
    return list(posts.values()), {post.id: {article: 1} for article, post in posts.items()}


def small_windows(stream: Labelled, entries: list[Upsert], draw: random.Random) -> Iterator[Sample]:
    """Windows of 1 to 500 articles, with posts about some of them and others, at their own length and at others."""
    posts, relevant = sorted(stream.posts, key=lambda post: post.id), stream.relevant()
    about: dict[str, list[Post]] = {}
    for post in posts:
        if post.id in relevant:
            about.setdefault(max(sorted(relevant[post.id]), key=stream.grades[post.id].__getitem__), []).append(post)
    discussed = [entry for entry in entries if entry.id in about]
    for size, with_posts, repeats in _SMALL_WINDOWS:
        for _ in range(repeats if size < len(entries) else 0):
            chosen = _some(discussed, with_posts, draw)
            window = {entry.id: entry for entry in [*chosen, *draw.sample(entries, size - len(chosen))]}
            own = [post for entry in chosen for post in _some(about[entry.id], _MOST_POSTS_AN_ARTICLE, draw)]
            others = [post for post in posts if window.keys().isdisjoint(relevant.get(post.id, ()))]
            sample = own + _some(others, _OTHER_POSTS, draw)
            # Four in five open a headline that the window lacks, as most posts have no article.
            begun, grades = openings(chosen + _some(entries, 4 * len(chosen), draw))
            varied = rambles(stream, sample, 10, draw) + snippets(sample, len(sample) // 2, draw)
            yield Sample(list(window.values()), sample + varied + begun, stream.grades | grades)


def _some(items: list[_Item], count: int, draw: random.Random) -> list[_Item]:
    return draw.sample(items, min(count, len(items)))
