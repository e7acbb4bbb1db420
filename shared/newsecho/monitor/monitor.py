"""The monitor's counts: a fold over the window's log and the ledger's changes."""

import heapq
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from operator import attrgetter

import msgspec

from newsecho.core.records import Article, Match, Post, epoch_seconds
from newsecho.core.settings import HEAD_START, HISTORY, MOST_POSTS
from newsecho.monitor.clock import Clock, own_date
from newsecho.monitor.dirty import Dirty, Move, Stretch
from newsecho.monitor.story import Story, outlet_of
from newsecho.monitor.timeline import Mention, kept_links, kept_text, pack_explanation
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched, edited_at
from newsecho.text.headlines import published_at
from newsecho.window.log import Entry, Upsert

# Expiry visits every story, so it waits until the clock has moved this many seconds.
_SWEEP_EVERY = 300.0
# An account floods once it holds a thousandth of the capacity. A small monitor still leaves each a few posts.
_FLOOD_SHARE, _LEAST_FLOOD = 0.001, 10

_in_order = attrgetter("time", "number")


class Progress(msgspec.Struct):
    """How far a monitor has come. Times are seconds since 1970."""

    # The clock's.
    anchor: tuple[float, float] | None = None
    # The latest time of a post or a move.
    newest: float = -math.inf
    # The rules have seen the spans that end up to this time.
    checked: float = -math.inf
    # No post from this time on has been let go, but for those of flooding accounts.
    complete_since: float = -math.inf
    # For each sequence of changes: its newest date, and the time of the posts with none that have come since.
    reached: dict[int, tuple[float, float]] = {}
    last_number: int = 0


@dataclass
class Journal:
    """What a store must write to be in step with a monitor."""

    # By number. None for one that is gone.
    mentions: dict[int, Mention | None] = field(default_factory=dict)
    # Each mention that adds 1 to the counts of its hour, or takes 1 away. Expiry takes nothing away.
    tallies: list[tuple[Mention, int]] = field(default_factory=list)
    # Articles known only from a match, with their stories.
    learnt: list[tuple[Article, str]] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    # The stories whose entry in `Monitor.dirty` has changed.
    dirty: set[str] = field(default_factory=set)


class Monitor:
    """Counts each post once, as the ledger last gave it. `history` of None keeps posts up to `capacity`."""

    def __init__(self, clock: Clock, history: timedelta | None = HISTORY, capacity: int = MOST_POSTS) -> None:
        self.clock = clock
        self.history = history.total_seconds() if history else math.inf
        self.stories: dict[str, Story] = {}
        # The story of each article in the window.
        self.in_window: dict[str, str] = {}
        self.dirty: dict[str, Dirty] = {}
        self.progress = Progress()
        self.journal = Journal()
        # Posts from before this time are no longer counted.
        self.horizon = self._swept = -math.inf
        self._capacity = capacity
        self._by_post: dict[str, tuple[Mention, ...]] = {}
        self._posts_of_author: dict[str, set[str]] = {}

    def __len__(self) -> int:
        return len(self._by_post)

    def apply(self, entries: Iterable[Entry]) -> None:
        """Follow the window's log. An article that has left it stays until a sweep finds no use for it."""
        for entry in entries:
            if not isinstance(entry, Upsert):
                self.in_window.pop(entry.id, None)
                continue
            story = self._story(entry.story_id)
            earlier = story.articles.get(entry.id)
            story.articles[entry.id], self.in_window[entry.id] = entry.article, story.id
            if earlier and outlet_of(earlier) != outlet_of(entry.article):
                self._relabel(story, entry.article)
            if len(story.timeline):
                # A rule's filters may hold now, for the posts that came just before this copy or this edit.
                changed = self.clock.now() if earlier else published_at(entry.article)
                self._dirty(story.id).stretches.append(Stretch(changed - HEAD_START.total_seconds(), 0, math.inf))

    def count(self, changes: Sequence[Change], sequence: int = 0) -> None:
        """Follow the ledger's changes. `sequence` names the ordered stream that they are from, such as a partition.

        A post with no date counts at its arrival, or else at the newest date of its sequence.
        """
        present, progress = self.clock.present(), self.progress
        dates = [own_date(one.post, present) for one in changes if isinstance(one, Matched | Unmatched)]
        self.clock.follow(dates)
        now, next_date = self.clock.now(), iter(dates).__next__
        progress.anchor = self.clock.anchor
        # The first date sets the clock back from the present.
        self.horizon, self._swept = min(self.horizon, now - self.history), min(self._swept, now)
        dated, undated = progress.reached.get(sequence, (-math.inf, -math.inf))
        for change in changes:
            if isinstance(change, Deleted):
                self._take_out(change.post_id, max(dated, undated) if change.at is None else change.at)
            elif isinstance(change, Closed):
                self._close(change, max(dated, undated))
            else:
                if (time := next_date()) is not None:
                    dated, undated = max(dated, time), -math.inf
                elif change.post.arrived_at:
                    time = undated = min(epoch_seconds(change.post.arrived_at), present)
                else:
                    time = undated = dated if math.isfinite(dated) else now
                if time > progress.newest:
                    progress.newest = time
                if isinstance(change, Matched) or change.post.id in self._by_post:
                    self._follow(change, time, max(dated, undated))
        progress.reached[sequence] = dated, undated

    def restore(
        self,
        articles: Iterable[tuple[Article, str, bool]],
        mentions: Iterable[Mention],
        dirty: dict[str, Dirty],
        progress: Progress,
    ) -> None:
        """Take up what was stored. Each article comes with its story, and whether it is in the window."""
        known = {}
        for article, story_id, in_window in articles:
            known[article.id] = self._story(story_id).articles[article.id] = article
            if in_window:
                self.in_window[article.id] = story_id
        for mention in sorted(mentions, key=_in_order):
            story = self._story(mention.story_id)
            story.timeline.add(mention)
            if mention.article_id not in story.articles:
                story.articles[mention.article_id] = known.get(mention.article_id, Article(mention.article_id))
            self._list(mention.post_id, (*self.mentions_of(mention.post_id), mention))
            progress.last_number = max(progress.last_number, mention.number)
            progress.newest = max(progress.newest, mention.time)
        self.dirty, self.progress, self.clock.anchor = dirty, progress, progress.anchor
        if math.isfinite(progress.newest):
            self.clock.start = progress.newest
        # A running clock passes the posts' dates unaided, so its anchor may be as old as the run.
        if progress.anchor and not self.clock.running:
            self.clock.follow(dated for dated, _ in progress.reached.values())

    def note_checked(self, through: float) -> None:
        """The rules have seen the spans that end up to `through`."""
        reached = max(map(max, self.progress.reached.values()), default=-math.inf)
        self.progress.checked = min(max(self.progress.checked, through), reached)

    def expire(self, through: float = math.inf) -> None:
        """Let go of what is over the capacity, or older than the history as of the time checked, `through`."""
        if len(self) > self._capacity:
            self._thin_floods()
        if len(self) > self._capacity:
            firsts = (mentions[0] for mentions in self._by_post.values())
            for mention in heapq.nsmallest(self._excess(), firsts, key=_in_order):
                self._let_go(mention.post_id)
                self.progress.complete_since = max(self.progress.complete_since, mention.time)
        # Until the first post, the clock cannot tell a live stream from a backlog.
        if self.clock.anchor or math.isfinite(self.progress.newest):
            now = self.clock.now() if through >= self.progress.newest else min(self.clock.now(), through)
            if now >= self._swept + _SWEEP_EVERY:
                self._swept = now
                self._sweep(now - self.history)

    def mentions_of(self, post_id: str) -> tuple[Mention, ...]:
        """One for each story that the post counts for."""
        return self._by_post.get(post_id, ())

    def with_posts(self) -> list[Story]:
        """The stories that have any."""
        return [story for story in self.stories.values() if len(story.timeline)]

    def ranked(self, count: int) -> list[Story]:
        """The stories of most repercussion."""
        now = self.clock.now()
        return heapq.nlargest(count, self.with_posts(), key=lambda story: story.timeline.standing(now))

    def take_journal(self) -> Journal:
        """What has changed since the last call."""
        journal, self.journal = self.journal, Journal()
        journal.forgotten = [article_id for article_id in journal.forgotten if article_id not in self.in_window]
        return journal

    def _story(self, story_id: str) -> Story:
        if story_id not in self.stories:
            self.stories[story_id] = Story(story_id)
        return self.stories[story_id]

    def _dirty(self, story_id: str) -> Dirty:
        self.journal.dirty.add(story_id)
        if story_id not in self.dirty:
            self.dirty[story_id] = Dirty()
        return self.dirty[story_id]

    def _next_number(self) -> int:
        self.progress.last_number += 1
        return self.progress.last_number

    def _follow(self, change: Matched | Unmatched, time: float, reached: float) -> None:
        post, matches = change.post, change.matches if isinstance(change, Matched) else []
        if not change.edited and self._has_new_subject(post.id, matches):
            return
        # A corrected match was never true, so only an edit is a move.
        moved_at = edited_at(change, reached) if change.edited else None
        earlier = {mention.story_id: mention for mention in self._unlist(post.id)}
        if earlier:
            # An edit or a repeat may carry a later time, but the post was made once.
            time = next(iter(earlier.values())).time
        elif time < self.horizon:
            self.progress.complete_since = max(self.progress.complete_since, self.horizon)
            return
        mentions = [self._put(post, match, time, earlier.pop(match.story_id, None), moved_at) for match in matches]
        if mentions:
            self._list(post.id, tuple(mentions))
        for mention in earlier.values():
            self._remove(mention, moved_at)

    def _has_new_subject(self, post_id: str, matches: list[Match]) -> bool:
        """Whether a post has only matched its own articles again, after they changed subject and so story."""
        story_of = {mention.article_id: mention.story_id for mention in self._by_post.get(post_id, ())}
        return bool(story_of and matches) and all(
            story_of.get(match.article_id, match.story_id) != match.story_id for match in matches
        )

    def _put(self, post: Post, match: Match, time: float, earlier: Mention | None, moved_at: float | None) -> Mention:
        story = self._story(match.story_id)
        if (article := story.articles.get(match.article_id)) is None:
            article = Article(match.article_id, match.title, "", match.published, match.url, match.source)
            story.articles[article.id] = article
            self.journal.learnt.append((article, story.id))
        mention = Mention(
            number=earlier.number if earlier else self._next_number(),
            time=time,
            author=post.author,
            id=match.id,
            post_id=post.id,
            article_id=article.id,
            story_id=story.id,
            outlet="" if match.ambiguous else outlet_of(article),
            text=kept_text(post.text),
            lang=post.lang,
            score=match.score,
            via=match.via,
            led_by=match.led_by,
            packed_explanation=pack_explanation(match.explanation),
            ambiguous=match.ambiguous,
            urls=kept_links(post.urls),
        )
        if earlier:
            story.timeline.update(mention)
            self._tally(earlier, -1)
        else:
            story.timeline.add(mention)
            if moved_at is None:
                self._dirty(story.id).stretches.append(Stretch(time, mention.number, time))
            else:
                self._move(mention, moved_at, joins=True)
        self.journal.mentions[mention.number] = mention
        self._tally(mention, 1)
        return mention

    def _relabel(self, story: Story, article: Article) -> None:
        for old in [mention for mention in story.timeline.mentions if mention.credited == article.id]:
            new = self.journal.mentions[old.number] = msgspec.structs.replace(old, outlet=outlet_of(article))
            story.timeline.update(new)
            self._by_post[old.post_id] = tuple(new if one is old else one for one in self._by_post[old.post_id])
            self._tally(old, -1)
            self._tally(new, 1)

    def _close(self, closing: Closed, reached: float) -> None:
        for post_id in list(self._posts_of_author.get(closing.author, ())):
            if self._by_post[post_id][0].time <= closing.through:
                self._take_out(post_id, closing.through if math.isfinite(closing.through) else reached)

    def _take_out(self, post_id: str, left_at: float | None) -> None:
        for mention in self._unlist(post_id):
            self._remove(mention, left_at)

    def _remove(self, mention: Mention, left_at: float | None) -> None:
        self.stories[mention.story_id].timeline.remove(mention)
        self.journal.mentions[mention.number] = None
        self._tally(mention, -1)
        if left_at is not None:
            self._move(mention, left_at, joins=False)

    def _let_go(self, post_id: str) -> None:
        """Forget a post that still stands, so it stays in the hourly counts."""
        for mention in self._unlist(post_id):
            self.stories[mention.story_id].timeline.remove(mention)
            self.journal.mentions[mention.number] = None

    def _move(self, mention: Mention, at: float, *, joins: bool) -> None:
        at = max(min(at, self.clock.present()), mention.time, self.progress.checked)
        move = Move(at, self._next_number(), joins, mention.time, mention.number, mention.author_key)
        self._dirty(mention.story_id).moves.append(move)
        self.progress.newest = max(self.progress.newest, at)

    def _tally(self, mention: Mention, amount: int) -> None:
        # An earlier post may repeat one that was counted and let go, so those hours are final.
        if mention.time >= self.progress.complete_since:
            self.journal.tallies.append((mention, amount))

    def _list(self, post_id: str, mentions: tuple[Mention, ...]) -> None:
        self._by_post[post_id] = mentions
        if author := mentions[0].author:
            self._posts_of_author.setdefault(author, set()).add(post_id)

    def _unlist(self, post_id: str) -> tuple[Mention, ...]:
        mentions = self._by_post.pop(post_id, ())
        if mentions and (author := mentions[0].author):
            self._posts_of_author[author].remove(post_id)
            if not self._posts_of_author[author]:
                del self._posts_of_author[author]
        return mentions

    def _excess(self) -> int:
        """Making room visits every post, so it frees a hundredth more than it must."""
        return len(self) - self._capacity * 99 // 100

    def _thin_floods(self) -> None:
        """Cut the largest accounts down to one size, oldest posts first. Those posts leave the hourly counts too."""
        flood = max(int(self._capacity * _FLOOD_SHARE), _LEAST_FLOOD)
        floods = [posts for posts in self._posts_of_author.values() if len(posts) > flood]
        sizes = [len(posts) for posts in floods]
        # From the highest down, to find the first that frees enough.
        levels = range(max(sizes, default=flood), flood - 1, -1)
        enough = bisect_left(levels, self._excess(), key=lambda level: sum(max(size - level, 0) for size in sizes))
        level = levels[min(enough, len(levels) - 1)]
        for posts in floods:
            for mention in heapq.nsmallest(len(posts) - level, [self._by_post[one][0] for one in posts], key=_in_order):
                self._take_out(mention.post_id, None)

    def _sweep(self, horizon: float) -> None:
        self.horizon = horizon
        for story in list(self.stories.values()):
            times = story.timeline.times
            if times and times[0] < horizon:
                for mention in story.timeline.mentions[: story.timeline.place(horizon)]:
                    self._let_go(mention.post_id)
                self.progress.complete_since = max(self.progress.complete_since, horizon)
            if story.id in self.dirty and not len(story.timeline):
                continue
            for article_id in self._unused_articles(story):
                del story.articles[article_id]
                self.journal.forgotten.append(article_id)
            if not (story.articles or len(story.timeline)):
                del self.stories[story.id]

    def _unused_articles(self, story: Story) -> list[str]:
        """Those out of the window. While the story goes on, as a daily report's does for ever, only the old ones."""
        left = [key for key in story.articles if self.in_window.get(key) != story.id]
        if not len(story.timeline):
            return left
        old = [key for key in left if published_at(story.articles[key]) < self.horizon]
        matched = {mention.article_id for mention in story.timeline.mentions} if old else ()
        return [key for key in old if key not in matched]
