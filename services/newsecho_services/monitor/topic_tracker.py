"""The topic detector as the monitor runs it: restored from the store, with its rules and its metric."""

import math
from collections.abc import Sequence

from newsecho.monitor.alert import Alert
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.topic_alerter import topic_alerts
from newsecho.topics.bursts import QUIET
from newsecho_services.monitor.metrics import TOPICS
from newsecho_services.monitor.store.store import Store


class TopicTracker:
    """A topic's note of its alerts is committed with them, so a restart neither repeats nor loses one."""

    def __init__(self, store: Store) -> None:
        self.detector = store.topics.restore()
        self.detector.apply(store.window_log())
        # Each topic's size when the rules last saw it. A new rule passes over those that have ended.
        ended = self.detector.rates.time - QUIET
        self._checked = {key: len(one) for key, one in self.detector.topics.items() if one.record.active < ended}

    def check(self, rules: Sequence[Rule], counts: Monitor, through: float) -> list[Alert]:
        """Take the posts up to the time to which all are in, let old topics go, and give the new alerts."""
        if through == -math.inf:
            return []
        detector = self.detector
        surplus = detector.advance(through)
        grown = [topic for topic in (*surplus, *detector.topics.values()) if self._checked.get(topic.id) != len(topic)]
        alerts = topic_alerts([rule for rule in rules if rule.kind == "topic"], grown)
        detector.bursts.dirty.update(str(alert.topic_id) for alert in alerts)
        now = counts.now_within(through)
        detector.expire(now, counts.history)
        topics = detector.topics.values()
        self._checked = {topic.id: len(topic) for topic in topics}
        TOPICS.set(sum(not topic.record.coverage and now <= topic.record.active + QUIET for topic in topics))
        return alerts
