"""The ledger's facts and the held posts, which `watch` stores beside the counts. On Kafka, topics keep those."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import msgspec

from newsecho.core.events import digest_of
from newsecho.core.iteration import batched
from newsecho.core.records import Post
from newsecho.lookback.held import HeldPost
from newsecho.lookback.lookback import HeldChanges
from newsecho.stages.facts import Facts, Value, check_fact
from newsecho.stages.ledger import Ledger
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho_services.monitor.store.database import Database, pack, unpack

_AT_ONCE = 8192


class MatcherState:
    """Its writes are committed with the store's."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def write_facts(self, facts: Facts) -> None:
        """Write what has changed since the last call. The latest fact gets the highest rowid."""
        changes = list(facts.take_journal())
        self._database.executemany(
            "DELETE FROM facts WHERE kind = ? AND name = ?", [fact for fact, value in changes if value is None]
        )
        self._database.executemany(
            "REPLACE INTO facts VALUES (?, ?, ?)",
            [(*fact, pack(value)) for fact, value in changes if value is not None],
        )

    def restore_facts(self, facts: Facts) -> None:
        """Give a new ledger what was stored."""

        def restore(kind: str, name: str, blob: bytes) -> None:
            facts.restore((kind, name), check_fact(kind, unpack(blob, Value)))

        for _ in self._database.load("facts", "kind, name, value", restore, "ORDER BY rowid"):
            pass

    def write_held(self, changes: HeldChanges) -> None:
        """Keep the stored posts in step with the look-back's."""
        self._insert_held(changes.added)
        self._database.executemany("DELETE FROM held WHERE number = ?", [(number,) for number in changes.removed])
        self._database.execute("DELETE FROM held WHERE number < ?", (changes.first,))

    def held(self) -> Iterator[list[HeldPost]]:
        """The stored posts, in the order of their numbers, some at a time."""
        return batched(
            self._database.load("held", "number, arrived, post, keys", _held_from, "ORDER BY number"), _AT_ONCE
        )

    def has_held(self) -> bool:
        """Whether any post is stored as held."""
        return bool(self._database.rows("SELECT 1 FROM held LIMIT 1"))

    def migrate_from_1(self) -> None:
        """Format 1 kept the deletions as they came, and no facts. Call it once the matches have their columns."""
        database, ledger, tokenize = self._database, Ledger(journal=True), Tokenize()
        database.execute("CREATE TABLE facts (kind TEXT, name TEXT, value BLOB NOT NULL, UNIQUE (kind, name))")
        database.execute("ALTER TABLE held RENAME TO held_1")
        database.execute("CREATE TABLE held (number INTEGER PRIMARY KEY, arrived REAL NOT NULL, post BLOB, keys BLOB)")
        ledger.follow(list(database.load("deletions", "post", lambda blob: unpack(blob, Post), "ORDER BY number")))
        for rows in batched(
            database.load("held_1", "number, arrived, post, x''", _held_from, "ORDER BY number"), _AT_ONCE
        ):
            batch = tokenize.run([row.post for row in rows])
            ledger.follow(batch.posts)
            keys = batch.term_keys(map(term_of, batch.words))
            self._insert_held(row._replace(keys=own) for row, own in zip(rows, keys, strict=True))
        # Only `watch` has a ledger here, and it has no offsets.
        if not database.rows("SELECT 1 FROM notes WHERE name = 'offsets'"):
            matches = database.execute("SELECT post_id, author, text, urls, article_id FROM matches ORDER BY number")
            for (post_id, author, text, urls), own_rows in groupby(matches, itemgetter(0, 1, 2, 3)):
                digest = digest_of(Post(post_id, text, urls=tuple(msgspec.json.decode(urls or "[]"))))
                articles = [row[-1] for row in own_rows]
                ledger.facts.set("matched", post_id, (author or "", f"{digest:x}", "nan", *articles))
        self.write_facts(ledger.facts)
        database.execute("DROP TABLE held_1")
        database.execute("DROP TABLE deletions")

    def _insert_held(self, rows: Iterable[HeldPost]) -> None:
        packed = [(number, arrived, pack(post), keys) for number, arrived, post, keys in rows]
        self._database.executemany("INSERT INTO held VALUES (?, ?, ?, ?)", packed)


def _held_from(number: int, arrived: float, post: bytes, keys: bytes) -> HeldPost:
    return HeldPost(number, float(arrived), unpack(post, Post), memoryview(keys).cast("H").tobytes())
