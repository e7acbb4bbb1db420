groups:
  - name: newsecho
    rules:
      # A deployment may do without lookback and monitor, so they are missed only for a day after they were seen.
      - alert: StageMissing
        expr: |
          absent(newsecho_records_total{stage="index"})
          or absent(newsecho_records_total{stage="tokenize"})
          or absent(newsecho_records_total{stage="embed"})
          or absent(newsecho_records_total{stage="prefilter"})
          or absent(newsecho_records_total{stage="score"})
          or (
            count by (stage) (last_over_time(newsecho_records_total{stage=~"lookback|monitor"}[1d]))
            unless count by (stage) (newsecho_records_total)
          )
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.stage }} stage is running."}

      - alert: NotReady
        expr: min by (loop) (newsecho_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.loop }} is waiting. Its log and /readyz say for what."}

      - alert: FallingBehind
        expr: max by (stage) (newsecho_lag_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.stage }} is over 10 minutes behind. Posts are kept for 24 hours."}

      - alert: MessagesExpiredUnread
        expr: sum by (stage) (newsecho_overrun_messages_total) > 0
        labels: {severity: critical}
        annotations: {summary: "Kafka deleted messages before {{ $labels.stage }} read them."}

      - alert: ReplicasDisagree
        expr: count(count by (digest) (newsecho_setup_info)) > 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Services run with different models or settings."}

      - alert: SlowMatches
        expr: histogram_quantile(0.99, sum by (le) (rate(newsecho_latency_seconds_bucket{stage="score"}[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Matches take over 2.5 s at the 99th percentile."}

      - alert: DeadLetters
        expr: sum by (stage) (increase(newsecho_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.stage }} set records aside. See `newsecho tail dead-letters`."}

      - alert: PostsTooOld
        expr: sum(increase(newsecho_decisions_total{reason="too_old"}[15m])) > 0.01 * sum(increase(newsecho_decisions_total[15m]))
        labels: {severity: warning}
        annotations: {summary: "Over 1% of posts come after the articles of their time have expired."}

      - alert: SolverFailing
        expr: sum(increase(newsecho_work_total{kind="failed_solves"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "The transport solver failed on some pairs, which were not matched."}

      - alert: NoFreshNews
        expr: time() - max(newsecho_window_published_seconds{edge="newest"}) > 6 * 3600 or max(newsecho_window_articles) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The window has no article from the last 6 hours."}

      - alert: NoPosts
        expr: sum(rate(newsecho_records_total{stage="tokenize"}[10m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "No posts are arriving."}

      - alert: ManyUnknownWords
        expr: sum(rate(newsecho_work_total{kind="unknown_words"}[15m])) > 0.25 * sum(rate(newsecho_work_total{kind="words"}[15m]))
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The model has no vector for over a quarter of the posts' words."}

      - alert: VersionRefused
        expr: max(newsecho_alignment_refused) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The newest refreshed version cannot be loaded. An older one is in use, or none."}

      - alert: AlertsUndelivered
        expr: sum(increase(newsecho_alert_deliveries_total{outcome="given_up"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "The monitor gave up delivering an alert. Its log says where to."}

      # The counter appears with the first gap, which `increase` alone would miss.
      - alert: SourceGap
        expr: |
          sum by (source) (
            (newsecho_source_gaps_total unless newsecho_source_gaps_total offset 15m)
            or increase(newsecho_source_gaps_total[15m])
          ) > 0
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.source }} source missed posts or deletions while it was away."}

      - alert: SourceDown
        expr: max by (source) (newsecho_source_connected) == 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.source }} source cannot connect."}

      - alert: SourceUnusable
        expr: |
          max by (source) (newsecho_source_state{state=~"failing|stalled"}) > 0
          unless max by (source) (newsecho_source_connected) == 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.source }} source gives nothing that can be read. The page says why."}
