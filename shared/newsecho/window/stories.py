"""Grouping articles into stories, one for each event, as they arrive."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import grown
from newsecho.core.records import Article, epoch_seconds, stable_id
from newsecho.window.profiles import Profile
from newsecho.window.ragged import Ragged
from newsecho.window.story_index import ARTICLE, JOIN_WEIGHTS, STORY, StoryIndex, choose, enter, leave, write
from newsecho.window.vocabulary import Vocabulary


class Membership(NamedTuple):
    """An article's place in a story, as its log entry records it."""

    story_id: str
    undated: bool
    story_opened: float | None
    shapes_story: bool


class _Held(NamedTuple):
    membership: Membership
    story: int
    # Its place among the shaping articles, or -1.
    slot: int


class Stories:
    """Gives each article the story of its event. Stories never merge or split, so an article keeps its own.

    The state follows from the held articles' last entries, in any order.
    """

    def __init__(self) -> None:
        self._weights = np.array(list(JOIN_WEIGHTS.values()))
        self._held: dict[str, _Held] = {}
        self._story_ids, self._terms = Vocabulary(), Vocabulary()
        self._postings = Ragged()
        self._free_slots: list[int] = []
        self._slot_count = 0
        scratch = np.zeros((0, 3), np.int32)
        self._index = StoryIndex(np.zeros(0, ARTICLE), np.zeros(0, STORY), self._postings.rows, scratch)

    def assign(self, article: Article, profile: Profile, undated: bool) -> Membership:
        """Hold the article in the story that it belongs to. An edit stays where it is."""
        slot = self._write(article, profile, undated)
        if held := self._held.get(article.id):
            story, story_id, shapes = held.story, held.membership.story_id, held.membership.shapes_story
        else:
            story, shapes = choose(self._index, slot, len(self._story_ids.names), self._weights)
            story_id = self._story_ids.names[story] if story >= 0 else self._new_id(article)
        is_timed = story >= 0 and article.published is not None
        opened = float(self._index.stories["opened"][story, int(undated)]) if is_timed else math.nan
        # An edit that has lost its date keeps the earlier one, which is no time of arrival.
        if math.isnan(opened) and not (held and undated):
            opened = epoch_seconds(article.published)
        membership = Membership(story_id, undated, None if math.isnan(opened) else opened, shapes)
        self._hold(article.id, slot, membership)
        return membership

    def restore(self, article: Article, profile: Profile, membership: Membership) -> None:
        """Hold the article where `assign` once put it."""
        self._hold(article.id, self._write(article, profile, membership.undated), membership)

    def remove(self, article_id: str) -> None:
        """Let a held article go. Its story lasts as long as it has others."""
        membership, story, slot = self._held.pop(article_id)
        if slot >= 0:
            leave(self._index, slot, story)
            self._free(slot)
        self._witness(story, membership, -1)
        self._story_ids.release(np.array([story]))

    def _new_id(self, article: Article) -> str:
        # An id may come again with other news, also when the monitor alone still has the story that it began.
        story_id = stable_id("story", article.id, article.title, article.text)
        # Or with the same news, when that story has closed.
        while self._story_ids.find([story_id])[0] >= 0:
            story_id = stable_id("story", story_id)
        return story_id

    def _write(self, article: Article, profile: Profile, undated: bool) -> int:
        if not self._free_slots:
            self._free_slots.append(self._slot_count)
            self._slot_count += 1
        slot, (terms, _) = self._free_slots.pop(), self._terms.acquire(profile.terms)
        self._postings.reserve(terms, len(self._terms.names))
        articles, stories, _, scratch = self._index
        self._index = StoryIndex(
            grown(articles, self._slot_count),
            grown(stories, len(self._story_ids.names) + 1),
            self._postings.rows,
            grown(scratch, len(self._terms.names)),
        )
        time = epoch_seconds(article.published)
        write(self._index, slot, terms, profile.columns, profile.checks_claim, _hash(article.id), time, int(undated))
        return slot

    def _hold(self, article_id: str, slot: int, membership: Membership) -> None:
        if article_id in self._held:
            self.remove(article_id)
        numbers, is_new = self._story_ids.acquire([membership.story_id])
        story = int(numbers[0])
        if is_new:
            self._index.stories[story] = (_hash(membership.story_id), math.nan, 0, 0, -1, 0, 0)
        self._witness(story, membership, +1)
        if membership.shapes_story:
            enter(self._index, slot, story)
        else:
            self._free(slot)
        self._held[article_id] = _Held(membership, story, slot if membership.shapes_story else -1)

    def _witness(self, story: int, membership: Membership, change: int) -> None:
        """A story's opening time is known for as long as a held entry records it, as it would be after a restart."""
        if membership.story_opened is not None:
            stories, place = self._index.stories, (story, int(membership.undated))
            stories["witnesses"][place] += change
            stories["opened"][place] = membership.story_opened if stories["witnesses"][place] else math.nan

    def _free(self, slot: int) -> None:
        articles = self._index.articles
        self._terms.release(articles["terms"][slot, : articles["count"][slot]])
        self._free_slots.append(slot)


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())
