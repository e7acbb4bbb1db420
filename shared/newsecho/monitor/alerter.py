"""Checking the rules against the stories and watches that changed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter

import msgspec

from newsecho.core.records import Article, stable_id
from newsecho.monitor.alert import Alert
from newsecho.monitor.digest import DistinctiveWords, top_posts
from newsecho.monitor.dirty import Dirty, Stretch
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.spans import Burst, SpanScan
from newsecho.monitor.story import Story, outlets_of
from newsecho.monitor.timeline import Timeline
from newsecho.monitor.watching.watch import Watch
from newsecho.text.headlines import headline, published_at, representative

_WORDS, _TOP_POSTS, _OUTLETS = 8, 3, 100


class Alerter:
    """Raises what checking the rules after every record, in order of time, would raise.

    `rules` may be replaced at any time. Without `words`, alerts have none.
    """

    def __init__(self, rules: Sequence[Rule], words: DistinctiveWords | None) -> None:
        self.rules = rules
        self._words = words
        # By story or watch, then rule: when the spans of its alerts ended.
        self._raised: dict[str, dict[str, list[float]]] = {}

    def restore(self, alerts: Iterable[Alert]) -> None:
        """Start the cool-downs of alerts raised before."""
        for alert in alerts:
            self._raised.setdefault(alert.subject_id, {}).setdefault(alert.rule, []).append(alert.span_end.timestamp())

    def check(self, monitor: Monitor, through: float = math.inf) -> list[Alert]:
        """The new alerts whose spans end up to `through`, in order of time. Later spans stay dirty."""
        spans = [rule.within.total_seconds() for rule in self.rules] or [0.0]
        alerts: list[Alert] = []
        for story_id, dirty in list(monitor.dirty.items()):
            if story_id in monitor.journal.dirty:
                dirty.tidy(min(spans))
            if not dirty.is_due(through):
                continue
            story = monitor.stories.get(story_id) or Story(story_id)
            last_post = -math.inf
            if dirty.stretches or any(move.joins for move in dirty.moves):
                timeline = _with_departed(story.timeline, dirty)
                alerts += self._check_story(monitor, story, timeline, dirty, through)
                last_post = max(timeline.times[-1:], default=last_post)
            monitor.journal.dirty.add(story_id)
            if rest := dirty.after(through, max(spans), last_post):
                monitor.dirty[story_id] = rest
            else:
                del monitor.dirty[story_id]
        monitor.note_checked(through)
        return sorted(alerts, key=lambda alert: (alert.at, alert.id))

    def replay(self, monitor: Monitor, story: Story) -> Iterator[Alert]:
        """The alerts of all a story's posts that still stand, in order of time. It changes only the cool-downs."""
        return self._check_story(monitor, story, story.timeline, Dirty([Stretch(UNDATED, 0, math.inf)]), math.inf)

    def forget_before(self, moment: float) -> None:
        """End the cool-downs of the stories whose alerts all came before this time."""
        for story_id, by_rule in list(self._raised.items()):
            if all(time < moment for times in by_rule.values() for time in times):
                del self._raised[story_id]

    def _check_story(
        self, monitor: Monitor, story: Story, timeline: Timeline, dirty: Dirty, through: float
    ) -> Iterator[Alert]:
        in_order = story.in_order()
        for rule in self.rules:
            if len(timeline) >= rule.min_authors and (articles := _covered(rule, monitor, in_order)):
                raised = self._raised.setdefault(story.id, {}).setdefault(rule.name, [])
                scan = SpanScan(rule, timeline, raised, monitor.history, monitor.baselines_from)
                for burst in scan.bursts(dirty, through):
                    if burst.end > UNDATED:
                        alert = self._alert(rule, story, articles, burst, monitor.clock.present())
                        yield _for_watch(alert, monitor) if isinstance(monitor, Watch) else alert

    def _alert(self, rule: Rule, story: Story, articles: list[Article], burst: Burst, present: float) -> Alert:
        standing = [mention for mention in burst.mentions if mention.post_id]
        at = max(burst.end, min(published_at(articles[0]), present))
        # A replay knows later articles too, and must name the story as a live run does.
        named = representative([article for article in articles if published_at(article) <= at] or articles[:1])
        return Alert(
            id=stable_id("alert", rule.name, story.id, f"{burst.end:.3f}"),
            rule=rule.name,
            story_id=story.id,
            title=headline(named),
            url=named.url,
            outlets=tuple(outlets_of(story.in_order())[:_OUTLETS]),
            at=datetime.fromtimestamp(at, UTC),
            span_start=datetime.fromtimestamp(burst.start, UTC),
            span_end=datetime.fromtimestamp(burst.end, UTC),
            posts=len(burst.mentions),
            authors=burst.authors,
            baseline=round(burst.baseline, 2) if rule.spike else None,
            words=tuple(self._words.choose(standing, _WORDS)) if self._words else (),
            top_post_ids=tuple(mention.post_id for mention in top_posts(standing, _TOP_POSTS)),
        )


def _covered(rule: Rule, monitor: Monitor, articles: list[Article]) -> list[Article]:
    if isinstance(monitor, Watch):
        return articles if rule.covers_watch(monitor.id, monitor.record.name) else []
    return rule.covered(articles) if rule.kind == "story" else []


def _for_watch(alert: Alert, watch: Watch) -> Alert:
    title = f"Watch: {watch.record.name}"
    return msgspec.structs.replace(alert, story_id="", watch_id=watch.id, title=title, at=alert.span_end)


def _with_departed(timeline: Timeline, dirty: Dirty) -> Timeline:
    """The timeline, with a blank mention for each post that has left it unchecked."""
    departed = [Mention(move.number, move.time, move.author_key) for move in dirty.moves if not move.joins]
    return timeline.including(sorted(departed, key=attrgetter("time", "number"))) if departed else timeline
