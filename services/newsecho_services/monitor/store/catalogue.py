"""Writing what is kept of stories, articles and outlets for as long as their counts: names, links and times."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from newsecho.core.records import Article, last_moment
from newsecho.monitor.period import DAY
from newsecho.monitor.search import searched_text
from newsecho.text.headlines import published_at, representative
from newsecho.text.links import host_of
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.database import Database

# A story that never ends, such as a daily report, is named by the articles this close to its latest.
_NAMED_WITHIN = 7 * DAY
# Who published first depends on a story's oldest articles, so they outlast the counts of their time.
_ARTICLES_OUTLAST = 30 * DAY
_UNCOUNTED = """NOT EXISTS (
    SELECT 1 FROM stories JOIN hourly ON story = stories.number
    WHERE stories.id = articles.story_id AND article = articles.number
)"""


class Coverage(NamedTuple):
    """An outlet carries a story."""

    outlet: int
    # Of its earliest article, in seconds since 1970.
    published: float | None
    # Other outlets carry the story too, and each is known to have come later.
    first: bool


class Catalogue:
    """Gives each story, article and outlet the number under which it is counted."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # The ids of the stories whose articles have changed since they were described.
        self._changed: dict[str, None] = {}

    def story(self, story_id: str) -> int:
        """Its number. It is added if it is new."""
        return self._number("stories", id=story_id)

    def article(self, article_id: str, story_id: str) -> int:
        """Its number. It is added, with no headline, if it is new."""
        return self._number("articles", id=article_id, story_id=story_id)

    def outlet(self, name: str) -> int:
        """Its number. It is added if it is new."""
        return self._number("outlets", name=name)

    def put(self, article: Article, story_id: str) -> None:
        """Add or edit an article. An id that comes again with a new subject has a row in each of its stories."""
        upsert = f"""
            INSERT INTO articles ({rows.ARTICLE_COLUMNS}, story_id) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
            ON CONFLICT DO UPDATE SET ({rows.ARTICLE_COLUMNS}, withdrawn) = (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0)
        """
        self._database.execute(upsert, (*rows.article_row(article), story_id))
        self._changed[story_id] = None

    def withdraw(self, article_id: str, story_id: str) -> None:
        """The article was deleted, so once it is forgotten it is kept only to name its counts."""
        self._database.execute(
            "UPDATE articles SET withdrawn = 1 WHERE id = ? AND story_id = ?", (article_id, story_id)
        )

    def forget(self, article_id: str, story_id: str) -> None:
        """The monitor has no more use for it. It stays unless it has no counts, and no place in any period."""
        unwanted = f"id = ? AND story_id = ? AND (withdrawn OR published IS NULL) AND {_UNCOUNTED}"
        if self._database.execute(f"DELETE FROM articles WHERE {unwanted}", (article_id, story_id)).rowcount:
            self._changed[story_id] = None

    def prune(self, counts_before: float) -> None:
        """Drop the old articles that have no counts left, and that the monitor has forgotten."""
        forgotten = "NOT EXISTS (SELECT 1 FROM entries WHERE entries.id = articles.id)"
        old = "published < ? OR published IS NULL AND story_id NOT IN (SELECT story_id FROM matches)"
        query = f"SELECT number, story_id FROM articles WHERE ({old}) AND {forgotten} AND {_UNCOUNTED}"
        found = self._database.rows(query, (counts_before - _ARTICLES_OUTLAST,))
        self._database.executemany("DELETE FROM articles WHERE number = ?", [row[:1] for row in found])
        self._changed |= {story_id: None for _, story_id in found}

    def outlets_of(self, story: int) -> list[int]:
        """Those that carry a story."""
        return [outlet for (outlet,) in self._database.rows("SELECT outlet FROM coverage WHERE story = ?", (story,))]

    def describe_changed(self) -> Iterator[tuple[int, set[Coverage], set[Coverage]]]:
        """Update the headlines and outlets of the changed stories. Gives each with its coverage before and after."""
        changed, self._changed, database = self._changed, {}, self._database
        for story_id in changed:
            story, articles = self.story(story_id), articles_of(database, story_id)
            stored = database.rows("SELECT outlet, published, first FROM coverage WHERE story = ?", (story,))
            before, after = set(map(Coverage._make, stored)), self._coverage(list(articles.values()))
            gone = [(story, one.outlet) for one in before - after]
            database.executemany("DELETE FROM coverage WHERE story = ? AND outlet = ?", gone)
            database.executemany("INSERT INTO coverage VALUES (?, ?, ?, ?)", [(story, *one) for one in after - before])
            self._name(story, articles)
            yield story, before, after

    def _name(self, story: int, articles: dict[int, Article]) -> None:
        if not articles:
            self._database.execute("DELETE FROM headlines WHERE story = ?", (story,))
            self._database.execute("DELETE FROM stories WHERE number = ? AND NOT posts", (story,))
            return
        since = max(map(published_at, articles.values())) - _NAMED_WITHIN
        named = representative(one for one in articles.values() if not -math.inf < published_at(one) < since)
        number = next(number for number, article in articles.items() if article is named)
        text = searched_text(line for article in articles.values() for line in (article.title, article.source or ""))
        self._database.execute("REPLACE INTO headlines VALUES (?, ?, ?)", (story, number, text))

    def _coverage(self, articles: list[Article]) -> set[Coverage]:
        """The articles are earliest first."""
        earliest: dict[str, Article] = {}
        for article in articles:
            if not earliest.setdefault(article.source or "", article).published:
                earliest[article.source or ""] = article
        coverage, named = set(), [article for article in earliest.values() if article.source]
        for name, article in earliest.items():
            # A date with no time may be as late as the end of its day. NaN, for no date, is never earlier.
            ahead = (last_moment(article) < published_at(other) for other in named if other is not article)
            first = bool(name) and len(named) > 1 and all(ahead)
            outlet = self.outlet(name)
            if article.url:
                site = "UPDATE outlets SET site = ? WHERE number = ? AND site IS NULL"
                self._database.execute(site, (host_of(article.url), outlet))
            coverage.add(Coverage(outlet, published_at(article) if article.published else None, first))
        return coverage

    def _number(self, table: str, **key: str) -> int:
        columns, marks, values = ", ".join(key), ", ".join("?" * len(key)), tuple(key.values())
        if found := self._database.rows(f"SELECT number FROM {table} WHERE ({columns}) = ({marks})", values):
            return found[0][0]
        return self._database.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", values).lastrowid or 0


def articles_of(database: Database, story_id: str) -> dict[int, Article]:
    """A story's articles by number, earliest first."""
    columns, where = f"number, {rows.ARTICLE_COLUMNS}", "WHERE story_id = ? ORDER BY published, id"
    return dict(database.load("articles", columns, _numbered, where, (story_id,)))


def _numbered(number: int, *row: object) -> tuple[int, Article]:
    return number, rows.article_from(*row)
