"""The monitor's counts, watches, rules, marks and deliveries, kept in step with the store."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.core.settings import KEEP_COUNTS
from newsecho.monitor.alert import Alert
from newsecho.monitor.alerter import Alerter
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.period import HOUR
from newsecho.monitor.story import Story
from newsecho.monitor.topic_alerter import rename_rule
from newsecho.monitor.watching.subject import Subject
from newsecho.stages.changes import Change
from newsecho.text.links import host_of
from newsecho.window.log import Entry
from newsecho_services.infra.source_status import SourceStatus
from newsecho_services.monitor.delivery.outbox import Destination, Outbox
from newsecho_services.monitor.forms import RuleForm
from newsecho_services.monitor.marking import marking
from newsecho_services.monitor.metrics import ALERTS, TopStories
from newsecho_services.monitor.rule_book import RuleBook
from newsecho_services.monitor.store.marks import Marks, whole_article
from newsecho_services.monitor.store.store import Store
from newsecho_services.monitor.topic_tracker import TopicTracker
from newsecho_services.monitor.watch_tracker import WatchTracker

# How long past the history an alert keeps its words and top posts.
_ALERTS_KEPT_WHOLE = timedelta(days=7)
_MOST_OURS, _LONGEST_OURS = 20, 200


class MonitorService:
    """What a driver feeds. Changes reach the disk together, in `save`. Use it from one thread.

    Any method may raise `StateError`. The service is then of no more use, and a new one starts from the last save.
    """

    def __init__(
        self,
        folder: Path,
        store: Store,
        counts: Monitor,
        alerter: Alerter,
        rule_book: RuleBook,
        destinations: Sequence[Destination],
        *,
        read_only: bool = False,
        keep_counts: timedelta = KEEP_COUNTS,
        finds_topics: bool = True,
    ) -> None:
        self.folder = folder
        self.store = store
        self.counts = counts
        self.clock = counts.clock
        self.marks = Marks(folder / "marks")
        self.outbox = Outbox(store, destinations, self._commit, self.clock.present)
        # Since the service started. The driver counts the posts.
        self.posts_seen = self.alerts_raised = 0
        # What the driver has to tell the page, by subject.
        self.notes: dict[str, str | None] = {"news": None, "posts": None}
        self.sources: Callable[[], Sequence[SourceStatus]] = tuple
        self._alerter, self.rule_book = alerter, rule_book
        self._read_only = read_only
        self._keep_counts = keep_counts.total_seconds()
        self._pruned_at, self._written = counts.horizon, counts.revision
        self._top_stories = TopStories()
        self._use_rules()
        store.restore(counts)
        self._tracker, self._finds_topics = TopicTracker(store), finds_topics
        self.topics = self._tracker.detector
        self.watch_tracker = WatchTracker(store, counts, self.topics)
        alerter.restore(store.archive.alerts())
        if not read_only:
            self.marks.tidy(counts)
        counts.correct(self.marks.corrections())

    @property
    def newest(self) -> float:
        """The latest time of a post, edit or deletion counted, in seconds since 1970. Before any, -infinity."""
        return self.counts.progress.newest

    def apply(self, entries: Sequence[Entry]) -> list[Entry]:
        """Follow the window's log. Returns the entries that change anything."""
        fresh = [entry for entry in entries if self.store.write_entry(entry)]
        self.counts.apply(fresh)
        self.topics.apply(fresh)
        return fresh

    def count(self, changes: Sequence[Change], sequence: int = 0) -> None:
        """Follow the ledger's changes. On Kafka, `sequence` is the partition that they are from."""
        self.counts.count(changes, sequence)
        by_place = self.counts.closing_by_place(changes)
        self.watch_tracker.watches.count(by_place, sequence)
        # With topics off, what an earlier run stored must still follow deletions and edits.
        self.topics.follow(by_place if self._finds_topics else self.topics.concerning(by_place), self.clock.present())
        if self.marks.follow(changes):
            self.counts.correct(self.marks.corrections())

    def mark(self, post_id: str, article_id: str, right: bool | None, move_to: str | None = None) -> int:
        """Mark a post for the story of an article, or with None take the mark back. Returns how many posts that moves.

        A wrong post goes to the story of the article `move_to`, if one is given. Raises `NotFoundError` if the post or
        that article is gone, and `StateError`, with nothing changed, if the mark cannot be saved.
        """
        mention, grades, spared = marking(self.counts, post_id, article_id, right, move_to)
        self.marks.set(mention, spared, [(self._whole(article, story), grade) for story, article, grade in grades])
        changed = self.counts.correct(self.marks.corrections())
        self._commit()
        return changed

    def set_ours(self, outlets: Sequence[str]) -> None:
        """Store the user's own outlets. Raises InputError unless each is a name or a site."""
        self.store.write_ours(checked_ours(outlets))
        self._commit()

    def put_watch(self, watch_id: str | None, name: str, subject: Subject) -> str:
        """Add a watch, or change the one with that id. Returns its id, for `fill_watch`."""
        watch = self.watch_tracker.put(watch_id, name, subject)
        self._commit()
        return watch.id

    def fill_watch(self, watch_id: str) -> bool:
        """Show a new watch some more of the posts that are held. False once it has seen all."""
        if not (has_more := self.watch_tracker.fill(watch_id)):
            self._commit()
        return has_more

    def remove_watch(self, watch_id: str) -> None:
        """Remove a watch, with the stored rules that are for it alone."""
        self.watch_tracker.remove(watch_id)
        self.rule_book.forget_watch(watch_id)
        self._use_rules()
        self._commit()

    def put_rule(self, rule_id: str | None, form: RuleForm) -> str:
        """Add a rule, or change the one with that id, for the posts that come from now on. Returns its id."""
        form = self.rule_book.checked(form, self.watch_tracker.watches.by_id.values())
        before = None if rule_id is None else self.rule_book.get(rule_id).rule.name
        rule_id = self.rule_book.put(rule_id, form)
        if before is not None:
            self.topics.bursts.dirty.update(rename_rule(before, form.name, self.topics.topics.values()))
        self._use_rules()
        self._commit()
        return rule_id

    def remove_rule(self, rule_id: str) -> None:
        """Remove a stored rule."""
        self.rule_book.remove(rule_id)
        self._use_rules()
        self._commit()

    def flush(self) -> None:
        """Let the store's queries see all that has been counted, with no commit."""
        if self._written != self.counts.revision:
            self._write()

    def adopt_alerts(self, alerts: Iterable[Alert]) -> None:
        """Take up alerts that were raised and sent elsewhere, with their cool-downs."""
        self._alerter.restore(self.store.add_alerts(alerts))

    def save(self, through: float = math.inf) -> None:
        """Check the rules, expire old posts and commit, with all else that was written to the store.

        `through` is the time up to which all posts are in. Spans that end later wait for a later call, across
        restarts too, and so does the expiry of their posts. With -infinity, no rule is checked.
        """
        if not self._read_only:
            alerts = self._alerter.check(self.counts, through)
            alerts += self._tracker.check(self._alerter.rules, self.counts, through)
            alerts += self.watch_tracker.check(self._alerter, through)
            self.outbox.queue(self.store.add_alerts(alerts))
            self.alerts_raised += len(alerts)
            for alert in alerts:
                ALERTS.labels(alert.rule).inc()
            self.counts.expire(through)
            self._prune()
            self._commit()
        self._top_stories.refresh(self.counts)

    def _use_rules(self) -> None:
        self._alerter.rules = self.rule_book.active()
        for rule in self._alerter.rules:
            ALERTS.labels(rule.name)

    def _write(self) -> None:
        self._written = self.counts.revision
        self.store.write(self.counts)

    def _commit(self) -> None:
        self._write()
        self.store.topics.write(self.topics)
        self.store.watches.write(self.watch_tracker.watches.by_id.values())
        self.store.commit()

    def _whole(self, article_id: str, story: Story) -> Article:
        entry = self.store.entry_of(article_id)
        return whole_article(entry) if entry and entry.story_id == story.id else story.articles[article_id]

    def _prune(self) -> None:
        if self._pruned_at != (horizon := self.counts.horizon):
            self._pruned_at = horizon
            rules = [one.rule for one in self.rule_book.listed()]
            whole = max([_ALERTS_KEPT_WHOLE, *(rule.cooldown + rule.within for rule in rules)])
            alerts_before = horizon - whole.total_seconds()
            counts_before = min(horizon - HOUR, self.clock.now() - self._keep_counts)
            self.store.prune_alerts(min(alerts_before, counts_before), alerts_before)
            self.store.prune(counts_before)
            self._alerter.forget_before(alerts_before)


def checked_ours(outlets: Sequence[str]) -> tuple[str, ...]:
    """The distinct names and sites. Raises InputError if there are too many, or one is neither."""
    names = tuple(dict.fromkeys(outlet.strip() for outlet in outlets))
    if len(names) > _MOST_OURS:
        raise InputError(f"There can be {_MOST_OURS} outlets of your own at most.")
    if not all(host_of(name) and len(name) <= _LONGEST_OURS for name in names):
        raise InputError(f"An outlet must be a name or a site, of {_LONGEST_OURS} characters at most.")
    return names
