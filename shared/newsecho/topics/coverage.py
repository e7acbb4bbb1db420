"""Finding the article that a topic is about."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Ints, Longs, grown, kernel
from newsecho.core.records import epoch_seconds, last_moment
from newsecho.text.headlines import headline
from newsecho.topics.topic import Coverage, Summary, Topic
from newsecho.topics.words import key_of, keys_of, names_among
from newsecho.window.log import Entry, Upsert

# An article can be a topic's from this many seconds before its first post to as many after its last.
_REACH = 48 * 3600.0
# The matcher has put this many of its authors, and this share of its posts, in one story.
_MATCHED_AUTHORS, _MATCHED_SHARE = 3, 0.25
# Or the article's headline and opening have this many of its words, and this share of them by use.
_SHARED_WORDS, _WORDS_SHARE, _OPENING_TERMS = 3, 0.6, 50
# An article that follows the talk is likelier to be about it. There a name counts as this many words.
_NAME_WORTH = 2
_OPENING, _NO_KEY = 1000, -1


class Query(NamedTuple):
    """What articles are compared with, as of a topic's `summary`."""

    summary: Summary
    # The terms of its words, the share of its authors who use each, and whether each is one of its names.
    keys: Ints
    shares: Doubles
    are_names: Flags
    story_id: str | None
    first_post_at: float
    # An article about it has one of these, as a term or as its story's id.
    marks: tuple[int | str | None, ...]


def query_of(topic: Topic) -> Query:
    """It reads all the topic's posts, so keep it until they change."""
    summary = topic.summary()
    keys = np.array(list(map(key_of, summary.words)), np.int32)
    shares = np.array(list(summary.words.values()), np.float64)
    are_names = np.array([word in summary.names for word in summary.words], np.bool_)
    story_id = _matched_story(topic)
    return Query(summary, keys, shares, are_names, story_id, topic.first_post_at, (story_id, *keys.tolist()))


class News:
    """The window's dated articles. `fresh` has the ids of those that have come or changed, each with its row."""

    def __init__(self) -> None:
        self.fresh: dict[str, int] = {}
        # The fresh articles' terms and story ids.
        self.fresh_marks: set[int | str] = set()
        self._rows: dict[str, int] = {}
        self._free: list[int] = []
        # By row: the article, its last moment, whether its opening has a name, its terms, and its story id's hash.
        self._articles: dict[int, Coverage] = {}
        self._ends, self._are_named = np.zeros(0), np.zeros(0, np.bool_)
        self._keys, self._stories = np.zeros((0, _OPENING_TERMS), np.int32), np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, article_id: str) -> bool:
        return article_id in self._rows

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
                keys = keys_of(f"{article.title} {article.text[:_OPENING]}", _OPENING_TERMS)
                self.fresh_marks.update(keys, [entry.story_id])
                self._articles[row], self._ends = coverage, grown(self._ends, row + 1)
                self._keys, self._stories = grown(self._keys, row + 1), grown(self._stories, row + 1)
                self._keys[row] = keys + [_NO_KEY] * (_OPENING_TERMS - len(keys))
                self._stories[row], self._ends[row] = hash(entry.story_id), last_moment(article)
                self._are_named = grown(self._are_named, row + 1)
                self._are_named[row] = bool(names_among([article.title, *article.text[:_OPENING].split(". ")]))

    def settle(self) -> None:
        """Every topic has been compared with the fresh articles, so they are fresh no more."""
        self.fresh.clear()
        self.fresh_marks.clear()

    def is_outdated(self, coverage: Coverage) -> bool:
        """Whether the article has since been edited."""
        return coverage.article_id in self.fresh and self._articles[self.fresh[coverage.article_id]] != coverage

    def covering(self, query: Query, active: float, *, only_fresh: bool) -> Coverage | None:
        """The earliest article about a topic that last took a post at `active`.

        The matcher takes posts only up to two hours before an article, so a longer lead is found by the words alone.
        """
        rows = np.array([*self.fresh.values()], np.int64) if only_fresh else np.arange(len(self._stories))
        words = query.keys, query.shares, query.are_names
        articles = self._keys, self._stories, self._ends, self._are_named
        alike = _alike(*articles, rows, *words, hash(query.story_id), query.first_post_at)
        if not len(alike):
            return None
        held = filter(None, map(self._articles.get, alike.tolist()))
        found = (coverage for coverage in held if coverage.published <= active + _REACH)
        return min(found, key=lambda one: (one.published, one.article_id), default=None)


def _matched_story(topic: Topic) -> str | None:
    pairs = {(talk.story_id, talk.author_key) for talk in topic.posts.values() if talk.story_id}
    counts = Counter(sorted(story_id for story_id, _ in pairs)).most_common(1)
    enough = max(_MATCHED_AUTHORS, _MATCHED_SHARE * len(topic.authors))
    return next((story_id for story_id, count in counts if count >= enough), None)


@kernel
def _alike(
    keys: Ints, stories: Longs, ends: Doubles, are_named: Flags, rows: Longs, wanted: Ints, shares: Doubles,
    are_names: Flags, story: int, first_post_at: float,
) -> Longs:  # fmt: skip
    """Those of the rows that are of the story, or have enough of the wanted terms.

    A like event elsewhere has all the words but the name, so if there are names a row needs one. A row of the story
    may also name nobody, as a summary that says "the east of the city" does.
    """
    alike, found, least = np.empty(len(rows), np.int64), 0, max(min(_SHARED_WORDS, len(wanted)), 2)
    all_shares, all_names = shares.sum(), (shares * are_names).sum()
    for row in rows:
        words, names, share, of_names = 0, 0, 0.0, 0.0
        for term in range(len(wanted)):
            has = False
            for place in range(_OPENING_TERMS):
                has |= keys[row, place] == wanted[term]
            if has:
                words, share = words + 1, share + shares[term]
                names, of_names = names + are_names[term], of_names + shares[term] * are_names[term]
        more = (_NAME_WORTH - 1) * (ends[row] >= first_post_at)
        has_words = words > 1 and words + more * names >= least
        has_share = share + more * of_names >= _WORDS_SHARE * (all_shares + more * all_names)
        is_in_reach = ends[row] >= first_post_at - _REACH
        has_name = names > 0 or not all_names
        is_of_story = stories[row] == story and (has_name or not are_named[row])
        alike[found] = row
        found += is_in_reach and (is_of_story or (has_name and has_words and has_share))
    return alike[:found]
