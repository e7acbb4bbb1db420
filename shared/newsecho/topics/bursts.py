"""From terms that are in a burst to topics: which start one, which join one, and where each post goes."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from newsecho.core.records import stable_id
from newsecho.topics.rates import Hit
from newsecho.topics.rhythm import Rhythm
from newsecho.topics.talk import Talk
from newsecho.topics.topic import Topic, TopicRecord
from newsecho.topics.words import keys_beside_greeting, keys_of

FEWEST_AUTHORS = 5
# A topic that has taken no post for this many seconds takes no more.
QUIET = 3600.0
MOST_POSTS_A_TOPIC = 10_000

# The surprise that starts a topic at 1,000 posts an hour. It rises with the log of the pace, as chances do.
_SURPRISE, _PACE, _SLOWEST_PACE = 14.0, 1000.0, 50.0
# So much more is asked of a term whose posts share no other, and so much less of one that only joins a topic.
_ALONE, _JOINING = 4.0, 4.0
# A term joins a topic whose posts are this alike. Less will do unless it has this many times its usual rate.
_ALIKE, _RELATED, _RATIO_APART = 0.15, 0.05, 40.0
# One term places a post only if it has this many times its usual rate.
_RATIO_ALONE = 20.0
_MOST_KEYS = 200
# Past this share of the posts the greeting is the burst, unless so many terms beside it are in half of them.
_GREETINGS, _TERMS_OF_NEWS = 0.6, 2
# A topic is in a lull once it is silent for this many of its mean gaps between posts, and this many seconds.
_LULL_GAPS, _SHORTEST_LULL = 20, 120.0


class Bursts:
    """The topics, earliest first, with three records of what has changed, each emptied by whoever reads it.

    `dirty` has the ids of the topics for a store to write, `touched` the topics to compare with the news and the
    rules, and `moved` the posts.
    """

    def __init__(self) -> None:
        self.topics: dict[str, Topic] = {}
        self.rhythm = Rhythm()
        self.dirty: set[str] = set()
        self.touched: dict[str, Topic] = {}
        self.moved: list[Talk] = []
        self._owners: dict[int, Topic] = {}
        # The post in hand. Only that can be counted in a full topic, since an earlier one may have been already.
        self._uncounted: Talk | None = None

    def restore(self, topic: Topic) -> None:
        """Take up a stored topic. Give them in the order in which they were detected."""
        self.topics[topic.id] = self.touched[topic.id] = topic
        self._owners.update(dict.fromkeys(set(topic.record.keys) - topic.record.ceded, topic))

    def touch(self, topic: Topic) -> None:
        """Note that a topic has changed."""
        self.touched[topic.id] = topic
        self.dirty.add(topic.id)

    def remove(self, topic: Topic) -> None:
        """Forget a topic."""
        del self.topics[topic.id]
        self.touched.pop(topic.id, None)
        self.dirty.add(topic.id)
        for key in topic.record.keys:
            if self._owners.get(key) is topic:
                del self._owners[key]

    def follow(self, talk: Talk, hits: Sequence[Hit], posts_of: Callable[[Hit], list[Talk]]) -> None:
        """Take a post, with those of its terms that are in a burst."""
        now, needed = talk.scanned, _SURPRISE + math.log(max(hits[0].pace, _SLOWEST_PACE) / _PACE)
        self._uncounted = talk
        owned = [(topic, hit) for hit in hits if (topic := self._owner(hit.key, now)) is not None]
        if len(owned) > 1 or (owned and owned[0][1].ratio >= _RATIO_ALONE):
            self._place(talk, list(dict.fromkeys(topic for topic, _ in owned)), now)
        for hit in sorted(hits, key=lambda hit: -hit.surprise):
            if hit.surprise >= needed - _JOINING:
                self.rhythm.note(hit.key, now)
                if self._owner(hit.key, now) is None and not self.rhythm.explains(hit.key, now):
                    self._weigh(hit, posts_of(hit), hit.surprise - needed, now)

    def _owner(self, key: int, now: float) -> Topic | None:
        topic = self._owners.get(key)
        return topic if topic is not None and not _is_in_a_lull(topic, now) else None

    def _weigh(self, hit: Hit, talks: list[Talk], margin: float, now: float) -> None:
        """A term that no topic has joins the one whose posts are like its own, or else may start one.

        After a topic's lull its term may be another event's, so it is judged by the posts outside that topic.
        """
        homes = [self.topics[one] for one in dict.fromkeys(talk.topic_id for talk in talks) if one]
        homes = [one for one in homes if now <= one.record.active + QUIET]
        lulled = {one.id: one for one in homes if _is_in_a_lull(one, now)}
        talks = [talk for talk in talks if talk.topic_id not in lulled]
        voices = list({talk.author_key: talk for talk in talks}.values())
        terms = {talk.id: keys_of(talk.text) for talk in talks}
        likeness = {one: _likeness(one, voices, terms, hit.key, one.id in lulled) for one in homes if voices}
        least = _ALIKE if hit.ratio >= _RATIO_APART else _RELATED
        alike = [one for one, cosine in likeness.items() if cosine >= (_ALIKE if one.id in lulled else least)]
        if (topic := max(alike, key=likeness.__getitem__, default=None)) is None:
            if len(voices) < FEWEST_AUTHORS:
                return
            coheres = _share_another(Counter(key for talk in voices for key in terms[talk.id]), len(voices), hit.key)
            if lulled and not coheres:
                # Nothing shows a new event, and the surprise is partly the old one's. A topic of one term goes on.
                topic = self._owners.get(hit.key)
                if topic is None or topic.id not in lulled or _share_another(topic.uses, len(topic.posts), hit.key):
                    return
            elif margin < (0 if coheres else _ALONE) or _are_greetings(voices):
                return
            else:
                topic = Topic(TopicRecord(stable_id("topic", talks[-1].id, str(hit.key), repr(now)), now, now))
                self.topics[topic.id] = topic
        self._give(hit.key, topic)
        if not topic.posts or topic.id in lulled or hit.ratio >= _RATIO_ALONE:
            for talk in sorted(talks, key=lambda talk: talk.topic_id is not None):
                self._place(talk, [topic], now, is_seed=topic.record.at == now and len(topic.record.keys) == 1)

    def _give(self, key: int, topic: Topic) -> None:
        keys = topic.record.keys
        if key not in keys and len(keys) < _MOST_KEYS:
            keys.append(key)
        if key in keys:
            if (earlier := self._owners.get(key)) is not None:
                earlier.record.ceded.add(key)
                self.dirty.add(earlier.id)
            topic.record.ceded.discard(key)
            self._owners[key] = topic
        self.touch(topic)

    def _place(self, talk: Talk, topics: list[Topic], now: float, *, is_seed: bool = False) -> None:
        """Put a post in the topic that it fits best, perhaps the one that it is in. A new topic takes its seeds."""
        home = self.topics[talk.topic_id] if talk.topic_id else None
        if home is None and len(topics) == 1:
            best = topics[0]
        else:
            keys = keys_of(talk.text)
            best = max(topics, key=lambda topic: topic.fit(keys))
            if home is not None:
                # In its own topic it has counted itself.
                fits_better = best.fit(keys) > home.fit(keys) - len(keys) / len(home.posts)
                can_move = len(home.authors) > FEWEST_AUTHORS and len(best.posts) < MOST_POSTS_A_TOPIC
                # Not even a seed is the last to leave, since a topic is timed and named by its posts.
                if best is home or not ((is_seed and len(home.posts) > 1) or (fits_better and can_move)):
                    return
                home.remove(talk)
                self.touch(home)
        if len(best.posts) < MOST_POSTS_A_TOPIC:
            best.add(talk)
            self.moved.append(talk)
        elif talk is self._uncounted:
            self._uncounted = None
            minute, unkept = int(talk.time // 60), best.record.unkept
            unkept[minute] = unkept.get(minute, 0) + 1
        best.record.active = max(best.record.active, talk.scanned)
        self.touch(best)


def _is_in_a_lull(topic: Topic, now: float) -> bool:
    """By its own pace, so that events are told apart as well in a fast stream as in a slow one."""
    active = topic.record.active
    if now <= active + _SHORTEST_LULL:
        return False
    return now > active + min(_LULL_GAPS * (active - topic.earliest) / len(topic), QUIET)


def _are_greetings(talks: list[Talk]) -> bool:
    greetings = [keys for talk in talks if (keys := keys_beside_greeting(talk.text)) is not None]
    shared = sum(count >= len(greetings) / 2 for count in Counter(chain.from_iterable(greetings)).values())
    return len(greetings) > _GREETINGS * len(talks) and shared < _TERMS_OF_NEWS


def _share_another(uses: Counter[int], posts: int, term: int) -> bool:
    return any(count >= posts / 2 for key, count in uses.items() if key != term)


def _likeness(topic: Topic, talks: list[Talk], terms: dict[str, list[int]], term: int, is_lulled: bool) -> float:
    """The cosine of the terms that these posts share, and of those that the topic's other posts share."""
    inside = [talk for talk in talks if talk.topic_id == topic.id]
    if len(topic.posts) - len(inside) < FEWEST_AUTHORS:
        return len(inside) / min(len(talks), len(topic.posts))
    own, rest = Counter(key for talk in talks for key in terms[talk.id]), topic.uses.copy()
    rest.subtract(key for talk in inside for key in terms[talk.id])
    # It counts only as far as the topic has it elsewhere, or it would set any new word apart by its own weight.
    # After a lull it is the very thing in doubt.
    own[term] = 0 if is_lulled else min(len(talks), rest[term])
    left, right = ({key: count - 1 for key, count in uses.items() if count > 1} for uses in (own, rest))
    product = sum(count * right.get(key, 0) for key, count in left.items())
    return product and product / math.hypot(*left.values()) / math.hypot(*right.values())
