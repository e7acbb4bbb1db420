"""What the monitor and the look-back tell Prometheus."""

import math
import time

from prometheus_client import Counter, Gauge

from newsecho.monitor.monitor import Monitor
from newsecho.text.headlines import headline, representative
from newsecho_services.infra.console.terminal import printable

ALERTS = Counter("newsecho_alerts", "Alerts raised.", ["rule"])
DELIVERIES = Counter("newsecho_alert_deliveries", "Tries to deliver an alert.", ["outcome"])
HELD = Gauge("newsecho_held_posts", "Recent posts that a later article can still win.")
NOMINEES = Counter("newsecho_nominated_posts", "Held posts sent through the stages again.")
TOPICS = Gauge("newsecho_open_topics", "Bursts of talk under way that no article covers.")
TOP = Gauge("newsecho_story_repercussion", "Distinct authors of a top story, each fading by the hour.", ["title"])
OUTLET_POSTS = Gauge("newsecho_outlet_posts", "Posts of a leading outlet, or ours, in 24 hours.", ["outlet", "ours"])
OUTLET_SHARE = Gauge("newsecho_outlet_share", "Their share of all outlets' posts.", ["outlet", "ours"])

_STORIES, _TITLE_LENGTH = 10, 80
_SECONDS_BETWEEN_CHANGES = 300


class TopStories:
    """At most ten series at a time. Their places change hands every five minutes, which bounds the churn too."""

    def __init__(self) -> None:
        self._titles: dict[str, str] = {}
        self._chosen_at = self._refreshed_at = -math.inf

    def refresh(self, monitor: Monitor) -> None:
        """Bring the series up to date, at most once a second."""
        if time.monotonic() < self._refreshed_at + 1:
            return
        self._refreshed_at = time.monotonic()
        if time.monotonic() >= self._chosen_at + _SECONDS_BETWEEN_CHANGES:
            self._titles, self._chosen_at = {}, time.monotonic()
            TOP.clear()
        if len(self._titles) < _STORIES:
            for story in monitor.ranked(_STORIES):
                if len(self._titles) < _STORIES and story.articles:
                    self._titles.setdefault(
                        story.id, printable(headline(representative(story.articles.values())))[:_TITLE_LENGTH]
                    )
        values, now = dict.fromkeys(self._titles.values(), 0.0), monitor.clock.now()
        for story_id, title in self._titles.items():
            values[title] += monitor.stories[story_id].timeline.repercussion(now) if story_id in monitor.stories else 0
        for title, value in values.items():
            TOP.labels(title).set(value)
