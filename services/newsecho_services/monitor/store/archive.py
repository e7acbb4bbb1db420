"""Reading the store: matches, articles, alerts and hourly counts over any period.

A period includes its start and leaves out its end, in seconds since 1970. Answers are as of the last save.
"""

import math
from functools import partial
from typing import Literal, NamedTuple

from newsecho.monitor.alert import Alert
from newsecho.monitor.timeline import Mention
from newsecho_services.monitor.store import rows
from newsecho_services.monitor.store.database import Database, unpack

Kind = Literal["story", "article", "outlet"]


class ArticleRow(NamedTuple):
    """What is kept of an article once its text is gone. `published` is in seconds since 1970."""

    id: str
    story_id: str
    outlet: str
    title: str
    url: str | None
    published: float | None


class Count(NamedTuple):
    """Matched posts, and how many of them matched by a link."""

    posts: int
    by_link: int


class Archive:
    """The queries that go to the file, rather than to the counts in memory."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def matches(
        self,
        start: float = -math.inf,
        end: float = math.inf,
        *,
        author: str | None = None,
        outlet: str | None = None,
        story_id: str | None = None,
        article_id: str | None = None,
        limit: int = -1,
    ) -> list[Mention]:
        """Those of the posts still kept that pass every filter given, earliest first."""
        filters = {"author": author, "outlet": outlet, "story_id": story_id, "article_id": article_id}
        where = "".join(f" AND {column} = :{column}" for column, value in filters.items() if value is not None)
        query = f"SELECT {rows.MATCH_COLUMNS} FROM matches WHERE time >= :start AND time < :end{where}"
        values = filters | {"start": start, "end": end, "limit": limit}
        found = self._database.rows(f"{query} ORDER BY time, number LIMIT :limit", values)
        return [rows.mention_from(*row) for row in found]

    def articles(
        self, start: float = -math.inf, end: float = math.inf, *, outlet: str | None = None
    ) -> list[ArticleRow]:
        """Those published in the period that are recent or have hourly counts, earliest first."""
        query = f"SELECT {rows.ARTICLE_COLUMNS} FROM articles WHERE published >= :start AND published < :end"
        where = "" if outlet is None else "AND outlet = :outlet"
        values = {"start": start, "end": end, "outlet": outlet}
        return list(map(ArticleRow._make, self._database.rows(f"{query} {where} ORDER BY published, id", values)))

    def hourly(self, kind: Kind, key: str, start: float = -math.inf, end: float = math.inf) -> dict[int, Count]:
        """The counts of one story, article or outlet, by the hour's start. Hours with no post are left out."""
        query = "SELECT hour, posts, by_link FROM hourly WHERE kind = ? AND key = ? AND hour >= ? AND hour < ?"
        found = self._database.rows(f"{query} ORDER BY hour", (kind, key, start, end))
        return {hour: Count(*counts) for hour, *counts in found}

    def totals(self, kind: Kind, start: float = -math.inf, end: float = math.inf, limit: int = -1) -> dict[str, Count]:
        """The counts of each story, article or outlet over the hours that start in the period, largest first."""
        query = "SELECT key, sum(posts), sum(by_link) FROM hourly WHERE kind = ? AND hour >= ? AND hour < ?"
        found = self._database.rows(f"{query} GROUP BY +key ORDER BY 2 DESC, key LIMIT ?", (kind, start, end, limit))
        return {key: Count(*counts) for key, *counts in found}

    def alerts(self, limit: int = -1) -> list[Alert]:
        """The latest first."""
        order = f"ORDER BY at DESC LIMIT {limit:d}"
        return list(self._database.load("alerts", "alert", partial(unpack, kind=Alert), order))
