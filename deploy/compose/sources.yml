# The live sources. Each is behind a profile, so nothing reaches a network unless asked to:
#   docker compose --profile live up -d        feeds and Bluesky
#   docker compose --profile mastodon up -d    needs MASTODON_SERVER and NEWSECHO_MASTODON_TOKEN
#   docker compose --profile x up -d           needs NEWSECHO_X_TOKEN, and X_RULE unless the app has rules
# NEWS_FEEDS is a starter list, a URL, or /sources/NAME for a list in deploy/sources.
# POST_LANGUAGES keeps only some posts, as in en,pt.

x-source: &source
  extends: {file: base.yml, service: service}
  volumes:
    - sources:/data
    - ../sources:/sources:ro

services:
  feeds:
    <<: *source
    profiles: [live, feeds]
    command: [ingest, --state-dir=/data/feeds, "--feeds=${NEWS_FEEDS:-english}"]

  bluesky:
    <<: *source
    profiles: [live, bluesky]
    command: [ingest, --state-dir=/data/bluesky, --bluesky, "--lang=${POST_LANGUAGES:-}"]

  mastodon:
    <<: *source
    profiles: [mastodon]
    command: [ingest, --state-dir=/data/mastodon, "--mastodon=${MASTODON_SERVER:-}", "--lang=${POST_LANGUAGES:-}"]
    environment:
      NEWSECHO_MASTODON_TOKEN: ${NEWSECHO_MASTODON_TOKEN:-}

  x:
    <<: *source
    profiles: [x]
    command: [ingest, --state-dir=/data/x, --x, "--x-rule=${X_RULE:-}", "--lang=${POST_LANGUAGES:-}"]
    environment:
      NEWSECHO_X_TOKEN: ${NEWSECHO_X_TOKEN:-}

volumes:
  cache:
  sources:
