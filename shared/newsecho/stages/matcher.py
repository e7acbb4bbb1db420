"""The stages chained in one process."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

from newsecho.batches.kinds import Decisions
from newsecho.core.errors import InputError, NewsechoError
from newsecho.core.records import Article, Match, Post, Retraction
from newsecho.core.settings import Bridging, Settings
from newsecho.formats.options import ReadOptions
from newsecho.formats.rows import Given, OnBad, Table, read_given
from newsecho.stages.final import final_outcomes
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import Ledger, Settled
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.setup import Setup
from newsecho.vectors.loading import DEFAULT_MODEL
from newsecho.vectors.model import Model

_Table = TypeVar("_Table", bound=Table)


class Matcher:
    """Holds news and says which article each post is about. Use it from one thread at a time.

    Args:
        model: "default", "multilingual", a file or hub repository of word vectors, or the result of `load_model`.
        settings: What counts as a match, and how matches are ranked.
        calibration: A file from `newsecho calibrate`, in place of the shipped weights.
        bridging: A second model for the posts, or a translation of their words.
        keep: How long articles are held, by their own times. With None they are held for ever.

    Raises:
        NewsechoError: If the model or the calibration cannot be loaded, or they do not fit each other.
    """

    def __init__(
        self,
        model: str | Path | Model | Setup = DEFAULT_MODEL,
        settings: Settings | None = None,
        *,
        calibration: str | Path | None = None,
        bridging: Bridging | None = None,
        keep: timedelta | None = None,
    ) -> None:
        self.setup = model if isinstance(model, Setup) else Setup.load(model, settings, calibration, bridging=bridging)
        self.window = self.setup.window()
        self.indexer = self.setup.indexer(keep)
        self.pipeline = Pipeline(self.setup, self.window)
        self.ledger = Ledger(inheritance=Inheritance.of(self.setup))

    def add_news(
        self,
        articles: Given[Article],
        now: datetime | None = None,
        *,
        options: ReadOptions | None = None,
        on_bad: OnBad | None = None,
    ) -> None:
        """Add articles. One with a known id replaces the earlier one, or removes it if it is `deleted`.

        Args:
            articles: A pandas, Polars or Arrow table, or any mix of `Article`s, dicts and headlines. Rows and dicts
                are read as in files. An article with no column for an id or a link gets an id made from its content.
            now: The time that an article takes if it has no date, or one in the future.
            options: Column names, the order of dates and the zone, for rows that need them.
            on_bad: Called with each row that cannot be read. Without it, one `UserWarning` names the first few.
                The other rows are used either way.

        Raises:
            InputError: If an `Article` has a field of the wrong type, or a table has no column for a title or a text.
        """
        if not isinstance(now, datetime | None):
            raise InputError(f"now must be a datetime or None, not {type(now).__name__}.")
        for rows in read_given(articles, Article, options, on_bad):
            self.window.apply(self.indexer.index(rows.records, now))

    def match(
        self, posts: Given[Post], *, options: ReadOptions | None = None, on_bad: OnBad | None = None
    ) -> list[Match | Retraction]:
        """Match posts, and remember them, so that a later edit, deletion or reply can refer to them.

        Args:
            posts: A pandas, Polars or Arrow table, or any mix of `Post`s, dicts and texts. A post with no column for
                an id takes its position, from "0", and is not remembered.
            options: As in `add_news`.
            on_bad: As in `add_news`.

        Returns:
            The posts' matches, and retractions of earlier ones that an edit or a deletion undoes. Replies and quotes
            from earlier calls are among them if these posts are their parents.

        Raises:
            InputError: If a `Post` has a field of the wrong type, or a table has no column for a text.
            NewsechoError: If a post makes a stage fail.
        """
        return [record for final in final_outcomes(self._settled(posts, options, on_bad)) for record in final.records]

    def match_frame(self, posts: _Table, *, options: ReadOptions | None = None, on_bad: OnBad | None = None) -> _Table:
        """Match a table of posts. Edits, deletions and replies count within the table, and nothing is remembered.

        Args:
            posts: A pandas, Polars or Arrow table, read as a file is, or one column of texts.
            options: As in `add_news`.
            on_bad: As in `add_news`.

        Returns:
            A table of the same library, with a row for each row of `posts`, in order and with its pandas index. With
            `top` over 1, a post has a row for each of its matches. `row` is the post's position, and `reason` is
            "matched" or why it has no match. The other columns are `post_id`, `posted_at`, `posted_by`, `cause`,
            `rank`, `match_id` and the fields of a `Match`.

        Raises:
            InputError: If `posts` is no table, or has no column for a text.
        """
        from newsecho.stages.match_table import match_table

        return match_table(posts, self.pipeline, self.window, options, on_bad)

    def story_counts(self, matches: _Table) -> _Table:
        """Count the posts of each story. A post that is in several rows counts once for a story.

        Args:
            matches: What `match_frame` gave, some of its rows, or the tables of several calls joined.

        Returns:
            A table of the same library, with a row for each story that has posts, the largest first: `story_id`,
            `headline`, `articles`, `posts`, `authors`, `first_post_at`, `last_post_at`, `by_text`, `by_link`,
            `by_reply` and `by_quote`.

        Raises:
            InputError: If `matches` lacks a column that is needed.
        """
        from newsecho.stages.story_tables import story_counts

        return story_counts(matches, self.window)

    def story_timeline(self, matches: _Table, every: timedelta = timedelta(hours=1)) -> _Table:
        """Count the posts of each story over time. Posts with no date are left out.

        Args:
            matches: What `match_frame` gave, or some of its rows.
            every: The length of a step. Hours and days start as they do in UTC.

        Returns:
            A table of the same library, with a row for each story and step that has posts: `story_id`, `headline`,
            `start`, `posts` and `authors`. Stories are in the order of `story_counts`, and steps in order of time.

        Raises:
            InputError: If `matches` lacks a column that is needed, or `every` is not longer than zero.
        """
        from newsecho.stages.story_tables import story_timeline

        return story_timeline(matches, self.window, every)

    def match_text(self, text: str, lang: str | None = None) -> list[Match]:
        """Match one text against articles of any date. Nothing is remembered.

        Args:
            text: What a post would say.
            lang: Its language, such as "pt", which matters only to a matcher that bridges languages.

        Returns:
            Its matches, best first. Their `post_id` is empty.

        Raises:
            InputError: If the text is not a string.
        """
        return self.decide([Post("", text, lang=lang)]).matches.get(0, [])

    def decide(self, posts: Sequence[Post]) -> Decisions:
        """Judge each post on its own. Nothing is remembered, so no reply takes its parent's match.

        Args:
            posts: The posts.

        Returns:
            An object whose `reason(i)` is the `Reason` of the post at position `i`, and whose `matches` is a dict from
            a matched post's position to its matches, best first.

        Raises:
            InputError: If a post has a field of the wrong type.
            NewsechoError: If a post makes a stage fail.
        """
        decisions = self.pipeline.decide(posts)
        for failure in decisions.failures:
            raise NewsechoError(failure.describe())
        return decisions

    def _settled(self, posts: Given[Post], options: ReadOptions | None, on_bad: OnBad | None) -> Iterator[Settled]:
        for rows in read_given(posts, Post, options, on_bad):
            decisions = self.decide(rows.records)
            if rows.anonymous:
                # In the ledger, the next call's post at the same position would pass for an edit.
                matches = decisions.matches
                yield Settled(decisions, [match for place in sorted(matches) for match in matches[place]], [], [])
            else:
                yield self.ledger.settle(decisions)
