"""Posts that link to an article are labelled for free: with the link taken away, the text should find that story."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from newsecho.bridges.lexicon import Lexicon
from newsecho.bridges.readings import beside_words
from newsecho.matching.embed import Embed
from newsecho.pipeline.matcher import Matcher
from newsecho.pipeline.setup import Setup
from newsecho.records import Article, Post

_MOST_POSTS = 20_000


class LinkedPosts:
    def __init__(self, setup: Setup, news: Iterable[Article], linking: Sequence[Post]) -> None:
        self._matcher = matcher = Matcher(setup.with_settings(min_score=0, top=1, window=None, verify=False))
        matcher.add_news(news)
        window, self._stories, posts = matcher.window, list[set[str]](), list[Post]()
        for place, links in matcher.tokenize(linking).links.items():
            if stories := {window[slot].story_id for link in links for slot in window.pages.find(link)}:
                self._stories.append(stories)
                posts.append(linking[place])
        self._stories = self._stories[-_MOST_POSTS:]
        self._batch = Embed(setup.model)(replace(matcher.tokenize(posts[-_MOST_POSTS:]), links={}))

    def __len__(self) -> int:
        return len(self._stories)

    def outcomes(self, lexicon: Lexicon | None) -> list[bool]:
        """For each post, whether the best story for its text is one that it links to."""
        matcher, batch = self._matcher, self._batch
        if lexicon:
            batch = beside_words(batch, np.ones(len(self), np.bool_), lexicon, len(matcher.setup.model.table))
        matches = matcher.score(matcher.prefilter(batch)).matches
        return [post in matches and matches[post][0].story_id in stories for post, stories in enumerate(self._stories)]
