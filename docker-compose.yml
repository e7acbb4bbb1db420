# docker compose up -d                     Kafka, Redis, the stages, Prometheus and Grafana
# docker compose --profile sample up -d    the same, fed with the bundled sample
# docker compose --profile live up -d      the same, fed by news feeds and Bluesky
name: newsecho

include:
  - deploy/compose/sources.yml

x-stage: &stage
  extends: {file: deploy/compose/base.yml, service: service}
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  index:
    <<: *stage
    build: {context: ., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [serve, index]
  tokenize:
    <<: *stage
    command: [serve, tokenize]
  embed:
    <<: *stage
    command: [serve, embed]
  prefilter:
    <<: *stage
    command: [serve, prefilter]
  score:
    <<: *stage
    command: [serve, score]
  lookback:
    <<: *stage
    command: [serve, lookback]
  monitor:
    <<: *stage
    command: [serve, monitor]
    ports: ["127.0.0.1:8765:8765"]
    environment:
      # The page can be reached from outside the container only once .env gives it a token.
      NEWSECHO_PAGE_HOST: ${NEWSECHO_PAGE_TOKEN:+0.0.0.0}
      NEWSECHO_PAGE_TOKEN: ${NEWSECHO_PAGE_TOKEN:-}
      NEWSECHO_PAGE_PORT: "8765"
      NEWSECHO_STATE: /data
    volumes:
      - monitor:/data
  refresh:
    <<: *stage
    command: [align, refresh, --every=6h]

  sample:
    extends: {file: deploy/compose/base.yml, service: command}
    profiles: [sample]
    depends_on:
      kafka: {condition: service_healthy}
    command:
      - publish
      - --news=services/newsecho_services/sample/news.jsonl
      - --news=services/newsecho_services/sample/day-news.jsonl
      - --posts=services/newsecho_services/sample/posts.jsonl
      - --posts=services/newsecho_services/sample/day-posts.jsonl

  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, bash, -c, "echo > /dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 2m

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # Nothing is saved: the window is rebuilt from Kafka.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # There is no administrator, so no password. The dashboard comes from files and is read-only.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/newsecho.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  cache:
  kafka:
  monitor:
  prometheus:
