"""The tables of each version of the state, as changes to the version before."""

# Blobs are MessagePack, and times are seconds since 1970.
VERSION_1 = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE articles (id TEXT PRIMARY KEY, in_window INTEGER NOT NULL, entry BLOB NOT NULL);
CREATE TABLE mentions (post_id TEXT PRIMARY KEY, mentions BLOB NOT NULL);
CREATE TABLE alerts (id TEXT PRIMARY KEY, at REAL NOT NULL, alert BLOB NOT NULL);
CREATE INDEX alerts_by_time ON alerts (at);
CREATE TABLE deliveries (number INTEGER PRIMARY KEY, destination TEXT NOT NULL, queued REAL NOT NULL, alert BLOB);
CREATE TABLE held (number INTEGER PRIMARY KEY, arrived REAL NOT NULL, post BLOB NOT NULL);
CREATE TABLE deletions (number INTEGER PRIMARY KEY, post BLOB NOT NULL);
"""
VERSION_2 = """
ALTER TABLE articles RENAME TO articles_1;
ALTER TABLE alerts RENAME TO alerts_1;
DROP INDEX alerts_by_time;

-- `entry` is the window's. It is NULL for an article that is kept only to name its matches or its hourly counts.
-- An id that came again with a new subject has a row in each of its stories.
CREATE TABLE articles (
    id TEXT NOT NULL, story_id TEXT NOT NULL, outlet TEXT NOT NULL, title TEXT NOT NULL, url TEXT, published REAL,
    in_window INTEGER NOT NULL, entry BLOB, PRIMARY KEY (id, story_id)
);
CREATE INDEX articles_by_time ON articles (published);
CREATE INDEX articles_by_outlet ON articles (outlet, published);

-- A row for each story of a post. `urls` is a JSON list, or NULL for none. An ambiguous match has no outlet.
CREATE TABLE matches (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, author TEXT, id TEXT NOT NULL, post_id TEXT NOT NULL,
    article_id TEXT NOT NULL, story_id TEXT NOT NULL, outlet TEXT NOT NULL, text TEXT NOT NULL, lang TEXT,
    score REAL NOT NULL, via TEXT NOT NULL, led_by REAL, explanation BLOB NOT NULL, ambiguous INTEGER NOT NULL,
    urls TEXT
);
CREATE INDEX matches_by_time ON matches (time);
CREATE INDEX matches_by_author ON matches (author);
CREATE INDEX matches_by_story ON matches (story_id, article_id);

-- `kind` is story, article or outlet, `key` its id or name, and `hour` the hour's start.
CREATE TABLE hourly (
    kind TEXT, hour INTEGER, key TEXT, posts INTEGER NOT NULL, by_link INTEGER NOT NULL, PRIMARY KEY (kind, hour, key)
) WITHOUT ROWID;
CREATE INDEX hourly_by_key ON hourly (kind, key, hour);

CREATE TABLE alerts (
    id TEXT PRIMARY KEY, at REAL NOT NULL, rule TEXT NOT NULL, story_id TEXT NOT NULL, alert BLOB NOT NULL
);
CREATE INDEX alerts_by_time ON alerts (at);

-- What the rules have yet to see of each story.
CREATE TABLE dirty (story_id TEXT PRIMARY KEY, dirty BLOB NOT NULL);
"""
VERSION_3 = """
ALTER TABLE articles RENAME TO articles_2;
ALTER TABLE hourly RENAME TO hourly_2;
DROP INDEX articles_by_time;
DROP INDEX matches_by_time;
DROP INDEX matches_by_author;
DROP INDEX matches_by_story;

-- `origin` is JSON: where the matcher put a post that a mark has moved.
ALTER TABLE matches ADD handle TEXT;
ALTER TABLE matches ADD permalink TEXT;
ALTER TABLE matches ADD likes INTEGER;
ALTER TABLE matches ADD reposts INTEGER;
ALTER TABLE matches ADD followers INTEGER;
ALTER TABLE matches ADD reply_to TEXT;
ALTER TABLE matches ADD quote_of TEXT;
ALTER TABLE matches ADD wrong INTEGER NOT NULL DEFAULT 0;
ALTER TABLE matches ADD origin TEXT;
ALTER TABLE alerts ADD names_posts INTEGER NOT NULL DEFAULT 1;
CREATE INDEX alerts_with_posts ON alerts (at) WHERE names_posts;

