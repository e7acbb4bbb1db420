"""The monitor's state: a fold over the window's log and the settled decisions."""

import heapq
import math
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

from newsecho.batches.kinds import Decisions, Reason
from newsecho.core.records import Article, Match, Post, epoch_seconds
from newsecho.core.settings import HEAD_START, HISTORY, MOST_POSTS
from newsecho.monitor.story import Story, published_at
from newsecho.monitor.timeline import Mention
from newsecho.window.log import Entry, Upsert

# Expiry visits every story, so it waits until the clock has moved this many seconds.
_SWEEP_EVERY = 300.0
# Changes further apart than this are checked apart, so that one late post does not reopen all the time since.
_STIRRED_TOGETHER = 3600.0

# For each post that changed, all its mentions now. None are left of one that is gone.
MentionChanges = dict[str, tuple[Mention, ...]]


class Monitor:
    """Counts each post once, under its latest decision. `history` of None keeps posts up to `capacity`."""

    def __init__(self, history: timedelta | None = HISTORY, capacity: int = MOST_POSTS) -> None:
        self.stories: dict[str, Story] = {}
        # The story of each article in the window.
        self.in_window: dict[str, str] = {}
        # Posts from before this time are no longer counted.
        self.horizon = self._swept = -math.inf
        # No post from this time on has been let go, for its age or for want of room.
        self.complete_since = -math.inf
        self._history = history.total_seconds() if history else math.inf
        self._capacity = capacity
        self._by_post: dict[str, tuple[Mention, ...]] = {}
        self._posts_of_author: dict[str, list[str]] = {}
        self._changes: MentionChanges = {}
        self._stirred: dict[str, list[tuple[float, float]]] = {}
        self._forgotten: list[str] = []

    def __len__(self) -> int:
        return len(self._by_post)

    def apply(self, entries: Iterable[Entry], now: float = -math.inf) -> None:
        """Follow the window's log. An article that has left it stays until a sweep finds no use for it."""
        for entry in entries:
            if isinstance(entry, Upsert):
                articles = self._story(entry.story_id).articles
                # A rule's filters may hold now, for the posts that came just before this copy or this edit.
                changed = now if entry.id in articles else published_at(entry.article)
                self._stir(entry.story_id, changed - HEAD_START.total_seconds(), math.inf)
                articles[entry.id] = entry.article
                self.in_window[entry.id] = entry.story_id
            else:
                self.in_window.pop(entry.id, None)

    def count(self, decisions: Decisions, now: float) -> None:
        """Take in settled decisions. A post with no time, or a future one, counts at `now`."""
        matches, by_post = decisions.matches, self._by_post
        for place, post in enumerate(decisions.posts):
            if place in matches:
                self._replace(post, matches[place], now)
            elif post.id in by_post:
                # A repeat that comes after its article has expired says nothing against the earlier match.
                if decisions.reason(place) != Reason.TOO_OLD:
                    self._drop(post.id)
            elif post.deleted and post.deletes_account:
                for post_id in reversed(self._posts_of_author.pop(post.author or "", [])):
                    self._drop(post_id)

    def restore(self, stored: Iterable[tuple[Mention, ...]]) -> None:
        """Take up stored mentions, once `apply` has had their articles."""
        for mentions in sorted(stored, key=lambda mentions: mentions[0].time):
            self._add(mentions)
        self._changes, self._stirred = {}, {}

    def expire(self, now: float) -> None:
        """Let go of what is older than the history, or over the capacity. Check the rules first."""
        if len(self) > self._capacity:
            for post_id in list(islice(self._by_post, len(self) - self._capacity * 99 // 100))[::-1]:
                self.complete_since = max(self.complete_since, self._drop(post_id)[0].time)
        if now >= self._swept + _SWEEP_EVERY:
            self._swept = now
            self._sweep(now - self._history)

    def mentions_of(self, post_id: str) -> tuple[Mention, ...]:
        return self._by_post.get(post_id, ())

    def with_posts(self) -> list[Story]:
        return [story for story in self.stories.values() if story.timeline.times]

    def ranked(self, count: int) -> list[Story]:
        """The stories of most repercussion."""
        return heapq.nlargest(count, self.with_posts(), key=lambda story: story.timeline.standing())

    def take_changes(self) -> MentionChanges:
        changes, self._changes = self._changes, {}
        return changes

    def take_forgotten(self) -> list[str]:
        """The articles let go since the last call."""
        forgotten, self._forgotten = self._forgotten, []
        return [article_id for article_id in forgotten if article_id not in self.in_window]

    def take_stirred(self) -> list[tuple[Story, float, float]]:
        """Each story's stretches of time that gained posts or articles since the last call, earliest first."""
        stirred, self._stirred = self._stirred, {}
        return [
            (self.stories[key], start, end)
            for key, stretches in stirred.items()
            if key in self.stories
            for start, end in _joined(stretches)
        ]

    def _story(self, story_id: str) -> Story:
        if story_id not in self.stories:
            self.stories[story_id] = Story(story_id)
        return self.stories[story_id]

    def _replace(self, post: Post, matches: list[Match], now: float) -> None:
        # An edit or a repeat may carry a later time, but the post was made once.
        earlier = self._drop(post.id)
        time = earlier[0].time if earlier else max(min(now, epoch_seconds(post.created_at)), 0.0)
        if time < self.horizon:
            return
        for match in matches:
            articles = self._story(match.story_id).articles
            if match.article_id not in articles:
                known = Article(match.article_id, match.title, "", match.published, match.url, match.source)
                articles[match.article_id] = known
        self._add(tuple(Mention.of(post, match, time) for match in matches))

    def _add(self, mentions: tuple[Mention, ...]) -> None:
        first = mentions[0]
        self._by_post[first.post_id] = self._changes[first.post_id] = mentions
        if first.author:
            self._posts_of_author.setdefault(first.author, []).append(first.post_id)
        for mention in mentions:
            self._story(mention.story_id).timeline.add(mention)
            self._stir(mention.story_id, mention.time, mention.time)

    def _drop(self, post_id: str) -> tuple[Mention, ...]:
        mentions = self._unlist(post_id)
        for mention in mentions:
            self.stories[mention.story_id].timeline.remove(mention)
        return mentions

    def _unlist(self, post_id: str) -> tuple[Mention, ...]:
        mentions = self._by_post.pop(post_id, ())
        if mentions:
            self._changes[post_id] = ()
            if (author := mentions[0].author) in self._posts_of_author:
                self._posts_of_author[author].remove(post_id)
                if not self._posts_of_author[author]:
                    del self._posts_of_author[author]
        return mentions

    def _stir(self, story_id: str, start: float, end: float) -> None:
        self._stirred.setdefault(story_id, []).append((start, end))

    def _sweep(self, horizon: float) -> None:
        self.horizon, self.complete_since = horizon, max(horizon, self.complete_since)
        for story in list(self.stories.values()):
            for mention in story.timeline.expire(horizon):
                self._unlist(mention.post_id)
            for article_id in self._unused_articles(story):
                del story.articles[article_id]
                self._forgotten.append(article_id)
            if not (story.articles or story.timeline.times):
                del self.stories[story.id]

    def _unused_articles(self, story: Story) -> list[str]:
        """Those out of the window. While the story goes on, as a daily report's does for ever, only the old ones."""
        left = [key for key in story.articles if self.in_window.get(key) != story.id]
        if not story.timeline.times:
            return left
        old = [key for key in left if published_at(story.articles[key]) < self.horizon]
        matched = {mention.article_id for mention in story.timeline.mentions} if old else ()
        return [key for key in old if key not in matched]


def _joined(stretches: list[tuple[float, float]]) -> list[tuple[float, float]]:
    joined: list[tuple[float, float]] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + _STIRRED_TOGETHER:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
