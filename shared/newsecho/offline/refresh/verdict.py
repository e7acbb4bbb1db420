"""Whether a candidate may replace the live lexicon.

Posts that link to an article are labelled for free: with the link taken away, the text should find that story.
"""

import math
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from newsecho.core.records import Article, Post
from newsecho.lexicon.lexicon import Lexicon
from newsecho.lexicon.translations import beside_words
from newsecho.stages.embed import Embed
from newsecho.stages.matcher import Matcher
from newsecho.stages.setup import Setup

_MOST_POSTS = 20_000


class LinkedPosts:
    """Posts that link to an article, as a test with known answers."""

    def __init__(self, setup: Setup, news: Iterable[Article], linking: Sequence[Post]) -> None:
        self._matcher = matcher = Matcher(setup.with_settings(min_score=0, top=1, window=None, verify=False))
        matcher.add_news(news)
        window, self._stories, posts = matcher.window, list[set[str]](), list[Post]()
        for place, links in matcher.pipeline.tokenize.run(linking).links.items():
            if stories := {window[slot].story_id for link in links for slot in window.urls.find(link)}:
                self._stories.append(stories)
                posts.append(linking[place])
        self._stories = self._stories[-_MOST_POSTS:]
        # A link card would give the answer away, as the link would.
        own_texts = matcher.pipeline.tokenize.run(posts[-_MOST_POSTS:], passages=False)
        self._batch = Embed(setup.model).run(replace(own_texts, links={}))

    def __len__(self) -> int:
        return len(self._stories)

    def outcomes(self, lexicon: Lexicon | None) -> list[bool]:
        """For each post, whether the best story for its text is one that it links to."""
        matcher, batch = self._matcher, self._batch
        if lexicon:
            batch = beside_words(batch, np.ones(len(self), np.bool_), lexicon, len(matcher.setup.model.table))
        matches = matcher.pipeline.score.run(matcher.pipeline.prefilter.run(batch)).matches
        return [post in matches and matches[post][0].story_id in stories for post, stories in enumerate(self._stories)]


FEWEST_TO_COMPARE = 50
# Among few anchors, one or two lucky finds would make up the share.
_FEWEST_FOUND = 5
# Two equally good versions differ by chance. Refusing every shortfall would keep the luckiest for ever.
_STANDARD_ERRORS = 2


class Comparison(msgspec.Struct, frozen=True):
    """The shares of the same cases that the candidate and the live version get right."""

    cases: int
    candidate: float
    live: float
    worse: bool


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """Whether a candidate is accepted, with the figures that decided it."""

    accepted: bool
    version: str
    # The version that it was tested against.
    previous: str | None
    new_words: int
    held_out: int
    precision_at_1: float | None
    anchors_found: float
    # None where there were too few cases.
    anchors: Comparison | None
    links: Comparison | None
    objection: str | None


def judge(candidate: Lexicon, live: Lexicon | None, linked: LinkedPosts | None, min_found: float) -> Verdict:
    """With no live version, linked posts are matched with no lexicon for comparison."""
    quality, anchors, links = candidate.alignment.quality, None, None
    if live:
        shared = [word for word in candidate.anchors if word in live.anchors]
        anchors = compare([candidate.anchors[word] for word in shared], [live.anchors[word] for word in shared])
    if linked:
        links = compare(linked.outcomes(candidate), linked.outcomes(live))
    problem = None
    needed = min_found and max(min_found, _FEWEST_FOUND / len(candidate.anchors))
    if candidate.anchors_found < needed:
        problem = (
            f"The matrix finds {candidate.anchors_found:.1%} of {quality.held_out:,} held-out anchor words, and "
            f"{needed:.1%} is needed. There are too few posts, or the word pairs are wrong."
        )
    for name, test in (("held-out anchor words", anchors), ("linked posts", links)):
        if test and test.worse and not problem:
            problem = f"On {test.cases:,} {name} the candidate scores {test.candidate:.3f}, down from {test.live:.3f}."
    return Verdict(
        accepted=not problem,
        version=candidate.version,
        previous=live.version if live else None,
        new_words=len(candidate.meanings),
        held_out=quality.held_out,
        precision_at_1=quality.precision_at_1,
        anchors_found=candidate.anchors_found,
        anchors=anchors,
        links=links,
        objection=problem,
    )


def compare(candidate: Sequence[bool], live: Sequence[bool]) -> Comparison | None:
    """McNemar's paired test."""
    if (cases := len(candidate)) < FEWEST_TO_COMPARE:
        return None
    gains = [new - old for new, old in zip(candidate, live, strict=True)]
    worse = sum(gains) < -_STANDARD_ERRORS * math.hypot(*gains)
    return Comparison(cases, sum(candidate) / cases, sum(live) / cases, worse)
