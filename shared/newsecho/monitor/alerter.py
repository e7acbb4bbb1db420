"""Checking the rules against the stories that changed."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from newsecho.core.records import Article, stable_id
from newsecho.monitor.alert import Alert
from newsecho.monitor.digest import DistinctiveWords, top_posts
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Burst, Rule
from newsecho.monitor.story import Story, headline, outlets_of, published_at

_WORDS, _TOP_POSTS, _OUTLETS = 8, 3, 100


class Alerter:
    """Rules run on the posts' own times, so a replay or a backlog raises what the live stream would have."""

    def __init__(self, rules: Sequence[Rule], words: DistinctiveWords) -> None:
        self.rules = rules
        self.words = words
        # By story, then rule: when the spans of its alerts ended.
        self._raised: dict[str, dict[str, list[float]]] = {}

    def restore(self, alerts: Iterable[Alert]) -> None:
        """Start the cool-downs of alerts raised before."""
        for alert in alerts:
            self._raised.setdefault(alert.story_id, {}).setdefault(alert.rule, []).append(alert.span_end.timestamp())

    def check(self, monitor: Monitor, present: float) -> list[Alert]:
        """The alerts that are due since the last check, in order of time. None is dated after `present`."""
        alerts = []
        for story, start, end in monitor.take_stirred():
            in_order = story.in_order()
            for rule in self.rules:
                if len(story.timeline) >= rule.min_authors and (articles := rule.covered(in_order)):
                    raised = self._raised.setdefault(story.id, {}).setdefault(rule.name, [])
                    bursts = rule.bursts(story.timeline, start, end, raised, monitor.complete_since)
                    alerts += [self._alert(rule, story, articles, burst, present) for burst in bursts]
        return sorted(alerts, key=lambda alert: (alert.at, alert.id))

    def forget_before(self, moment: float) -> None:
        for story_id, by_rule in list(self._raised.items()):
            if all(time < moment for times in by_rule.values() for time in times):
                del self._raised[story_id]

    def _alert(self, rule: Rule, story: Story, articles: list[Article], burst: Burst, present: float) -> Alert:
        mentions = story.timeline.mentions[story.timeline.span(burst.start, burst.end)]
        return Alert(
            id=stable_id("alert", rule.name, story.id, f"{burst.end:.3f}"),
            rule=rule.name,
            story_id=story.id,
            title=headline(articles[0]),
            url=articles[0].url,
            outlets=tuple(outlets_of(story.in_order())[:_OUTLETS]),
            at=datetime.fromtimestamp(max(burst.end, min(published_at(articles[0]), present)), UTC),
            span_start=datetime.fromtimestamp(burst.start, UTC),
            span_end=datetime.fromtimestamp(burst.end, UTC),
            posts=len(mentions),
            authors=burst.authors,
            baseline=round(burst.baseline, 2) if rule.spike else None,
            words=tuple(self.words(mentions, _WORDS)),
            top_post_ids=tuple(mention.post_id for mention, _ in top_posts(mentions, _TOP_POSTS)),
        )
