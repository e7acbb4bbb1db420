"""The dashboard's source. `make dashboard` writes it to dashboards/newsecho.json."""

from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DataSourceRef

FILE = Path(__file__).with_name("dashboards") / "newsecho.json"
_SOURCE = DataSourceRef(type_val="prometheus", uid="prometheus")


def rate(metric: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate(newsecho_{metric}[$__rate_interval]))"


def share(part: str, whole: str) -> str:
    return " / ".join(rate(f'work_total{{kind="{kind}"}}') for kind in (part, whole))


def quantiles(buckets: str, *levels: int) -> dict[str, str]:
    return {f"p{level}": f"histogram_quantile({level / 100}, {rate(buckets, 'le')})" for level in levels}


def panel(title: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """`queries` maps each legend to its expression."""
    made = timeseries.Panel().title(title).unit(unit).min(0).datasource(_SOURCE).span(8).height(8)
    for number, (legend, expression) in enumerate(queries.items()):
        made.with_target(prometheus.Dataquery().ref_id(chr(ord("A") + number)).expr(expression).legend_format(legend))
    return made


def rows() -> dict[str, list[timeseries.Panel]]:
    decided = rate("decisions_total")
    matched = rate('decisions_total{reason="matched"}')
    by_stage = f"histogram_quantile(0.99, {rate('latency_seconds_bucket', 'stage, le')})"
    pruned = {
        "by RWMD against the threshold": share("pruned_by_threshold", "pairs"),
        "by RWMD against a better pair": share("pruned_by_rank", "pairs"),
        "solved exactly": share("solved", "pairs"),
    }
    early = rate('work_total{kind="rejected_early"}')
    return {
        "Stories": [
            panel("Top stories", "short", {"{{title}}": "max by (title) (newsecho_story_repercussion)"}).span(16),
            panel("Alerts since the start", "short", {"{{rule}}": "sum by (rule) (newsecho_alerts_total)"}),
        ],
        "Flow": [
            panel("Records a second", "short", {"{{stage}}": rate("records_total", "stage")}),
            panel("From post to match", "s", quantiles('latency_seconds_bucket{stage="score"}', 50, 99)),
            panel("Latency after each stage, p99", "s", {"{{stage}}": by_stage}),
            panel("Lag in time", "s", {"{{stage}}": "max by (stage) (newsecho_lag_seconds)"}),
            panel("Lag in messages", "short", {"{{stage}}": "sum by (stage) (newsecho_lag_messages)"}),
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
            panel("Posts waiting for an article", "short", {"held": "sum(newsecho_held_posts)"}),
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
            panel("Processes on each version", "short", {"{{version}}": "sum by (version) (newsecho_alignment_info)"}),
            panel("Refreshes", "short", {"{{outcome}}": "sum by (outcome) (newsecho_refreshes_total)"}),
            panel("Processes that refused a version", "short", {"refused": "sum(newsecho_alignment_refused)"}),
        ],
        "Processes": [
            panel("Replicas ready", "short", {"{{loop}}": "sum by (loop) (newsecho_ready)"}),
            panel("Cores busy", "short", {"{{stage}}": rate("busy_seconds_total", "stage")}),
            panel("Memory", "bytes", {"{{service}} {{instance}}": 'process_resident_memory_bytes{job="newsecho"}'}),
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
