"""The rules, and what one would have raised."""

import heapq
import time
from collections.abc import Iterator
from operator import attrgetter

import msgspec

from newsecho.monitor.alert import Alert
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.rules import Rule
from newsecho.monitor.topic_alerter import topic_alert
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.rule_book import ListedRule
from newsecho_services.monitor.views import View

# Matching waits while a preview runs, so it stops after so many seconds, or at a number of alerts that nobody wants.
_MOST_SECONDS, _MOST_ALERTS, _SHOWN = 2.0, 1000, 20


def rule_view(context: Context, listed: ListedRule) -> View:
    """Its settings, where it is from, and its alerts so far."""
    alerts, last = context.archive.alerts_of_rule(listed.rule.name)
    rule, watches = listed.rule, context.watches.by_id.values()
    covered = [watch for watch in watches if rule.watches and rule.covers_watch(watch.id, watch.record.name)]
    idle = "No watch has that name yet." if rule.watches and not covered else None
    return msgspec.structs.asdict(listed.form) | {
        "id": listed.id,
        "source": listed.source,
        "problem": listed.problem or idle,
        "watch_names": [watch.record.name for watch in covered],
        "alerts": alerts,
        "last_alert_at": views.moment(last),
    }


def preview(context: Context, rule: Rule) -> View:
    """The alerts that a rule would have raised over the posts that are kept. Nothing is stored or sent."""
    deadline, alerts, is_complete = time.monotonic() + _MOST_SECONDS, list[Alert](), True
    for alert in _replayed(context, rule):
        if len(alerts) == _MOST_ALERTS or time.monotonic() > deadline:
            is_complete = False
            break
        alerts += [alert] if alert else []
    limits, monitors = context.limits(), _monitors(context, rule)
    firsts = [extent[0] for one in monitors for story in one.with_posts() if (extent := story.timeline.extent())]
    firsts += [topic.earliest for topic in context.topics.values() if rule.kind == "topic"]
    return {
        "from": views.moment(min(firsts, default=None)),
        "to": views.moment(limits.now),
        "total": len(alerts),
        "complete": is_complete,
        "alerts": heapq.nlargest(_SHOWN, alerts, key=attrgetter("at", "id")),
    }


def _monitors(context: Context, rule: Rule) -> list[Monitor]:
    watches = (watch for watch in context.watches.by_id.values() if rule.covers_watch(watch.id, watch.record.name))
    return [context.counts] if rule.kind == "story" else list(watches)


def _replayed(context: Context, rule: Rule) -> Iterator[Alert | None]:
    """With a None after each story, so that the caller can stop."""
    if rule.kind == "topic":
        yield from (topic_alert(rule, topic) for topic in context.topics.values())
    alerter = Alerter([rule], None)
    for monitor in _monitors(context, rule):
        for story in sorted(monitor.with_posts(), key=lambda one: -len(one.timeline)):
            yield from alerter.replay(monitor, story)
            yield None
