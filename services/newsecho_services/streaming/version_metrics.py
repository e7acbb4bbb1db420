"""The refreshed version's age and quality, for Prometheus."""

from collections.abc import Iterator

from prometheus_client import REGISTRY
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from newsecho.bridges.live_lexicon import LiveLexicon
from newsecho.records import epoch_seconds


def report_live_version(live: LiveLexicon) -> None:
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
