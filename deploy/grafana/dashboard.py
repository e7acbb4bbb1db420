"""The dashboard's source. `make dashboard` writes it to dashboards/newsecho.json."""

from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DataSourceRef

FILE = Path(__file__).with_name("dashboards") / "newsecho.json"
_SOURCE = DataSourceRef(type_val="prometheus", uid="prometheus")


def rate(metric: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate(newsecho_{metric}[$__rate_interval]))"


def total(metric: str, by: str) -> str:
    return f"sum by ({by}) (newsecho_{metric})"


def share(part: str, whole: str) -> str:
    return " / ".join(rate(f'work_total{{kind="{kind}"}}') for kind in (part, whole))


def by_source(counter: str, by: str = "source") -> str:
    """The count since the start. These counters appear with their first event, so a source with none shows 0."""
    return f"sum by ({by}) (newsecho_source_{counter}) or on (source) 0 * max by (source) (newsecho_source_connected)"


def quantiles(buckets: str, *levels: int) -> dict[str, str]:
    return {f"p{level}": f"histogram_quantile({level / 100}, {rate(buckets, 'le')})" for level in levels}


def panel(title: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """`queries` maps each legend to its expression."""
    made = timeseries.Panel().title(title).unit(unit).min(0).datasource(_SOURCE).span(8).height(8)
    for number, (legend, expression) in enumerate(queries.items()):
        made.with_target(prometheus.Dataquery().ref_id(chr(ord("A") + number)).expr(expression).legend_format(legend))
    return made


def source_panels() -> list[timeseries.Panel]:
    silence = "time() - max by (source) (newsecho_source_last_record_timestamp_seconds)"
    return [
        panel("Sources by state", "short", {"{{source}} {{state}}": f"{total('source_state', 'source, state')} > 0"}),
        panel("Delivered a second", "short", {"{{source}}": rate("source_delivered_total", "source")}),
        panel("Connections", "short", {"{{source}}": total("source_connected", "source")}),
        panel("Since the last record", "s", {"{{source}}": silence}),
        panel("Behind the stream", "s", {"{{source}}": "max by (source) (newsecho_source_lag_seconds)"}),
        panel("Feeds unread for longest", "s", {"{{feed}}": "topk(5, newsecho_source_feed_age_seconds)"}),
        panel("Failures", "short", {"{{source}} {{cause}}": by_source("failures_total", "source, cause")}),
        panel("Records left out", "short", {"{{source}} {{reason}}": by_source("dropped_total", "source, reason")}),
        panel("Gaps", "short", {"{{source}}": by_source("gaps_total")}),
        panel("Articles with no date", "short", {"{{source}}": by_source("undated_total")}),
        panel(
            "Articles' pages tried", "short", {"{{outcome}}": f"{total('source_pages_total', 'outcome')} or vector(0)"}
        ),
        panel("Articles' pages waiting", "short", {"waiting": "sum(newsecho_source_pages_due) or vector(0)"}),
    ]


def rows() -> dict[str, list[timeseries.Panel]]:
    decided = rate("decisions_total")
    matched = rate('decisions_total{reason="matched"}')
    by_stage = f"histogram_quantile(0.99, {rate('latency_seconds_bucket', 'stage, le')})"
    pruned = {
        "by RWMD against the threshold": share("pruned_by_threshold", "pairs"),
        "by RWMD against a better pair": share("pruned_by_rank", "pairs"),
        "solved exactly": share("solved", "pairs"),
    }
    our_share = 'sum(max by (outlet) (newsecho_outlet_share{ours="true"}))'
    early = rate('work_total{kind="rejected_early"}')
    return {
        "Stories": [
            panel("Top stories", "short", {"{{title}}": "max by (title) (newsecho_story_repercussion)"}).span(16),
            panel("Alerts since the start", "short", {"{{rule}}": total("alerts_total", "rule")}),
            panel("Deliveries of alerts", "short", {"{{outcome}}": total("alert_deliveries_total", "outcome")}),
            panel("Topics with no article", "short", {"topics": "max(newsecho_open_topics)"}),
            panel("Posts waiting for an article", "short", {"held": "sum(newsecho_held_posts)"}),
            panel("Posts matched again, a second", "short", {"nominated": rate("nominated_posts_total")}),
        ],
        "Outlets": [
            panel("Posts in the last 24 hours", "short", {"{{outlet}}": "max by (outlet) (newsecho_outlet_posts)"}),
            panel("Share of those posts", "percentunit", {"{{outlet}}": "max by (outlet) (newsecho_outlet_share)"}),
            panel("Our share", "percentunit", {"ours": f"{our_share} or 0 * max(newsecho_outlet_share)"}),
        ],
        "Flow": [
            panel("Records a second", "short", {"{{stage}}": rate("records_total", "stage")}),
            panel("From post to match", "s", quantiles('latency_seconds_bucket{stage="score"}', 50, 99)),
            panel("Latency after each stage, p99", "s", {"{{stage}}": by_stage}),
            panel("Lag in time", "s", {"{{stage}}": "max by (stage) (newsecho_lag_seconds)"}),
            panel("Lag in messages", "short", {"{{stage}}": total("lag_messages", "stage")}),
            panel("Dead letters a second", "short", {"{{stage}}": rate("dead_letters_total", "stage")}),
        ],
        "Matching": [
            panel(
                "Share of posts",
                "percentunit",
                {"matched": f"{matched} / {decided}", "rejected early": f"{early} / {decided}"},
            ),
            panel("Outcomes a second", "short", {"{{reason}}": rate("decisions_total", "reason")}),
            panel("Matches and retractions a second", "short", {"{{kind}}": rate("matches_total", "kind")}),
            panel("Scores of matches", "none", quantiles("match_score_bucket", 10, 50, 90)),
            panel("Candidate pairs pruned", "percentunit", pruned),
            panel("Unknown words", "percentunit", {"share of words": share("unknown_words", "words")}),
        ],
        "Window": [
            panel("Articles", "short", {"{{instance}}": "newsecho_window_articles"}),
            panel("Age of articles", "s", {"{{edge}}": "time() - max by (edge) (newsecho_window_published_seconds)"}),
            panel("Rebuilds from Kafka", "short", {"since the start": "sum(newsecho_window_rebuilds_total)"}),
        ],
        "New words": [
            panel(
                "Age of the version",
                "s",
                {"{{service}}": "time() - min by (service) (newsecho_alignment_created_seconds)"},
            ),
            panel(
                "Held-out anchor words",
                "percentunit",
                {
                    "found": "min(newsecho_alignment_anchors_found)",
                    "put first": "min(newsecho_alignment_precision_at_1)",
                },
            ),
            panel("Words given a meaning", "short", {"words": "min(newsecho_alignment_new_words)"}),
            panel("Processes on each version", "short", {"{{version}}": total("alignment_info", "version")}),
            panel("Refreshes", "short", {"{{outcome}}": total("refreshes_total", "outcome")}),
            panel("Processes that refused a version", "short", {"refused": "sum(newsecho_alignment_refused)"}),
        ],
        "Live sources": source_panels(),
        "Processes": [
            panel("Replicas ready", "short", {"{{loop}}": total("ready", "loop")}),
            panel("Cores busy", "short", {"{{stage}}": rate("busy_seconds_total", "stage")}),
            panel("Memory", "bytes", {"{{service}} {{instance}}": 'process_resident_memory_bytes{job="newsecho"}'}),
            panel("Processes on each setup", "short", {"{{digest}}": total("setup_info", "digest")}),
            panel("Messages that expired unread", "short", {"{{stage}}": total("overrun_messages_total", "stage")}),
        ],
    }


def render() -> str:
    board = dashboard.Dashboard("newsecho").uid("newsecho").refresh("10s").time("now-1h", "now").readonly()
    number = 0
    for title, panels in rows().items():
        board.with_row(dashboard.Row(title).id(number := number + 1))
        for one in panels:
            board.with_panel(one.id(number := number + 1))
    return JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"


if __name__ == "__main__":
    FILE.write_text(render())
