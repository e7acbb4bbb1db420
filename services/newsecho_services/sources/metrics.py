"""What the sources tell Prometheus. `source` is bluesky, mastodon, x, feeds or full_text."""

from prometheus_client import CollectorRegistry, Counter, Gauge


class SourceMetrics:
    """The counters and gauges that all sources share, in one registry."""

    def __init__(self, registry: CollectorRegistry) -> None:
        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"newsecho_source_{name}", meaning, ["source", *labels], registry=registry)

        def gauge(name: str, meaning: str, label: str = "source") -> Gauge:
            return Gauge(f"newsecho_source_{name}", meaning, [label], registry=registry)

        self.delivered = counter("delivered", "Posts, articles, edits and deletions whose delivery was confirmed")
        self.dropped = counter("dropped", "Records left out: repeat, language, private or bad", "reason")
        self.failures = counter("failures", "Connections and polls that failed, by cause", "cause")
        self.gaps = counter("gaps", "Resumptions that could not recover everything missed")
        self.undated = counter("undated", "Articles given the time they were first seen, for want of a true one")
        self.pages = counter("pages", "Articles' pages that were tried, by what came of it", "outcome")
        self.pages_due = gauge("pages_due", "Articles' pages still to be fetched")
        self.connected = gauge("connected", "Open streams, or feeds whose last poll worked")
        self.last_record = gauge("last_record_timestamp_seconds", "When a record was last delivered")
        self.lag = gauge("lag_seconds", "Age of the latest event when it was read")
        self.feed_age = gauge("feed_age_seconds", "Time since a feed was last read, or since the start", "feed")
