"""Grouping articles into stories, one for each event, as they arrive."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsecho.core.records import Article, epoch_seconds, stable_id
from newsecho.window.joining import JOIN_WEIGHTS, choose
from newsecho.window.profiles import Profiles
from newsecho.window.ragged import Ragged
from newsecho.window.story_index import StoryIndex, enter, leave, write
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
        self._index = StoryIndex.empty(self._postings.rows)

    def admit(self, articles: Sequence[Article], profiles: Profiles) -> list[int]:
        """A slot for each article, with its profile. All must go to `assign` or `restore` before more are admitted."""
        slots = [self._take_slot() for _ in articles]
        terms, _ = self._terms.acquire(profiles.terms.words, profiles.terms.tokens)
        self._postings.reserve(terms, len(self._terms.names))
        story_count = len(self._story_ids.names) + len(slots)
        self._index = self._index.with_room(self._slot_count, story_count, self._postings.rows)
        hashes = np.array([_hash(article.id) for article in articles], np.int64)
        write(self._index, np.array(slots, np.int64), hashes, terms, profiles.terms.offsets, *profiles[1:])
        return slots

    def assign(self, article: Article, slot: int, undated: bool) -> Membership:
        """Hold the article in the story that it belongs to. An edit stays where it is."""
        self._date(slot, article, undated)
        if held := self._held.get(article.id):
            story, story_id, shapes = held.story, held.membership.story_id, held.membership.shapes_story
        else:
            story, shapes = choose(self._index, slot, len(self._story_ids.names), self._weights)
            story_id = self._story_ids.names[story] if story >= 0 else self._new_id(article)
        is_timed = story >= 0 and article.published is not None
        opened = float(self._index.opened[undated][story]) if is_timed else math.nan
        # An edit that has lost its date keeps the earlier one, which is no time of arrival.
        if math.isnan(opened) and not (held and undated):
            opened = epoch_seconds(article.published)
        membership = Membership(story_id, undated, None if math.isnan(opened) else opened, shapes)
        self._hold(article.id, slot, membership)
        return membership

    def restore(self, article: Article, slot: int, membership: Membership) -> None:
        """Hold the article where `assign` once put it."""
        self._date(slot, article, membership.undated)
        self._hold(article.id, slot, membership)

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
        while story_id in self._story_ids:
            story_id = stable_id("story", story_id)
        return story_id

    def _take_slot(self) -> int:
        if not self._free_slots:
            self._free_slots.append(self._slot_count)
            self._slot_count += 1
        return self._free_slots.pop()

    def _date(self, slot: int, article: Article, undated: bool) -> None:
        articles = self._index.articles
        articles["time"][slot], articles["clock"][slot] = epoch_seconds(article.published), undated

    def _hold(self, article_id: str, slot: int, membership: Membership) -> None:
        if article_id in self._held:
            self.remove(article_id)
        is_new, story = membership.story_id not in self._story_ids, self._story_ids.acquire_one(membership.story_id)
        if is_new:
            # All else is as a story's last article leaves it: empty.
            self._index.stories["hash"][story] = _hash(membership.story_id)
            for opened in self._index.opened:
                opened[story] = math.nan
        self._witness(story, membership, +1)
        if membership.shapes_story:
            enter(self._index, slot, story)
        else:
            self._free(slot)
        self._held[article_id] = _Held(membership, story, slot if membership.shapes_story else -1)

    def _witness(self, story: int, membership: Membership, change: int) -> None:
        """A story's opening time is known for as long as a held entry records it, as it would be after a restart."""
        if membership.story_opened is not None:
            witnesses = self._index.stories["witnesses"][:, int(membership.undated)]
            witnesses[story] += change
            self._index.opened[membership.undated][story] = membership.story_opened if witnesses[story] else math.nan

    def _free(self, slot: int) -> None:
        articles = self._index.articles
        self._terms.release(articles["terms"][slot, : articles["count"][slot]])
        self._free_slots.append(slot)


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())
