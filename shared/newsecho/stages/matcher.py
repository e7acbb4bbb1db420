"""The stages chained in one process."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from newsecho.batches.kinds import Decisions
from newsecho.core.errors import NewsechoError
from newsecho.core.iteration import batched
from newsecho.core.records import Article, Match, Post, Retraction
from newsecho.core.settings import Bridging, Settings
from newsecho.stages.final import final_outcomes
from newsecho.stages.inheritance import Inheritance
from newsecho.stages.ledger import Ledger
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.setup import Setup
from newsecho.vectors.loading import DEFAULT_MODEL
from newsecho.vectors.model import Model
from newsecho.window.window import Window

_POSTS_A_BATCH = 4096
_ARTICLES_A_BATCH = 512


class Matcher:
    """Holds news and says which article each post is about. Use it from one thread at a time.

    Articles are held for ever, or for `keep` of event time if that is given.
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
        self.window = Window(self.setup.model)
        self.indexer = self.setup.indexer(keep)
        self.pipeline = Pipeline(self.setup, self.window)
        self.ledger = Ledger(inheritance=Inheritance.of(self.setup))

    def add_news(self, articles: Iterable[Article], now: datetime | None = None) -> None:
        """Add, edit or delete articles. Given `now`, one with no date or a future one takes that time."""
        for batch in batched(articles, _ARTICLES_A_BATCH):
            self.window.apply(self.indexer.index(batch, now))

    def match(self, posts: Iterable[Post]) -> list[Match | Retraction]:
        """The posts' matches, and retractions of earlier ones that an edit or a deletion undoes.

        Replies and quotes from earlier calls are among them if these posts are their parents.
        """
        settled = (self.ledger.settle(self.decide(batch)) for batch in batched(posts, _POSTS_A_BATCH))
        return [record for final in final_outcomes(settled) for record in final.records]

    def match_text(self, text: str, lang: str | None = None) -> list[Match]:
        """The matches of one text, against articles of any date. Nothing is remembered."""
        return self.decide([Post("", text, lang=lang)]).matches.get(0, [])

    def decide(self, posts: Sequence[Post]) -> Decisions:
        """Each post's matches, or the reason that it has none. Nothing is remembered, so nothing inherited."""
        decisions = self.pipeline.decide(posts)
        for failure in decisions.failures:
            raise NewsechoError(failure.describe())
        return decisions
