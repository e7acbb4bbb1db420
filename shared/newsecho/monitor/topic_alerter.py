"""Checking the rules of the kind `topic`."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from newsecho.core.records import stable_id
from newsecho.monitor.alert import Alert
from newsecho.monitor.rules import Rule
from newsecho.topics.talk import Talk
from newsecho.topics.topic import Topic

_TITLE_WORDS = 4


def topic_alerts(rules: Sequence[Rule], topics: Iterable[Topic]) -> list[Alert]:
    """The new alerts, in order of time. A topic meets a rule once, which is noted in its record.

    A file's rule has no id, so a new name with the settings of a rule that has gone is taken for that rule.
    """
    alerts, digests = [], {rule.name: _digest_of(rule) for rule in rules}
    for topic in topics:
        met = topic.record.alerted
        renamed = {digest for name, digest in met.items() if name not in digests}
        for rule in rules:
            if rule.name not in met and digests[rule.name] not in renamed and (alert := topic_alert(rule, topic)):
                met[rule.name] = digests[rule.name]
                alerts.append(alert)
    return sorted(alerts, key=lambda alert: (alert.at, alert.id))


def rename_rule(before: str, after: str, topics: Iterable[Topic]) -> list[str]:
    """The topics that have met a rule have met it under its new name too. Returns their ids."""
    met = [topic for topic in topics if before in topic.record.alerted]
    for topic in met:
        topic.record.alerted[after] = topic.record.alerted.pop(before)
    return [topic.id for topic in met]


def _digest_of(rule: Rule) -> str:
    settings = rule.min_authors, rule.min_posts, sorted(rule.words), sorted(rule.without_words)
    return stable_id("topic rule", repr(settings))


def topic_alert(rule: Rule, topic: Topic) -> Alert | None:
    """If the rule is met: as of the post with which it was, or of the topic's detection if that was later."""
    if len(topic.authors) < rule.min_authors or len(topic.posts) < rule.min_posts or not topic.came_first:
        return None
    authors: set[str] = set()
    talks: list[Talk] = []
    for talk in topic.in_order():
        if len(authors) >= rule.min_authors and len(talks) >= rule.min_posts and talk.time > topic.record.at:
            break
        talks.append(talk)
        authors.add(talk.author_key)
    met, coverage, summary = max(talks[-1].time, topic.record.at), topic.record.coverage, topic.summary_of(talks)
    if (coverage and coverage.published <= met) or not rule.covers_talk([talk.text for talk in talks]):
        return None
    at, words = datetime.fromtimestamp(met, UTC), tuple(summary.words)
    return Alert(
        id=stable_id("alert", rule.name, topic.id),
        rule=rule.name,
        story_id="",
        topic_id=topic.id,
        title=f"Not in the news yet{' (copy-paste)' if summary.copied else ''}: {', '.join(words[:_TITLE_WORDS])}",
        url=None,
        outlets=(),
        at=at,
        span_start=datetime.fromtimestamp(talks[0].time, UTC),
        span_end=at,
        posts=len(talks),
        authors=len(authors),
        baseline=None,
        words=words,
        top_post_ids=(summary.typical.id,),
    )
