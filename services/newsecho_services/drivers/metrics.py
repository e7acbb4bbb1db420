"""What the stages tell Prometheus. No label holds an id."""

import contextlib
import time
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np
from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from newsecho.batches.kinds import Reason, Tally
from newsecho.core.records import Match, epoch_seconds
from newsecho.lexicon.store import LiveLexicon
from newsecho.stages.ledger import Settled
from newsecho.window.window import Window
from newsecho_services.infra.health import log

_RECORDS = Counter("newsecho_records", "Posts, or for index articles, that a stage has handled.", ["stage"])
_BUSY = Counter("newsecho_busy_seconds", "Time spent inside a stage.", ["stage"])
_LATENCY = Histogram(
    "newsecho_latency_seconds",
    "From a batch's first record reaching its raw topic to the stage's output being acknowledged.",
    ["stage"],
    buckets=(0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600, 21600),
)
_WINDOW = Gauge("newsecho_window_articles", "Articles in this replica's window.", ["stage"])
_PUBLISHED = Gauge("newsecho_window_published_seconds", "When its oldest and newest were published.", ["edge"])
_DECISIONS = Counter("newsecho_decisions", "Posts decided, by outcome.", ["reason"])
_TALLY = Counter("newsecho_work", "Words, posts and candidate pairs, by what became of them.", ["kind"])
_OUTPUT = Counter("newsecho_matches", "Records sent to subscribers.", ["kind"])
_SCORES = Histogram("newsecho_match_score", "Scores of matches by text.", buckets=[n / 10 for n in range(1, 11)])
REBUILDS = Counter("newsecho_window_rebuilds", "Times that the window's log was built from Kafka.")
SETUP = Gauge("newsecho_setup_info", "A digest of the model and settings, which replicas must share.", ["digest"])


class StageMeter:
    """The pipeline's `Meter`. The series of the stages named start at zero."""

    def __init__(self, stages: Iterable[str]) -> None:
        for stage in stages:
            for metric in (_RECORDS, _BUSY, _LATENCY):
                metric.labels(stage)

    @contextlib.contextmanager
    def working(self, stage: str, records: int) -> Iterator[None]:
        """Encloses a stage's work on that many records."""
        started = time.perf_counter()
        yield
        _BUSY.labels(stage).inc(time.perf_counter() - started)
        _RECORDS.labels(stage).inc(records)

    def delivered(self, stage: str, arrived: float) -> None:
        """The stage's output is safe, for a batch that arrived at that time, in seconds since 1970."""
        _LATENCY.labels(stage).observe(max(time.time() - arrived, 0))


class OutcomeMeter:
    """Every series starts at zero, so that its first rise is seen."""

    def __init__(self) -> None:
        self._reasons = {reason: _DECISIONS.labels(reason.name.lower()) for reason in Reason}
        self._tally = [_TALLY.labels(name) for name in Tally.__struct_fields__]
        self._output = {kind: _OUTPUT.labels(kind) for kind in ("text", "link", "reply", "quote", "retraction")}
        self._next_warning = 0.0

    def observe(self, settled: Settled) -> None:
        """Count what became of a batch."""
        decisions = settled.decisions
        for reason, count in enumerate(np.bincount(decisions.reasons).tolist()):
            if count:
                self._reasons[Reason(reason)].inc(count)
        for counter, count in zip(self._tally, msgspec.structs.astuple(decisions.tally), strict=True):
            counter.inc(count)
        for record in settled.records:
            self._output[record.via if isinstance(record, Match) else "retraction"].inc()
            if isinstance(record, Match) and record.via == "text":
                _SCORES.observe(record.score)
        if decisions.count(Reason.TOO_OLD) and time.monotonic() > self._next_warning:
            log.warning("score: some posts come after the articles of their time have expired. See --backlog.")
            self._next_warning = time.monotonic() + 60


def observe_window(window: Window) -> None:
    """Report the window's size, and the times of its oldest and newest articles."""
    _WINDOW.labels("prefilter").set(len(window))
    for edge, seconds in zip(("oldest", "newest"), window.published_span() or (), strict=False):
        _PUBLISHED.labels(edge).set(seconds)


def report_live_version(live: LiveLexicon) -> None:
    """Report the refreshed version that is in use, at each scrape."""
    REGISTRY.register(_LiveVersion(live))


class _LiveVersion(Collector):
    """It asks at each scrape, so a replica with no posts coming also shows what its next batch would use."""

    def __init__(self, live: LiveLexicon) -> None:
        self._live = live

    def collect(self) -> Iterator[Metric]:
        lexicon = self._live.current()
        info = GaugeMetricFamily("newsecho_alignment_info", "The refreshed version in use.", labels=["version"])
        info.add_metric([lexicon.version if lexicon else "none"], 1)
        yield info
        yield _gauge("refused", "1 if the newest version could not be loaded.", self._live.refusal is not None)
        if lexicon:
            precision = lexicon.alignment.quality.precision_at_1
            yield _gauge("created_seconds", "When it was made.", epoch_seconds(lexicon.created_at))
            yield _gauge("new_words", "The words that it gives a meaning.", len(lexicon.meanings))
            yield _gauge("precision_at_1", "The share of held-out anchors that it puts first.", precision or 0)
            yield _gauge("anchors_found", "The share that it puts in the nearest 1% of words.", lexicon.anchors_found)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"newsecho_alignment_{name}", meaning, value)