-- The window's entries, and those of the articles that have left it while their stories have posts.
CREATE TABLE entries (id TEXT PRIMARY KEY, story_id TEXT NOT NULL, in_window INTEGER NOT NULL, entry BLOB NOT NULL);
INSERT OR IGNORE INTO entries SELECT id, story_id, in_window, entry FROM articles_2 ORDER BY rowid;

-- `extra` is JSON. An id that came again with a new subject has a row in each of its stories.
CREATE TABLE articles (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, story_id TEXT NOT NULL, outlet TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '', url TEXT, published REAL, published_until REAL, extra TEXT,
    withdrawn INTEGER NOT NULL DEFAULT 0, UNIQUE (story_id, id)
);
CREATE INDEX articles_by_time ON articles (published);

-- `first` and `last` are hours with posts.
CREATE TABLE stories (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, first INTEGER, last INTEGER, posts INTEGER NOT NULL DEFAULT 0,
    ambiguous INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE headlines (story INTEGER PRIMARY KEY, article INTEGER NOT NULL, searched TEXT NOT NULL);

-- Outlet 0 stands for all posts.
CREATE TABLE outlets (number INTEGER PRIMARY KEY, name TEXT UNIQUE, site TEXT);
INSERT INTO outlets (number) VALUES (0);
CREATE TABLE coverage (
    story INTEGER, outlet INTEGER, published REAL, first INTEGER NOT NULL, PRIMARY KEY (story, outlet)
) WITHOUT ROWID;
CREATE INDEX coverage_by_outlet ON coverage (outlet, published);

-- Article 0 stands for the whole story, and hour 0 for no date. `authors` is a sketch, of the expired posts alone.
CREATE TABLE hourly (
    story INTEGER, article INTEGER, hour INTEGER, posts INTEGER, by_link INTEGER, by_reply INTEGER, by_quote INTEGER,
    came_first INTEGER, ambiguous INTEGER, authors BLOB NOT NULL DEFAULT x'', PRIMARY KEY (story, article, hour)
) WITHOUT ROWID;

-- Cells of `span` seconds.
CREATE TABLE outlet_counts (
    span INTEGER, outlet INTEGER, start INTEGER, posts INTEGER, by_link INTEGER, by_reply INTEGER, by_quote INTEGER,
    came_first INTEGER, ambiguous INTEGER, stories INTEGER, first INTEGER, PRIMARY KEY (span, outlet, start)
) WITHOUT ROWID;
CREATE TABLE outlet_authors (span INTEGER, outlet INTEGER, start INTEGER, authors BLOB, UNIQUE (span, outlet, start));
"""
VERSION_4 = """
-- A topic's record holds no word of its posts.
CREATE TABLE topics (id TEXT PRIMARY KEY, topic BLOB NOT NULL);
-- The posts of the last hour and those of the topics, up to 64 in a row.
CREATE TABLE talk (page INTEGER PRIMARY KEY, has_topic INTEGER NOT NULL, posts BLOB NOT NULL);
"""
VERSION_5 = """
-- The rules that users have stored. Where alerts go is no part of them.
CREATE TABLE rules (id TEXT PRIMARY KEY, rule BLOB NOT NULL);
CREATE INDEX alerts_by_rule ON alerts (rule, at);

CREATE TABLE watches (id TEXT PRIMARY KEY, watch BLOB NOT NULL, progress BLOB NOT NULL, dirty BLOB NOT NULL);
CREATE TABLE watched (watch TEXT NOT NULL, number INTEGER NOT NULL, mention BLOB NOT NULL, UNIQUE (watch, number));
-- Only of the posts that are no longer in `watched`. `authors` is a sketch.
CREATE TABLE watch_hours (
    watch TEXT, hour INTEGER, posts INTEGER NOT NULL, authors BLOB NOT NULL, PRIMARY KEY (watch, hour)
) WITHOUT ROWID;
"""
