# What newsecho's containers have in common. Services extend `command` or `service`.
services:
  command:
    # Built by the `index` service.
    image: newsecho:local
    pull_policy: never
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Options for every stage alike, such as NEWSECHO_MIN_SCORE=0.8.
    env_file:
      - path: ../../.env
        required: false
    environment:
      NEWSECHO_KAFKA: kafka:19092
      NEWSECHO_REDIS: redis://redis:6379
      NEWSECHO_REFRESHED: /cache/refreshed
    volumes:
      - cache:/cache
    logging:
      driver: local

  service:
    extends: command
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      # Reachable by Prometheus inside the project's network; the port is not published.
      NEWSECHO_METRICS_HOST: 0.0.0.0
      NEWSECHO_METRICS_PORT: "9400"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import os, urllib.request as u; u.urlopen(f"http://127.0.0.1:{os.environ['NEWSECHO_METRICS_PORT']}/healthz")
      interval: 15s
      timeout: 10s
      # The first start builds the model.
      start_period: 10m
