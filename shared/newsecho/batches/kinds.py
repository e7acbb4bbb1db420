"""What passes between the stages. Each batch holds all its posts, in order, deletions included."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from newsecho.core.arrays import Bytes, Doubles, Flags, Floats, Ints, Longs
from newsecho.core.records import Article, Match, Post
from newsecho.text.passages import Passage
from newsecho.text.terms import key_of
from newsecho.transport.clouds import CloudPairs

# A post is found again by this many of its words. A tweet has about a third as many.
_KEYED_WORDS = 48


class Reason(enum.IntEnum):
    """Why a post has the matches it has. Tables and JSON give the name in lower case.

    Attributes:
        MATCHED: It has a match.
        DELETED: It is deleted, or the record is a deletion.
        TOO_FEW_WORDS: It has too few content words to judge.
        UNKNOWN_WORDS: The model knows too few of its words.
        NO_CANDIDATE: There is no article in its time window.
        LOW_SCORE: No article is near enough.
        TOO_OLD: The articles of its time have expired.
        SOLVE_FAILED: The solver did not reach the exact distance.
        SUPERSEDED: The record is a version of its post that an edit has replaced.
    """

    MATCHED = 0
    DELETED = 1
    TOO_FEW_WORDS = 2
    UNKNOWN_WORDS = 3
    NO_CANDIDATE = 4
    LOW_SCORE = 5
    TOO_OLD = 6
    SOLVE_FAILED = 7
    SUPERSEDED = 8


class Tally(msgspec.Struct):
    """What became of a batch's posts and pairs, for metrics."""

    words: int = 0
    unknown_words: int = 0
    # Posts given up before any word distances were taken.
    rejected_early: int = 0
    # Posts spared the search, because an earlier one in the batch has the same words.
    repeats: int = 0
    pairs: int = 0
    # Pairs that a bound ruled out: against the threshold, and against a better pair.
    pruned_by_threshold: int = 0
    pruned_by_rank: int = 0
    solved: int = 0
    failed_solves: int = 0
    verified: int = 0


class Failure(msgspec.Struct, frozen=True):
    """A post that made a stage raise an error. The cause quotes none of its text."""

    post: Post
    cause: str

    def describe(self) -> str:
        """A message for the user."""
        return f"Post {self.post.id!r:.80} could not be matched: {self.cause}."


class TokenizedPosts(msgspec.Struct):
    """What `tokenize` gives."""

    posts: list[Post]
    # The batch's texts are each post's own, and then the `passages`. Text `i` is `tokens[offsets[i]:offsets[i + 1]]`,
    # as places among the distinct `words`, and `cases` says how each token was written.
    words: list[str]
    tokens: Ints
    cases: Bytes
    offsets: Longs
    # By the post's place in the batch.
    links: dict[int, list[str]]
    passages: list[Passage]

    @property
    def owners(self) -> Longs:
        """For each text, the place of its post."""
        return np.append(np.arange(len(self.posts)), np.array([passage.post for passage in self.passages], np.int64))

    def words_of(self, post: int) -> list[str]:
        """The words of the post at that place, in order."""
        return [self.words[token] for token in self.tokens[self.offsets[post] : self.offsets[post + 1]].tolist()]

    def term_keys(self, terms: Iterable[str]) -> list[bytes]:
        """Each post's first terms as little-endian 16-bit keys, given the term of each of the batch's words."""
        packed = np.fromiter(map(key_of, terms), "<u2", len(self.words))[self.tokens].tobytes()
        starts, ends = self.offsets[:-1], np.minimum(self.offsets[1:], self.offsets[:-1] + _KEYED_WORDS)
        keys = list(map(packed.__getitem__, map(slice, (2 * starts).tolist(), (2 * ends).tolist())))
        for passage, more in zip(self.passages, keys[len(self.posts) :], strict=True):
            # A discounted passage is part of the post's own text.
            if not passage.discount:
                keys[passage.post] = (keys[passage.post] + more)[: 2 * _KEYED_WORDS]
        return keys[: len(self.posts)]


class EmbeddedPosts(TokenizedPosts):
    """What `embed` gives."""

    model: str
    # For each word: the term that the index knows it by, its general IDF, and where its vector is.
    terms: list[str]
    general_idf: Floats
    # A row of the model's shared table; past the table's end, a row of `composed`; -1 for no vector.
    rows: Longs
    composed: Floats
    # The version of the matrix that mapped a post's words, by the post's place in the batch.
    alignments: dict[int, str]


class ShortlistedArticle(NamedTuple):
    """An article that a post may be about. `ambiguous` is as in `Match`."""

    article: Article
    story_id: str
    ambiguous: bool


class ShortlistedPosts(msgspec.Struct):
    """The articles that each post may be about, with all that scoring needs, so that it never reads the window."""

    posts: list[Post]
    model: str
    alignments: dict[int, str]
    # A `Reason` for each post: why it has no match, should it end with none.
    reasons: Bytes
    tally: Tally
    passages: list[Passage]
    # The shortlist of each post's own text and then of each passage, or -1. Texts that repeat one another share theirs.
    shortlist_of: Longs
    # Shortlist `i` is the pairs from `offsets[i]` up to `offsets[i + 1]`.
    offsets: Longs
    # For each shortlist: the most log-odds that it may get, and whether it comes from the post's links.
    ceilings: Doubles
    linked: Flags
    # For each pair: the article, the post's cloud against its lead, and `features.FEATURES` with RWMD for WMD.
    articles: list[ShortlistedArticle]
    clouds: CloudPairs
    features: Floats
    # Each post's `term_keys`, in a live run.
    keys: list[bytes] = []


def passage_of(batch: TokenizedPosts | ShortlistedPosts, text: int) -> Passage:
    """The batch's text of that number, be it a post's own."""
    posts = batch.posts
    return Passage(text, posts[text].text) if text < len(posts) else batch.passages[text - len(posts)]


class Decisions(msgspec.Struct):
    """One decision for each post. A later decision on the same post replaces it."""

    posts: list[Post]
    reasons: Bytes
    # Best first, by the post's place in the batch.
    matches: dict[int, list[Match]]
    tally: Tally
    keys: list[bytes] = []
    # Posts that are not among `posts`, because they could not be decided.
    failures: list[Failure] = []

    def reason(self, post: int) -> Reason:
        """Why the post at that place has the matches it has."""
        return Reason(self.reasons[post])

    def count(self, reason: Reason) -> int:
        """How many posts have that reason."""
        return int(np.count_nonzero(self.reasons == reason))
