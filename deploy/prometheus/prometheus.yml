global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [rules.yml]

scrape_configs:
  - job_name: newsecho
    # A compose service's name resolves to all its replicas.
    dns_sd_configs:
      - names: [index, tokenize, embed, prefilter, score, lookback, monitor, refresh, feeds, bluesky, mastodon, x]
        type: A
        port: 9400
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
