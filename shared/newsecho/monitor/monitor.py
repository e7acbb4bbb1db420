"""The monitor's counts: a fold over the window's log, the ledger's changes and the user's marks."""

import heapq
import math
from collections.abc import Iterable, Sequence
from datetime import timedelta

from msgspec.structs import replace

from newsecho.core.records import Article, Match, epoch_seconds
from newsecho.core.settings import HEAD_START, HISTORY, MOST_POSTS
from newsecho.monitor.clock import Clock, own_date
from newsecho.monitor.corrections import Corrections
from newsecho.monitor.dirty import Dirty, Stretch
from newsecho.monitor.journal import Journal, Progress
from newsecho.monitor.kept import in_order
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.placement import Placement
from newsecho.monitor.story import Story, outlet_of
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched, edited_at
from newsecho.text.headlines import published_at
from newsecho.window.log import Entry, Upsert

# Expiry visits every story, so it waits until the clock has moved this many seconds.
_SWEEP_EVERY = 300.0


class Monitor(Placement):
    """Counts each post once, as the ledger last gave it. `history` of None keeps posts up to `capacity`."""

    def __init__(self, clock: Clock, history: timedelta | None = HISTORY, capacity: int = MOST_POSTS) -> None:
        super().__init__(clock, capacity)
        self.history = history.total_seconds() if history else math.inf
        # Posts from before this time are no longer counted.
        self.horizon = self._swept = -math.inf

    @property
    def baselines_from(self) -> float:
        """The time from which it has all the posts that a rule's baseline counts."""
        return self.progress.complete_since

    def apply(self, entries: Iterable[Entry]) -> None:
        """Follow the window's log. An article that has left it stays until a sweep finds no use for it."""
        for entry in entries:
            self.revision += 1
            if not isinstance(entry, Upsert):
                self.in_window.pop(entry.id, None)
                continue
            story = self._story(entry.story_id)
            earlier = story.articles.get(entry.id)
            story.articles[entry.id], self.in_window[entry.id] = entry.article, story.id
            if earlier and outlet_of(earlier) != outlet_of(entry.article):
                self._place_again(mention for mention in story.timeline.mentions if mention.credited == entry.id)
            if not earlier and entry.id in self.corrections.articles and len(self._posts):
                self._apply_marks({entry.id})
            if len(story.timeline):
                # A rule's filters may hold now, for the posts that came just before this copy or this edit.
                changed = self.clock.now() if earlier else published_at(entry.article)
                self._dirty(story.id).stretches.append(Stretch(changed - HEAD_START.total_seconds(), 0, math.inf))

    def count(self, changes: Sequence[Change], sequence: int = 0) -> None:
        """Follow the ledger's changes. `sequence` names the ordered stream that they are from, such as a partition.

        A post with no date counts at its arrival. With neither, it counts at the newest date of its sequence, or in a
        replay at no time.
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
                self._place(change.post_id, [], max(dated, undated) if change.at is None else change.at)
            elif isinstance(change, Closed):
                self._close(change, max(dated, undated))
            else:
                if (time := next_date()) is not None:
                    dated, undated = max(dated, time), -math.inf
                elif change.post.arrived_at:
                    time = undated = min(epoch_seconds(change.post.arrived_at), present)
                elif self.clock.running:
                    time = undated = dated if math.isfinite(dated) else now
                else:
                    time = UNDATED
                if time > progress.newest and time != UNDATED:
                    progress.newest = time
                if isinstance(change, Matched) or change.post.id in self._posts:
                    self._follow(change, time, max(dated, undated))
        progress.reached[sequence] = dated, undated

    def closing_by_place(self, changes: Sequence[Change]) -> Sequence[Change]:
        """Changes that it has just counted, for whoever keeps unmatched posts too.

        The ledger names only the matched posts that go with an account. So while there is one sequence, a closing
        must take all that came before it, whatever their dates.
        """
        if len(self.progress.reached) > 1:
            return changes
        return [replace(one, through=math.inf) if isinstance(one, Closed) and one.in_order else one for one in changes]

    def correct(self, corrections: Corrections) -> int:
        """Go by these marks from now on. Returns how many posts leave or join a story."""
        articles, self.corrections = corrections.differences(self.corrections), corrections
        return self._apply_marks(articles)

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
        for mention in sorted(mentions, key=in_order):
            for place in (mention, mention.origin) if mention.origin else (mention,):
                if place.article_id not in (own := self._story(place.story_id).articles):
                    own[place.article_id] = known.get(place.article_id, Article(place.article_id))
            self._file(mention)
            self._posts.put(mention.post_id, (*self._posts.pop(mention.post_id), mention))
            progress.last_number = max(progress.last_number, mention.number)
            if mention.time != UNDATED:
                progress.newest = max(progress.newest, mention.time)
        self.dirty, self.progress = dirty, progress
        self._resume_clock()

    def note_checked(self, through: float) -> None:
        """The rules have seen the spans that end up to `through`."""
        reached = max(map(max, self.progress.reached.values()), default=-math.inf)
        self.progress.checked = min(max(self.progress.checked, through), reached)

    def expire(self, through: float = math.inf) -> None:
        """Let go of what is over the capacity, or older than the history as of the time checked, `through`."""
        # These leave the hourly counts too.
        for mention in self._posts.flooding():
            self._place(mention.post_id, [], None)
        for mention in self._posts.surplus():
            self._let_go(mention.post_id)
            self.progress.complete_since = max(self.progress.complete_since, mention.time)
        # Until the first post, the clock cannot tell a live stream from a backlog.
        if self.clock.anchor or math.isfinite(self.progress.newest):
            now = self.now_within(through)
            if now >= self._swept + _SWEEP_EVERY:
                self._swept = now
                self._sweep(now - self.history)

    def now_within(self, through: float) -> float:
        """The clock's time, but no later than `through` while later posts have yet to be checked."""
        return self.clock.now() if through >= self.progress.newest else min(self.clock.now(), through)

    def with_posts(self) -> list[Story]:
        """The stories for which any count."""
        return [story for story in self.stories.values() if len(story.timeline)]

    def ranked(self, count: int) -> list[Story]:
        """The stories of most repercussion."""
        now = self.clock.now()
        return heapq.nlargest(count, self.with_posts(), key=lambda story: story.timeline.standing(now))

    def take_journal(self) -> Journal:
        """What has changed since the last call."""
        journal, self.journal = self.journal, Journal()
        journal.forgotten = [pair for pair in journal.forgotten if self.in_window.get(pair[0]) != pair[1]]
        return journal

    def _resume_clock(self) -> None:
        progress = self.progress
        self.clock.anchor = progress.anchor
        if math.isfinite(progress.newest):
            self.clock.start = progress.newest
        # A running clock passes the posts' dates unaided, so its anchor may be as old as the run.
        if progress.anchor and not self.clock.running:
            self.clock.follow(dated for dated, _ in progress.reached.values())

    def _follow(self, change: Matched | Unmatched, time: float, reached: float) -> None:
        post, matches = change.post, change.matches if isinstance(change, Matched) else []
        if earlier := self._posts.get(post.id):
            if not change.edited and _has_new_subject(earlier, matches):
                return
            # An edit or a repeat may carry a later time, but the post was made once.
            time = earlier[0].time
        elif time < self.horizon and time != UNDATED:
            self.progress.complete_since = max(self.progress.complete_since, self.horizon)
            return
        # A corrected match was never true, so only an edit is a move.
        moved_at = edited_at(change, reached) if change.edited else None
        decided = [Mention.of(post, one, self._next_number(), time, outlet_of(self._article(one))) for one in matches]
        self._place(post.id, decided, moved_at)

    def _article(self, match: Match) -> Article:
        story = self._story(match.story_id)
        if (article := story.articles.get(match.article_id)) is None:
            fields = match.article_id, match.title, "", match.published, match.url, match.source
            article = story.articles[match.article_id] = Article(
                *fields, published_until=match.published_until, extra=match.extra
            )
            self.journal.learnt.append((article, story.id))
        return article

    def _close(self, closing: Closed, reached: float) -> None:
        for post_id in self._posts.by_author(closing.author):
            mention = self._posts.get(post_id)[0]
            if mention.by_arrival or mention.time <= closing.through:
                self._place(post_id, [], closing.through if math.isfinite(closing.through) else reached)

    def _sweep(self, horizon: float) -> None:
        self.horizon = horizon
        # A replay's undated posts have no age, until a live run takes over its state.
        oldest = UNDATED if self.clock.running else math.nextafter(UNDATED, math.inf)
        for story in list(self.stories.values()):
            times = story.timeline.times
            if (times and times[0] < horizon) or story.set_aside:
                old = story.timeline.mentions[story.timeline.between(oldest, horizon)]
                for mention in old + [one for one in story.set_aside.values() if oldest <= one.time < horizon]:
                    self._let_go(mention.post_id)
                    self.progress.complete_since = max(self.progress.complete_since, horizon)
            if story.id in self.dirty and not len(story.timeline):
                continue
            for article_id in self._unused_articles(story):
                del story.articles[article_id]
                self.journal.forgotten.append((article_id, story.id))
            if not (story.articles or story.has_posts()):
                del self.stories[story.id]

    def _unused_articles(self, story: Story) -> list[str]:
        """Those out of the window. While the story goes on, as a daily report's does for ever, only the old ones."""
        left = [key for key in story.articles if self.in_window.get(key) != story.id]
        if not story.has_posts():
            return left
        marked = self.corrections.articles
        if old := [key for key in left if key not in marked and published_at(story.articles[key]) < self.horizon]:
            matched = {mention.article_id for mention in story.timeline.mentions}
            matched.update(mention.decided.article_id for mention in story.set_aside.values())
            return [key for key in old if key not in matched]
        return []


def _has_new_subject(earlier: Iterable[Mention], matches: list[Match]) -> bool:
    """Whether a post has only matched its own articles again, after they changed subject and so story."""
    story_of = {mention.decided.article_id: mention.decided.story_id for mention in earlier}
    return bool(matches) and all(story_of.get(match.article_id, match.story_id) != match.story_id for match in matches)
