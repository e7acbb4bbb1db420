# promtool test rules rules_test.yml. Each alert is quiet at first, and fires once its fault has lasted.
rule_files: [rules.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'newsecho_records_total{stage="index"}', values: 1x60}
      - {series: 'newsecho_records_total{stage="tokenize"}', values: 1x60}
      - {series: 'newsecho_records_total{stage="prefilter"}', values: 1x60}
      - {series: 'newsecho_records_total{stage="score"}', values: 1x60}
      - {series: 'newsecho_records_total{stage="embed"}', values: 1x10 stale}
      - {series: 'newsecho_records_total{stage="monitor"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: StageMissing, eval_time: 10m, exp_alerts: []}
      - alertname: StageMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, stage: embed}
            exp_annotations: {summary: "No embed stage is running."}
          - exp_labels: {severity: critical, stage: monitor}
            exp_annotations: {summary: "No monitor stage is running."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_alert_deliveries_total{outcome="given_up"}', values: 0x10 1x10}
      - {series: 'newsecho_source_gaps_total{source="x"}', values: _x10 1x30 2x10}
    alert_rule_test:
      - {alertname: AlertsUndelivered, eval_time: 10m, exp_alerts: []}
      - alertname: AlertsUndelivered
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The monitor gave up delivering an alert. Its log says where to."}
      - alertname: SourceGap
        eval_time: 15m
        exp_alerts: &gap
          - exp_labels: {severity: warning, source: x}
            exp_annotations: {summary: "The x source missed posts or deletions while it was away."}
      - {alertname: SourceGap, eval_time: 35m, exp_alerts: []}
      - {alertname: SourceGap, eval_time: 45m, exp_alerts: *gap}

  - interval: 1m
    input_series:
      - {series: 'newsecho_ready{loop="score"}', values: 1 0 0 1x10 0x20}
    alert_rule_test:
      - {alertname: NotReady, eval_time: 12m, exp_alerts: []}
      - alertname: NotReady
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, loop: score}
            exp_annotations: {summary: "score is waiting. Its log and /readyz say for what."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_lag_seconds{stage="embed"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: FallingBehind, eval_time: 10m, exp_alerts: []}
      - alertname: FallingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, stage: embed}
            exp_annotations: {summary: "embed is over 10 minutes behind. Posts are kept for 24 hours."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_overrun_messages_total{stage="embed"}', values: 0x10 7x10}
    alert_rule_test:
      - {alertname: MessagesExpiredUnread, eval_time: 5m, exp_alerts: []}
      - alertname: MessagesExpiredUnread
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, stage: embed}
            exp_annotations: {summary: "Kafka deleted messages before embed read them."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_setup_info{digest="a",instance="1"}', values: 1x30}
      - {series: 'newsecho_setup_info{digest="a",instance="2"}', values: 1x30}
      - {series: 'newsecho_setup_info{digest="b",instance="3"}', values: _x10 1x20}
    alert_rule_test:
      - {alertname: ReplicasDisagree, eval_time: 9m, exp_alerts: []}
      - alertname: ReplicasDisagree
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Services run with different models or settings."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_latency_seconds_bucket{stage="score",le="1"}', values: 0+100x20 2000x30}
      - {series: 'newsecho_latency_seconds_bucket{stage="score",le="10"}', values: 0+100x50}
      - {series: 'newsecho_latency_seconds_bucket{stage="score",le="+Inf"}', values: 0+100x50}
    alert_rule_test:
      - {alertname: SlowMatches, eval_time: 20m, exp_alerts: []}
      - alertname: SlowMatches
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Matches take over 2.5 s at the 99th percentile."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_dead_letters_total{stage="index"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: DeadLetters, eval_time: 9m, exp_alerts: []}
      - alertname: DeadLetters
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, stage: index}
            exp_annotations: {summary: "index set records aside. See `newsecho tail dead-letters`."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_decisions_total{reason="matched"}', values: 0+1000x40}
      - {series: 'newsecho_decisions_total{reason="too_old"}', values: 0+1x20 100+100x20}
    alert_rule_test:
      - {alertname: PostsTooOld, eval_time: 19m, exp_alerts: []}
      - alertname: PostsTooOld
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over 1% of posts come after the articles of their time have expired."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_work_total{kind="failed_solves"}', values: 0x10 1x10}
    alert_rule_test:
      - {alertname: SolverFailing, eval_time: 9m, exp_alerts: []}
      - alertname: SolverFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The transport solver failed on some pairs, which were not matched."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_window_published_seconds{edge="newest"}', values: 0x400}
      - {series: 'newsecho_window_articles', values: 9x400}
    alert_rule_test:
      - {alertname: NoFreshNews, eval_time: 5h, exp_alerts: []}
      - alertname: NoFreshNews
        eval_time: 390m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The window has no article from the last 6 hours."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_records_total{stage="tokenize"}', values: 0+10x20 200x40}
    alert_rule_test:
      - {alertname: NoPosts, eval_time: 20m, exp_alerts: []}
      - alertname: NoPosts
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No posts are arriving."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_work_total{kind="words"}', values: 0+100x100}
      - {series: 'newsecho_work_total{kind="unknown_words"}', values: 0+5x40 250+50x60}
    alert_rule_test:
      - {alertname: ManyUnknownWords, eval_time: 40m, exp_alerts: []}
      - alertname: ManyUnknownWords
        eval_time: 95m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The model has no vector for over a quarter of the posts' words."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_source_connected{source="bluesky"}', values: 1 0 0 1x10 0x30}
    alert_rule_test:
      - {alertname: SourceDown, eval_time: 20m, exp_alerts: []}
      - alertname: SourceDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, source: bluesky}
            exp_annotations: {summary: "The bluesky source cannot connect."}

  - interval: 1m
    input_series:
      - {series: 'newsecho_source_state{source="pipe", state="failing"}', values: 0x10 1x30}
      - {series: 'newsecho_source_state{source="x", state="failing"}', values: 1x40}
      - {series: 'newsecho_source_connected{source="x"}', values: 0x40}
    alert_rule_test:
      - {alertname: SourceUnusable, eval_time: 20m, exp_alerts: []}
      - alertname: SourceUnusable
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, source: pipe}
            exp_annotations: {summary: "The pipe source gives nothing that can be read. The page says why."}

  - interval: 1m
    input_series:
      - {series: newsecho_alignment_refused, values: 0x10 1x20}
    alert_rule_test:
      - {alertname: VersionRefused, eval_time: 10m, exp_alerts: []}
      - alertname: VersionRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The newest refreshed version cannot be loaded. An older one is in use, or none."}
