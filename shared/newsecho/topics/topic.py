"""A topic, and what its posts say."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from newsecho.topics.talk import Talk
from newsecho.topics.words import key_of, keys_of, names_among, words_of

_Key = TypeVar("_Key")

_WORDS, _POSTS_READ = 8, 200
# A word of the topic is used by this share of its authors, and never by one alone: that would be a quotation.
_LEAST_SHARE = 0.15
# Two posts are copies if they share this much of their terms, and a topic is copied if this share of it is one text.
_ALIKE, _COPIED = 0.7, 0.6


class Coverage(msgspec.Struct, frozen=True):
    """The story that a topic has joined, and its first article on the topic."""

    story_id: str
    article_id: str
    title: str
    # Seconds since 1970.
    published: float


class TopicRecord(msgspec.Struct):
    """What is stored of a topic besides its posts. It holds no word of theirs. Times are seconds since 1970."""

    id: str
    # When it was detected, and when it last took a post.
    at: float
    active: float
    # The terms that are in its burst, and those of them that have since gone to another topic.
    keys: list[int] = []
    ceded: set[int] = set()
    coverage: Coverage | None = None
    # By minute since 1970: the posts that were only counted, since it had all that it can keep.
    unkept: dict[int, int] = {}
    # The names of the rules that it has met, each with a digest of its settings.
    alerted: dict[str, str] = {}


class Summary(NamedTuple):
    """What a topic's posts say."""

    # The most telling first, each with the share of authors who use it.
    words: dict[str, float]
    # Those of the words that are names, and that most authors use.
    names: frozenset[str]
    typical: Talk
    # Whether most of its authors posted the same text.
    copied: bool


class Topic:
    """One burst. All that it says is worked out from the posts that still stand."""

    def __init__(self, record: TopicRecord) -> None:
        self.id, self.record = record.id, record
        self.posts: dict[str, Talk] = {}
        # How many of the posts have each term, and each author.
        self.uses: Counter[int] = Counter()
        self.authors: Counter[str] = Counter()
        self._summary: Summary | None = None
        self._earliest: float | None = None
        self._first_post_at: float | None = None

    def __len__(self) -> int:
        return len(self.posts) + sum(self.record.unkept.values())

    def add(self, talk: Talk) -> None:
        """Take a post."""
        self.posts[talk.id], talk.topic_id = talk, self.id
        self._summary = self._earliest = self._first_post_at = None
        self.uses.update(keys_of(talk.text))
        self.authors[talk.author_key] += 1

    def remove(self, talk: Talk) -> None:
        """Give up a post."""
        del self.posts[talk.id]
        talk.topic_id = self._summary = self._earliest = self._first_post_at = None
        _take_away(self.uses, keys_of(talk.text))
        _take_away(self.authors, [talk.author_key])

    def fit(self, keys: Sequence[int]) -> float:
        """How many of these terms one of its posts has, on average."""
        return sum(self.uses.get(key, 0) for key in keys) / max(len(self.posts), 1)

    def has_term_of(self, text: str) -> bool:
        """Whether a text has one of the terms that are in its burst."""
        return not set(self.record.keys).isdisjoint(keys_of(text))

    def in_order(self) -> list[Talk]:
        """The posts that are kept, earliest first."""
        return sorted(self.posts.values(), key=lambda talk: (talk.time, talk.id))

    @property
    def earliest(self) -> float:
        """The time of its earliest post, in seconds since 1970."""
        self._earliest = self._earliest or min(talk.time for talk in self.posts.values())
        return self._earliest

    @property
    def first_post_at(self) -> float:
        """That of the earliest post with one of its names or two of its words. A lone word may be there by chance."""
        if self._first_post_at is None:
            summary = self.summary()
            worth = {key_of(word): 1 + (word in summary.names) for word in summary.words}
            telling = (one for one in self.in_order() if sum(worth.get(key, 0) for key in keys_of(one.text)) > 1)
            self._first_post_at = next((talk.time for talk in telling), self.earliest)
        return self._first_post_at

    @property
    def led_by(self) -> float | None:
        """By how many seconds the first post came before the article, if there is one."""
        return self.record.coverage.published - self.first_post_at if self.record.coverage else None

    @property
    def came_first(self) -> bool:
        """False if it was in the news by the time that it was detected."""
        return not self.record.coverage or self.record.coverage.published > self.record.at

    def summary(self) -> Summary:
        """That of all its posts."""
        self._summary = self._summary or self.summary_of(self.in_order())
        return self._summary

    def summary_of(self, talks: Sequence[Talk]) -> Summary:
        """That of some of its posts, given in order: from the first of each author, or an even sample of those."""
        firsts = list({talk.author_key: talk for talk in reversed(talks)}.values())[::-1]
        return _summarise(firsts[:: len(firsts) // _POSTS_READ + 1], set(self.record.keys))


def _take_away(counts: Counter[_Key], keys: Iterable[_Key]) -> None:
    """`Counter.subtract` keeps the zeros, which would pile up under a post that is edited without end."""
    for key in keys:
        if left := counts.pop(key) - 1:
            counts[key] = left


def _summarise(talks: list[Talk], bursting: set[int]) -> Summary:
    terms = [set(keys_of(talk.text)) for talk in talks]
    uses = Counter(key for own in terms for key in own)
    spellings = Counter(word for talk in talks for word in words_of(talk.text))
    spelled = {key_of(word): word for word, _ in reversed(spellings.most_common()) if not word.isdigit()}
    shared = [key for key, count in uses.items() if count >= max(2, _LEAST_SHARE * len(talks)) and key in spelled]
    names = names_among(talk.text for talk in talks)
    shared.sort(key=lambda key: (-uses[key] * (2 if key in bursting else 1), key not in names, spelled[key]))
    # The nearest to the others by cosine. Its own uses are left out, or length alone would win.
    nearness = [sum(uses[key] - 1 for key in own) / max(len(own), 1) ** 0.5 for own in terms]
    typical = nearness.index(max(nearness))
    copies = sum(len(own & terms[typical]) >= _ALIKE * len(own | terms[typical]) for own in terms)
    words = {spelled[key]: uses[key] / len(talks) for key in shared[:_WORDS]}
    main_names = frozenset(word for word, share in words.items() if share > 0.5 and key_of(word) in names)
    return Summary(words, main_names, talks[typical], copies >= _COPIED * len(talks))
