"""Bringing a state to the present version. A new file takes the same steps as an old one, from the first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from newsecho.monitor.alert import Alert
from newsecho.monitor.counts import Counts
from newsecho.monitor.journal import Progress
from newsecho.monitor.mention import Mention, kept_links
from newsecho.monitor.story import outlet_of
from newsecho.window.log import Upsert
from newsecho_services.monitor.store import rows, schema
from newsecho_services.monitor.store.catalogue import Catalogue
from newsecho_services.monitor.store.database import Database, StateError, pack, unpack
from newsecho_services.monitor.store.matcher_state import MatcherState
from newsecho_services.monitor.store.rollups import Cell, Rollups, cell_of

# Of version 1: the match's id, the post's, the article's and the story's, then time, author, text, lang, urls,
# score, via, led_by and the packed explanation.
_Mention1 = tuple[str, str, str, str, float, str | None, str, str | None, list[str], float, str, float | None, bytes]


def version_of(database: Database) -> int:
    """0 for a file with no state."""
    return database.rows("PRAGMA user_version")[0][0]


def migrate(database: Database) -> None:
    """Bring the file to the present version, in one transaction, so that a kill leaves it as it was."""
    version = version_of(database)
    if not 0 <= version <= VERSION:
        formats = f"has format {version} and this newsecho reads up to {VERSION}"
        raise StateError(f"{database.name} {formats}. Use a later newsecho, or another --state.")
    if version < VERSION:
        database.execute("BEGIN IMMEDIATE")
        for step in _STEPS[version:]:
            step(database)
        database.execute(f"PRAGMA user_version = {VERSION}")
        database.commit()


def _run(database: Database, script: str) -> None:
    # `executescript` would commit.
    for statement in script.split(";\n"):
        database.execute(statement)


def _create(database: Database) -> None:
    _run(database, schema.VERSION_1)


def _give_columns(database: Database) -> None:
    _run(database, schema.VERSION_2)
    outlets = _move_articles(database)
    newest = _move_mentions(database, outlets)
    MatcherState(database).migrate_from_1()
    alerts = database.load("alerts_1", "alert", lambda blob: rows.alert_row(unpack(blob, Alert)))
    database.executemany("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)", list(alerts))
    progress = Progress(database.read_note("clock", tuple[float, float]))
    progress.complete_since = database.read_note("complete_since", float) or progress.complete_since
    if newest is not None:
        progress.newest = progress.checked = newest
        progress.reached = {0: (newest, newest)}
    database.write_note("progress", progress)
    if outlets:
        database.write_note("follows_feeds", True)
    database.execute("DELETE FROM notes WHERE name IN ('clock', 'complete_since')")
    _run(database, "DROP TABLE articles_1;\nDROP TABLE alerts_1;\nDROP TABLE mentions")


def _move_articles(database: Database) -> dict[str, str]:
    """Returns each article's outlet."""
    outlets = {}
    stored = database.load(
        "articles_1", "in_window, entry", lambda kept, blob: (kept, blob, unpack(blob, Upsert)), "ORDER BY rowid"
    )
    for in_window, blob, entry in stored:
        row = entry.id, entry.story_id, *rows.article_row(entry.article)[1:5], in_window, blob
        database.execute("INSERT OR IGNORE INTO articles VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        outlets[entry.id] = outlet_of(entry.article)
    return outlets


def _move_mentions(database: Database, outlets: dict[str, str]) -> float | None:
    """Returns the time of the newest. The next step makes their hourly counts."""
    moved: list[tuple[Any, ...]] = []
    for stored in database.load("mentions", "mentions", lambda blob: unpack(blob, list[_Mention1]), "ORDER BY rowid"):
        for match, post, article, story, time, author, text, lang, urls, *decided in stored:
            links = msgspec.json.encode(kept_links(urls)).decode() if urls else None
            moved.append(
                (time, author, match, post, article, story, outlets.get(article, ""), text, lang, *decided, links)
            )
    database.executemany(f"INSERT INTO matches VALUES (NULL, {'?, ' * 13}0, ?)", moved)
    return max([row[0] for row in moved], default=None)


def _keep_history(database: Database) -> None:
    _run(database, schema.VERSION_3)
    catalogue = Catalogue(database)
    rollups = Rollups(database, catalogue)
    columns = "story_id, id, outlet, title, url, published, NULL, NULL"
    named = database.load("articles_2", columns, lambda story_id, *row: (rows.article_from(*row), story_id))
    entries = database.load("entries", "entry", partial(unpack, kind=Upsert))
    for article, story_id in [*named, *((entry.article, entry.story_id) for entry in entries)]:
        catalogue.put(article, story_id)
    mentions = list(database.load("matches", rows.MATCH_COLUMNS, rows.mention_from))
    rollups.write([(mention, 1) for mention in mentions], [])
    rollups.add(_expired_counts(database, mentions))
    _run(database, "DROP TABLE articles_2;\nDROP TABLE hourly_2")


def _expired_counts(database: Database, kept: list[Mention]) -> dict[Cell, Sequence[int]]:
    """What the hours of version 2 hold besides the posts that are kept. It had no record of their authors."""
    sums: defaultdict[Cell, Counter[str]] = defaultdict(Counter)
    hours = "SELECT key, hour, posts, by_link FROM hourly_2 WHERE kind = 'story'"
    for story_id, hour, posts, by_link in database.rows(hours):
        sums[story_id, None, "", hour].update(posts=posts, by_link=by_link)
    hours = """
        SELECT story_id, key, outlet, hour, posts, by_link FROM hourly_2 JOIN articles_2 ON id = key
        WHERE kind = 'article' ORDER BY published DESC
    """
    credited = set()
    for story_id, article_id, outlet, hour, posts, by_link in database.rows(hours):
        if (story_id, None, "", hour) in sums and (article_id, hour) not in credited:
            credited.add((article_id, hour))
            sums[story_id, article_id, outlet, hour].update(posts=posts, by_link=by_link)
            sums[story_id, None, "", hour].subtract({"posts": posts, "by_link": by_link})
    for mention in kept:
        sums[cell_of(mention)].subtract({"posts": 1, "by_link": mention.via == "link"})
    return {
        cell: Counts(own["posts"], own["by_link"], ambiguous=own["posts"] if cell[1] is None else 0)
        for cell, own in sums.items()
        if own["posts"] > 0
    }


def _add_topics(database: Database) -> None:
    _run(database, schema.VERSION_4)


def _add_watches(database: Database) -> None:
    _run(database, schema.VERSION_5)


def _pair_rules_with_digests(database: Database) -> None:
    """A topic had its rules' names and digests in one list. Each still holds its rule back when paired with itself."""
    for record in list(database.load("topics", "topic", partial(unpack, kind=dict[str, Any]))):
        record["alerted"] = {one: one for one in record["alerted"]}
        database.execute("UPDATE topics SET topic = ? WHERE id = ?", (pack(record), record["id"]))


_STEPS: tuple[Callable[[Database], None], ...] = (
    _create,
    _give_columns,
    _keep_history,
    _add_topics,
    _add_watches,
    _pair_rules_with_digests,
)
VERSION = len(_STEPS)
