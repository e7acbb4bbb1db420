"""The topic detector as the monitor runs it: restored from the store, with its rules and its metric."""

import math
from collections.abc import Sequence

from newsecho.monitor.alert import Alert
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.topic_alerter import topic_alerts
from newsecho.topics.bursts import QUIET
from newsecho.topics.topic import Topic
from newsecho_services.monitor.metrics import TOPICS
from newsecho_services.monitor.store.store import Store


class TopicTracker:
    """A topic's note of its alerts is committed with them, so a restart neither repeats nor loses one."""

    def __init__(self, store: Store) -> None:
        self.detector = store.topics.restore()
        self.detector.apply(store.window_log())
        # A new rule passes over the topics that have ended.
        self._ended = self.detector.rates.time - QUIET
        self._open: set[Topic] = set()
        self._rules: Sequence[Rule] = []

    def check(self, rules: Sequence[Rule], counts: Monitor, through: float) -> list[Alert]:
        """Take the posts up to the time to which all are in, let old topics go, and give the new alerts."""
        if through == -math.inf:
            return []
        detector = self.detector
        detector.advance(through)
        changed = [topic for topic in detector.changed if topic.record.active >= self._ended]
        self._ended = detector.rates.time - QUIET
        if (rules := [rule for rule in rules if rule.kind == "topic"]) != self._rules:
            # As after a restart, a new rule is tried on all the topics under way.
            self._rules, changed = rules, [one for one in detector.topics.values() if one in self._open] + changed
        alerts = topic_alerts(rules, changed)
        detector.bursts.dirty.update(str(alert.topic_id) for alert in alerts)
        now = counts.now_within(through)
        detector.expire(now, counts.history)
        lately = self._open.union(detector.changed)
        self._open = {one for one in lately if one.record.active >= now - QUIET and one.id in detector.topics}
        TOPICS.set(sum(not topic.record.coverage for topic in self._open))
        return alerts
