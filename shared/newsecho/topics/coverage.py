"""Finding the article that a topic is about."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Ints, Longs, grown, kernel
from newsecho.core.records import epoch_seconds, last_moment
from newsecho.text.headlines import headline
from newsecho.topics.topic import Coverage, Summary, Topic
from newsecho.topics.words import key_of, keys_of
from newsecho.window.log import Entry, Upsert

# An article can be a topic's from this many seconds before its first post to as many after its last.
_REACH = 48 * 3600.0
# The matcher has put this many of its authors, and this share of its posts, in one story.
_MATCHED_AUTHORS, _MATCHED_SHARE = 3, 0.25
# Or the article's headline and opening have this many of its words, and this share of them by use.
_SHARED_WORDS, _WORDS_SHARE, _OPENING_TERMS = 3, 0.6, 50
_NO_KEY = -1


class Query(NamedTuple):
    """What articles are compared with, as of a topic's `summary`."""

    summary: Summary
    # The terms of its words, and the share of its authors who use each.
    keys: Ints
    weights: Doubles
    story_id: str | None
    first_post_at: float


def query_of(topic: Topic) -> Query:
    """It reads all the topic's posts, so keep it until they change."""
    weights = {key_of(word): share for word, share in topic.summary().words.items()}
    keys, shares = np.array(list(weights), np.int32), np.array(list(weights.values()), np.float64)
    return Query(topic.summary(), keys, shares, _matched_story(topic), topic.first_post_at)


class News:
    """The window's dated articles. `fresh` has the ids of those that have come or changed, each with its row."""

    def __init__(self) -> None:
        self.fresh: dict[str, int] = {}
        self._rows: dict[str, int] = {}
        self._free: list[int] = []
        # By row: the article with its last moment, the terms of its opening, and the hash of its story's id.
        self._articles: dict[int, tuple[Coverage, float]] = {}
        self._keys, self._stories = np.zeros((0, _OPENING_TERMS), np.int32), np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self._rows)

    def apply(self, entries: Iterable[Entry]) -> None:
        """Follow the window's log."""
        for entry in entries:
            if (row := self._rows.pop(entry.id, None)) is not None:
                del self._articles[row]
                self._free.append(row)
                self.fresh.pop(entry.id, None)
            if isinstance(entry, Upsert) and (article := entry.article).published:
                row = self._free.pop() if self._free else len(self._rows)
                self._rows[entry.id] = self.fresh[entry.id] = row
                coverage = Coverage(entry.story_id, entry.id, headline(article), epoch_seconds(article.published))
                keys = keys_of(f"{article.title} {article.text[:1000]}", _OPENING_TERMS)
                self._articles[row] = coverage, last_moment(article)
                self._keys, self._stories = grown(self._keys, row + 1), grown(self._stories, row + 1)
                self._keys[row] = keys + [_NO_KEY] * (_OPENING_TERMS - len(keys))
                self._stories[row] = hash(entry.story_id)

    def is_outdated(self, coverage: Coverage) -> bool:
        """Whether the article has since been edited."""
        return coverage.article_id in self.fresh and self._articles[self.fresh[coverage.article_id]][0] != coverage

    def covering(self, query: Query, active: float, *, only_fresh: bool) -> Coverage | None:
        """The earliest article about a topic that last took a post at `active`.

        The matcher takes posts only up to two hours before an article, so a longer lead is found by the words alone.
        """
        rows = np.array([*self.fresh.values()], np.int64) if only_fresh else np.arange(len(self._stories))
        least, needed = max(min(_SHARED_WORDS, len(query.keys)), 2), _WORDS_SHARE * sum(query.summary.words.values())
        alike = _alike(self._keys, self._stories, rows, query.keys, query.weights, least, needed, hash(query.story_id))
        if not len(alike):
            return None
        found = (
            coverage
            for coverage, last in filter(None, map(self._articles.get, alike.tolist()))
            if query.first_post_at - _REACH <= last and coverage.published <= active + _REACH
        )
        return min(found, key=lambda one: (one.published, one.article_id), default=None)


def _matched_story(topic: Topic) -> str | None:
    pairs = {(talk.story_id, talk.author_key) for talk in topic.posts.values() if talk.story_id}
    counts = Counter(sorted(story_id for story_id, _ in pairs)).most_common(1)
    enough = max(_MATCHED_AUTHORS, _MATCHED_SHARE * len(topic.authors))
    return next((story_id for story_id, count in counts if count >= enough), None)


@kernel
def _alike(
    keys: Ints, stories: Longs, rows: Longs, wanted: Ints, weights: Doubles, least: int, needed: float, story: int
) -> Longs:
    """Those of the rows that are of the story, or have so many of the wanted terms, of so much weight."""
    alike, found = np.empty(len(rows), np.int64), 0
    for row in rows:
        shared, weight = 0, 0.0
        for term in range(len(wanted)):
            has = False
            for place in range(_OPENING_TERMS):
                has |= keys[row, place] == wanted[term]
            shared += has
            weight += has * weights[term]
        alike[found] = row
        found += stories[row] == story or (shared >= least and weight >= needed)
    return alike[:found]
