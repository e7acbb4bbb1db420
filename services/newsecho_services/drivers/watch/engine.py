"""The pipeline, the ledger and the look-back in front of the monitor, with what they need stored beside it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from newsecho.core.iteration import batched
from newsecho.core.records import Article, Post
from newsecho.core.settings import BACKLOG, HOLD_FOR, HOLD_POSTS
from newsecho.lookback.lookback import Lookback
from newsecho.monitor.digest import DistinctiveWords
from newsecho.stages.changes import Change
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import Ledger
from newsecho.stages.pipeline import Mode, Pipeline, Stage
from newsecho.stages.setup import Setup
from newsecho_services.drivers import metrics
from newsecho_services.drivers.arrival import dated
from newsecho_services.drivers.window_notes import OutOfWindow
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.health import log
from newsecho_services.monitor.metrics import HELD, NOMINEES
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.service import MonitorService

_NOMINEES_A_BATCH = 4096


@dataclass(frozen=True)
class EngineSettings:
    """How a run treats time. A replay holds all its news, and gives the matches that `match` gives."""

    mode: Mode
    # Articles stay this long past the window, for the posts that a source sends after an outage.
    backlog: timedelta = BACKLOG
    # How long, and how many, posts wait for a later article.
    hold: timedelta = HOLD_FOR
    hold_posts: int = HOLD_POSTS


class Engine:
    """After each call the store has all that the call changed, ready for the monitor's next commit."""

    def __init__(self, setup: Setup, monitor: MonitorService, settings: EngineSettings) -> None:
        span, self._is_live = setup.settings.window, settings.mode is Mode.LIVE
        self.setup, self.monitor, self.window = setup, monitor, setup.window()
        # Posts that made a stage fail, since the start.
        self.failures = 0
        self._out_of_window, self._has_noted = OutOfWindow(self.window, span), False
        self._state = monitor.store.matcher_state
        self._indexer = setup.indexer(span + settings.backlog if span and self._is_live else None)
        self._meter, self._outcomes = metrics.StageMeter(["index", *Stage]), metrics.OutcomeMeter()
        self._pipeline = Pipeline(setup, self.window, settings.mode, self._meter)
        self._ledger = Ledger(journal=True, inheritance=Inheritance.of(setup))
        self._reply_wait = settings.hold if self._is_live else timedelta.max
        # A replay needs no look-back, but must not leave deleted posts among those that a live run has held.
        holds = self._is_live or self._state.has_held()
        self.lookback = Lookback(span, settings.hold, settings.hold_posts if holds else 0)
        HELD.set_function(self.lookback.held.__len__)
        monitor.watch_tracker.held = self.lookback.held.posts
        self._restore()
        self.queries = Queries(monitor, DistinctiveWords(setup.model))

    def add_news(self, articles: Sequence[Article]) -> None:
        """Add, edit or delete articles, and match again the held posts that they may win."""
        with self._meter.working("index", len(articles)):
            entries = self.monitor.apply(self._indexer.index(articles, self._arrival() if self._is_live else None))
            self.window.apply(entries)
        metrics.observe_window(self.window)
        self.lookback.nominate(entries)
        while nominees := self.lookback.take():
            for some in batched(nominees, _NOMINEES_A_BATCH):
                self._decide(some)
            NOMINEES.inc(len(nominees))

    def add_posts(self, posts: Sequence[Post]) -> None:
        """Take in posts, edits and deletions."""
        arrived = time.time()
        self.monitor.posts_seen += len(posts)
        self._decide(dated(posts, self._arrival()) if self._is_live else posts)
        self._meter.delivered(Stage.SCORE, arrived)
        if self._is_live:
            self.note_window()

    def note_window(self) -> None:
        """While most posts find no article of their time the page says so, and the log does once."""
        note = self._out_of_window.note() if self._is_live else self._out_of_window.final_note()
        self.monitor.notes["posts"] = note
        if note and not self._has_noted:
            self._has_noted = True
            log.warning("%s", note)

    def tick(self) -> None:
        """Let time pass, so that posts expire on a quiet stream too."""
        self._expire_replies()
        self._state.write_facts(self._ledger.facts)
        self._hold([])
        self.monitor.save()

    def _arrival(self) -> datetime:
        return datetime.fromtimestamp(self.monitor.clock.present(), UTC)

    def _decide(self, posts: Sequence[Post]) -> None:
        decisions = self._pipeline.decide(posts)
        for failure in decisions.failures:
            log.error("%s", printable(failure.describe()))
        self.failures += len(decisions.failures)
        self._out_of_window.count(decisions)
        self._expire_replies()
        settled = self._ledger.settle(decisions)
        self._outcomes.observe(settled)
        self._state.write_facts(self._ledger.facts)
        self.monitor.count(settled.changes)
        self._hold(settled.changes)

    def _expire_replies(self) -> None:
        self._ledger.expire(self.monitor.clock.present(), self._reply_wait)

    def _hold(self, changes: Sequence[Change]) -> None:
        if self._is_live or len(self.lookback.held):
            self._state.write_held(self.lookback.observe(changes, self.monitor.clock.present()))

    def _restore(self) -> None:
        entries = self.monitor.store.window_log()
        self._indexer.restore(entries)
        self.window.apply(entries)
        # What expired under a narrower window or backlog must not make fresh posts too old for this one.
        self.window.expired_through = min(self.window.expired_through, self._indexer.horizon)
        self._state.restore_facts(self._ledger.facts)
        for rows in self._state.held():
            self.lookback.restore(rows)
