"""Topics as a fold over the ledger's changes and the window's log."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from newsecho.core.records import TOLERATED_SKEW, Post, epoch_seconds
from newsecho.core.settings import KEPT_CHARACTERS
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.topics.bursts import Bursts
from newsecho.topics.coverage import News, Query, query_of
from newsecho.topics.rates import SPAN, SPAN_POSTS, Hit, Rates, Usual, batches_of
from newsecho.topics.rhythm import Rhythm
from newsecho.topics.talk import Talk, TalkPages
from newsecho.topics.topic import Topic, TopicRecord
from newsecho.window.log import Entry, Removal

# Past these, the earliest posts wait for their turn no longer, and the topics that have been quiet longest go.
MOST_WAITING, MOST_TOPIC_POSTS, MOST_TOPICS = 100_000, 50_000, 2000
# A topic that deletions and edits leave with fewer authors is withdrawn.
_FEWEST_LEFT = 3
_LONGEST_TEXT, _LONGEST_HANDLE, _SKEW = 1000, 200, TOLERATED_SKEW.total_seconds()
# A topic is compared with all the news again once it has grown by this factor.
_GROWTH = 1.25


class TopicDetector:
    """Finds bursts among the posts that no article covered when they were made. Times are seconds since 1970.

    Posts wait until `advance` says that all up to their time are in, and are then taken in order of time and id. So
    the topics depend neither on the size of batches, nor on how the posts were spread over partitions.
    """

    def __init__(self) -> None:
        self.talk, self.rates, self.bursts, self.news = TalkPages(), Rates(), Bursts(), News()
        self._waiting: dict[str, Talk] = {}
        # By position, from `first` on. None stands for a post that has gone.
        self._recent: deque[Talk | None] = deque()
        self.first = 0
        # The size of each topic when it was last compared with all the news.
        self._compared: dict[str, float] = {}
        self._queries: dict[str, Query] = {}
        # The topics whose posts had changed by the last `advance`, since the one before. Some may have made way.
        self.changed: list[Topic] = []
        # Every topic has taken a post since this time.
        self._active_since = -math.inf

    @property
    def topics(self) -> dict[str, Topic]:
        """By id, in the order of their detection. Some were in the news already: see `Topic.came_first`."""
        return self.bursts.topics

    @property
    def recent_since(self) -> float:
        """The time from which it keeps every unmatched post. Infinity if it has none."""
        first = next((talk.scanned for talk in self._recent if talk), math.inf)
        return min([first, *(talk.time for talk in self._waiting.values())])

    def apply(self, entries: Sequence[Entry]) -> None:
        """Follow the window's log. A topic keeps an article that has expired, but not one that was deleted."""
        self.news.apply(entries)
        deleted = {entry.id for entry in entries if isinstance(entry, Removal) and entry.expired is None}
        for topic in self.topics.values() if deleted else ():
            if topic.record.coverage and topic.record.coverage.article_id in deleted:
                topic.record.coverage = None
                self._compare_again(topic)

    def follow(self, changes: Sequence[Change], present: float = math.inf) -> None:
        """Take in the ledger's changes. A post with no time of day, or one well after `present`, is left out."""
        # New posts are admitted together, which is quicker, but before any change that may be about one of them.
        by_id, new = self.talk.by_id, dict[str, Talk]()
        for change in changes:
            if isinstance(change, Unmatched) and (post := change.post).id not in by_id and post.id not in new:
                if talk := _talk_of(post, post.text[:_LONGEST_TEXT], None, present):
                    new[post.id] = talk
            elif isinstance(change, Deleted):
                if change.post_id in new:
                    self._admit(new)
                if change.post_id in by_id:
                    self._drop([by_id[change.post_id]])
            elif isinstance(change, Closed):
                self._admit(new)
                # Only a post's own date can show that its account has reopened.
                own = self.talk.by_author(change.author)
                self._drop([talk for talk in own if talk.by_arrival or talk.time <= change.through])
            else:
                if change.post.id in new:
                    self._admit(new)
                if talk := self._revise(change, present):
                    new[talk.id] = talk
        self._admit(new)
        if len(self._waiting) > MOST_WAITING:
            self._scan(sorted(talk.time for talk in self._waiting.values())[-MOST_WAITING // 2])

    def concerning(self, changes: Sequence[Change]) -> list[Change]:
        """Those of the changes that may be about a post that it has."""
        known = self.talk.by_id
        return [one for one in changes if isinstance(one, Deleted | Closed) or one.post.id in known] if known else []

    def advance(self, through: float = math.inf) -> list[Topic]:
        """Take the posts up to a time, and join topics to stories. Returns the topics that made way for newer ones."""
        self._scan(through)
        self.changed = list(self.bursts.touched.values())
        for topic in self._concerned() if self.news.fresh else self.changed:
            self._join(topic)
        self.news.settle()
        self.bursts.touched.clear()
        surplus, kept = [], sum([len(topic.posts) for topic in self.topics.values()]) if self.changed else 0
        while kept > MOST_TOPIC_POSTS or len(self.topics) > MOST_TOPICS:
            surplus.append(topic := min(self.topics.values(), key=lambda one: one.record.active))
            kept -= len(topic.posts)
            self._forget(topic)
        return surplus

    def expire(self, now: float, history: float) -> None:
        """Let go of the topics that have been quiet for `history` seconds, and of any other post as old."""
        self._trim(now - history)
        if self._active_since < now - history:
            for topic in [topic for topic in self.topics.values() if topic.record.active < now - history]:
                self._forget(topic)
            self._active_since = min([self.rates.time, *(topic.record.active for topic in self.topics.values())])

    def restore_topics(self, records: Iterable[TopicRecord], pages: Iterable[list[Talk]]) -> None:
        """Take up the stored topics and posts. That is enough to show them, but to go on call `resume`."""
        topics = {record.id: Topic(record) for record in sorted(records, key=attrgetter("at"))}
        for page in pages:
            self.talk.restore(page)
        for talk in self.talk.by_id.values():
            if talk.topic_id in topics:
                topics[talk.topic_id].add(talk)
            else:
                talk.topic_id = None
        for topic in topics.values():
            if topic.posts:
                self.bursts.restore(topic)

    def resume(self, usual: Usual | None, rhythm: Rhythm, first: int) -> None:
        """Take up the rates. `usual` must have counted all the posts before `first`, which was `self.first`."""
        if usual:
            self.rates.restore(usual)
        self.bursts.rhythm, talks, counted = rhythm, self.talk.by_id.values(), self.rates.end
        self._waiting = {talk.id: talk for talk in talks if talk.position < 0}
        recent = {talk.position: talk for talk in talks if talk.position >= first}
        in_order = [recent[position] for position in sorted(recent)]
        for is_counted, some in groupby(in_order, lambda talk: talk.position < counted):
            for batch in batches_of(list(some)):
                self.rates.add(batch, counted=is_counted)
        self.first, self.rates.end = first, max(self.rates.end, first)
        self._recent = deque(map(recent.get, range(first, self.rates.end)))
        self.talk.remove([talk for talk in talks if 0 <= talk.position < first and not talk.topic_id])

    def _admit(self, new: dict[str, Talk]) -> None:
        """Keep these posts, and empty `new`."""
        self.talk.add(new)
        self._waiting.update(new)
        new.clear()

    def _revise(self, change: Matched | Unmatched, present: float) -> Talk | None:
        """Returns the post if it is to be taken as a new one."""
        post, matches = change.post, change.matches if isinstance(change, Matched) else []
        # A replay knows the later news, and must see the posts that came first as a live run did.
        story_id, is_talk = matches[0].story_id if matches else None, all(match.led_by for match in matches)
        talk, text = self.talk.by_id.get(post.id), post.text[:_LONGEST_TEXT]
        if talk and talk.text != text and (talk.text or is_talk):
            self._edit(talk, text)
            talk = self.talk.by_id.get(post.id)
        if talk is None:
            # A post about the news gives no words, but is part of the stream that a burst must stand out from.
            return _talk_of(post, text if is_talk else "", story_id, present)
        if is_talk or talk.topic_id:
            if talk.story_id != story_id and talk.topic_id:
                self._compare_again(self.topics[talk.topic_id])
            talk.story_id = story_id
            self.talk.dirty.add(talk.page)
        elif talk.text:
            self._drop([talk])
        return None

    def _edit(self, talk: Talk, text: str) -> None:
        """A post keeps its place in a topic while it has one of its terms. Otherwise it is taken as a new one."""
        topic = self.topics.get(talk.topic_id or "")
        if topic is not None and topic.has_term_of(text):
            topic.remove(talk)
            talk.text = text
            topic.add(talk)
            self.bursts.touch(topic)
            if talk.position >= self.first:
                self.rates.remove(talk.position)
        else:
            self._drop([talk])

    def _drop(self, talks: list[Talk]) -> None:
        self.talk.remove(talks)
        topics = {talk.topic_id: self.topics[talk.topic_id] for talk in talks if talk.topic_id}
        for talk in talks:
            self._waiting.pop(talk.id, None)
            if talk.position >= self.first:
                self._recent[talk.position - self.first] = None
                self.rates.remove(talk.position)
            if talk.topic_id:
                topics[talk.topic_id].remove(talk)
        for topic in topics.values():
            self.bursts.touch(topic)
            self._queries.pop(topic.id, None)
            if len(topic.authors) < _FEWEST_LEFT:
                self._forget(topic)

    def _forget(self, topic: Topic) -> None:
        self._compare_again(topic)
        self.bursts.remove(topic)
        for talk in topic.posts.values():
            talk.topic_id = None
            self.talk.dirty.add(talk.page)
        self.talk.remove([talk for talk in topic.posts.values() if talk.position < self.first])

    def _scan(self, through: float) -> None:
        due = sorted([talk for talk in self._waiting.values() if talk.time <= through], key=attrgetter("time", "id"))
        if not due:
            return
        rest = self._waiting.values() if len(due) < len(self._waiting) else ()
        self._waiting = {talk.id: talk for talk in rest if talk.time > through}
        reached = self.rates.time
        # A post that is a little late takes the stream's time. One that is later than a whole span is of no use.
        late = bisect_left(due, reached - SPAN, key=attrgetter("time"))
        self.talk.remove(due[:late])
        for position, talk in enumerate(due := due[late:], self.rates.end):
            talk.position, talk.scanned = position, talk.time if talk.time > reached else reached
        self.talk.dirty.update({talk.page for talk in due})
        for batch in batches_of(due):
            self._recent.extend(batch)
            for position, hits in groupby(self.rates.add(batch), attrgetter("position")):
                self.bursts.follow(batch[position - batch[0].position], list(hits), self._posts_of)
            self._trim(self.rates.time - SPAN)
        self.talk.dirty.update([talk.page for talk in self.bursts.moved])
        self.bursts.moved.clear()

    def _posts_of(self, hit: Hit) -> list[Talk]:
        places = (position - self.first for position in self.rates.positions_of(hit) if position >= self.first)
        return [talk for place in places if (talk := self._recent[place])]

    def _trim(self, before: float) -> None:
        recent = self._recent
        old = [recent.popleft() for _ in range(len(recent) - SPAN_POSTS)]
        while recent and (recent[0] is None or recent[0].scanned < before):
            old.append(recent.popleft())
        if old:
            self.first += len(old)
            self.talk.remove([talk for talk in old if talk and not talk.topic_id])

    def _compare_again(self, topic: Topic) -> None:
        self._compared.pop(topic.id, None)
        self._queries.pop(topic.id, None)
        self.bursts.touch(topic)

    def _concerned(self) -> list[Topic]:
        """The topics that have changed, or that a fresh article may bear on. Most share nothing with it."""
        touched, queries, fresh, marks = self.bursts.touched, self._queries, self.news.fresh, self.news.fresh_marks
        return [
            topic
            for key, topic in self.topics.items()
            if key in touched
            or key not in queries
            or not marks.isdisjoint(queries[key].marks)
            or ((known := topic.record.coverage) and known.article_id in fresh)
        ]

    def _join(self, topic: Topic) -> None:
        known = topic.record.coverage
        if known and self.news.is_outdated(known):
            known = None
            self._compared.pop(topic.id, None)
        if is_due := len(topic.posts) >= self._compared.get(topic.id, 0) * _GROWTH:
            self._compared[topic.id] = len(topic.posts)
        if not (self.news.fresh or (is_due and len(self.news))):
            # It may be stale now, and `_concerned` would trust it.
            self._queries.pop(topic.id, None)
            return
        if (query := self._queries.get(topic.id)) is None or query.summary is not topic.summary():
            query = self._queries[topic.id] = query_of(topic)
        found = self.news.covering(query, topic.record.active, only_fresh=not is_due)
        if found and known and not is_due:
            # The one that it has may fit no longer, now that more is known of the talk.
            found = self.news.covering(query, topic.record.active, only_fresh=False)
        has_expired_first = known and found and known.article_id not in self.news and known.published <= found.published
        best = known if has_expired_first else found or known
        if best != topic.record.coverage:
            topic.record.coverage = best
            self.bursts.dirty.add(topic.id)


def _talk_of(post: Post, text: str, story_id: str | None, present: float) -> Talk | None:
    time = epoch_seconds(post.arrived_at or post.created_at)
    # NaN, for no time, passes no test.
    if not 0 < time <= present + _SKEW or post.created_until:
        return None
    handle = post.handle and post.handle[:_LONGEST_HANDLE]
    link = post.permalink if post.permalink and len(post.permalink) <= KEPT_CHARACTERS else None
    talk = Talk(post.id, time if time < present else present, post.author, text, handle, link, story_id)
    if post.arrived_at:
        talk.by_arrival = True
    return talk
