"""What every answer is made from: the posts in memory, the store, and the user's own outlets."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from newsecho.core.records import Article
from newsecho.monitor.digest import DistinctiveWords
from newsecho.monitor.kept import in_order
from newsecho.monitor.mention import Mention
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.period import hour_of
from newsecho.monitor.story import Story, is_from
from newsecho.monitor.timeline import Timeline
from newsecho.monitor.watching.watch import Watch
from newsecho.monitor.watching.watches import Watches
from newsecho.topics.topic import Topic
from newsecho_services.monitor.answers.cache import Cache
from newsecho_services.monitor.answers.requests import NotFoundError, PeriodQuery, StoryQuery
from newsecho_services.monitor.answers.scope import Limits, Scope, clipped, scope_of
from newsecho_services.monitor.answers.selection import Narrowing, Selection
from newsecho_services.monitor.store.rollups import WHOLE_STORY
from newsecho_services.monitor.store.store import Store


class StoryKey(NamedTuple):
    """A story's id, and its number in the store."""

    id: str
    number: int


class Chosen(NamedTuple):
    """A story, as a request narrows it."""

    key: StoryKey
    scope: Scope
    # By number, earliest first: all the story's, and those that the request names. Both are all if it names none.
    articles: dict[int, Article]
    named: dict[int, Article]


class Context:
    """The store must have all that the counts have."""

    def __init__(
        self,
        counts: Monitor,
        store: Store,
        words: DistinctiveWords | None,
        ours: Sequence[str],
        topics: Mapping[str, Topic],
        watches: Watches,
    ) -> None:
        self.counts, self.archive, self.words, self.ours = counts, store.archive, words, ours
        self.watches, self.watch_state = watches, store.watches
        self.topics, self.cache = topics, Cache()
        self._keys: dict[str, tuple[Story, StoryKey]] = {}

    def limits(self) -> Limits:
        """What times there are counts and posts for, whether of stories, topics or watches."""
        starts = [self.archive.first_hour(), *(one.earliest for one in self.topics.values() if one.came_first)]
        return self._limits(self.counts, chain(starts, *map(self._starts_of, self.watches.by_id.values())))

    def watch_limits(self, watch: Watch) -> Limits:
        """The same for one watch."""
        return self._limits(watch, [*self._starts_of(watch), watch.record.since])

    def scope(self, query: PeriodQuery) -> Scope:
        """Raises InputError if the query names no period that can be."""
        return scope_of(query, self.limits())

    def outlets(self) -> dict[int, Article]:
        """Each by its number, as an article with a name and a site alone."""
        return self.cache.get("outlets", self.counts.revision, 0, self.archive.outlets)

    def our_outlets(self) -> dict[int, str]:
        """The names, by number, of those that are the user's own."""

        def find() -> dict[int, str]:
            outlets = self.outlets().items()
            return {number: one.source or "" for number, one in outlets if any(map(partial(is_from, one), self.ours))}

        return self.cache.get("ours", self.counts.revision, 0, find) if self.ours else {}

    def outlet(self, name: str) -> int:
        """An outlet's number. Raises `NotFoundError` if there is none of that name."""
        for number, outlet in self.outlets().items():
            if outlet.source == name:
                return number
        raise NotFoundError(f"There is no outlet named {name!r:.80}.")

    def choose(self, story_id: str, query: StoryQuery) -> Chosen:
        """With no period, a story whose posts have all expired is given over its whole life."""
        scope, found, articles = self.scope(query), self.archive.story(story_id), self.archive.articles(story_id)
        named = {
            number: article
            for number, article in articles.items()
            if query.article in ("", article.id) and query.outlet in ("", article.source)
        }
        if not found or ((query.article or query.outlet) and not named):
            raise NotFoundError("There is no such story, article or outlet, or it has expired.")
        number, life = found
        if not scope.chosen and life.start and not self.story(story_id).has_posts():
            scope = clipped(*life, scope.limits)
        return Chosen(StoryKey(story_id, number), scope, articles, named)

    def story(self, story_id: str) -> Story:
        """The story in memory, or else an empty one."""
        return self.counts.stories.get(story_id) or Story(story_id)

    def with_kept_posts(self) -> list[StoryKey]:
        """The stories that have any. Each keeps its number for as long as it is in memory."""
        known, self._keys = self._keys, {}
        for story in self.counts.with_posts():
            if story.id in known and known[story.id][0] is story:
                self._keys[story.id] = known[story.id]
            elif found := self.archive.story(story.id):
                self._keys[story.id] = story, StoryKey(story.id, found[0])
        return [key for _, key in self._keys.values()]

    def select(
        self,
        story: StoryKey,
        scope: Scope,
        narrowing: Narrowing | None = None,
        articles: Sequence[int] = (WHOLE_STORY,),
    ) -> Selection:
        """A story's posts in a period. `articles` are those whose stored counts go with the narrowing."""
        timeline, period, narrowing = self.story(story.id).timeline, scope.period, narrowing or Narrowing()
        has_expired = scope.chosen and scope.has_expired
        # A period that has every kept post and no other shares its figures with all such periods.
        times = timeline.times
        has_all = not times or period.start <= times[0] <= times[-1] < period.end
        is_all = not scope.chosen or (has_all and not has_expired)

        def make() -> Selection:
            if is_all:
                return Selection(narrowing.of(timeline))
            hours = self.archive.hours(story.number, articles, period) if has_expired else ()
            return Selection(narrowing.of(timeline), period, hours)

        key = story.id, None if is_all else period, narrowing, *articles
        # A story that has left the memory is given a new timeline each time.
        revision = timeline.revision if story.id in self.counts.stories else -1 - self.counts.revision
        return self.cache.get(key, revision, len(timeline), make)

    def select_chosen(self, chosen: Chosen, narrowing: Narrowing) -> Selection:
        """The posts of a story as a request narrows it."""
        if narrowing.author or narrowing.via:
            return self.select(chosen.key, chosen.scope, narrowing, ())
        articles = tuple(chosen.named) if any(narrowing) else (WHOLE_STORY,)
        return self.select(chosen.key, chosen.scope, narrowing, articles)

    def set_aside(self, chosen: Chosen, narrowing: Narrowing) -> Selection:
        """The posts that marks have taken out of a story, or moved away."""
        timeline = Timeline(sorted(self.story(chosen.key.id).set_aside.values(), key=in_order))
        return Selection(narrowing.of(timeline), chosen.scope.period if chosen.scope.chosen else None)

    def current(self, mention: Mention) -> Mention | None:
        """A post of a snapshot as it is now, or None if it has gone."""
        return next((one for one in self.counts.mentions_of(mention.post_id) if one.number == mention.number), None)

    def has_dates(self) -> bool:
        """False in a replay of posts that have no times."""
        return math.isfinite(self.counts.progress.newest) or self.counts.clock.running

    def _limits(self, monitor: Monitor, starts: Iterable[float | None]) -> Limits:
        first = min((hour_of(start) for start in starts if start and math.isfinite(start)), default=None)
        return Limits(monitor.clock.now(), first, self.archive.pruned_before(), monitor.progress.complete_since)

    def _starts_of(self, watch: Watch) -> tuple[int | None, float | None]:
        """Of its expired posts, and of those that are kept."""
        extent = watch.timeline.extent()
        return self.watch_state.first_hour(watch.id), extent[0] if extent else None
