"""Trying any text or posts against the window."""

from newsecho.batches.kinds import Decisions
from newsecho.core.records import Post
from newsecho.stages.outcomes import Outcomes
from newsecho.stages.pipeline import Pipeline
from newsecho.stages.setup import Setup
from newsecho.window.window import Window

_CANDIDATES = 3


class TextMatcher:
    """Gives the nearest stories even under the threshold, so that a miss can be understood. Nothing is kept."""

    def __init__(self, setup: Setup, window: Window) -> None:
        self.threshold = setup.threshold
        # Those in which a text is read differently from one of no known language.
        self.languages: list[str] = []
        if bridges := setup.bridges:
            named = {*bridges.post_spaces, bridges.foreign_words.language if bridges.foreign_words else None}
            self.languages = sorted(filter(None, named))
        self._pipeline = Pipeline(setup.with_settings(min_score=0, top=_CANDIDATES))
        self._as_set = Pipeline(setup)
        self.use(window)

    def use(self, window: Window) -> None:
        """Try texts against this window from now on."""
        self.window = self._pipeline.window = self._as_set.window = window

    def decide(self, text: str, lang: str | None = None) -> Decisions:
        """The decisions for a batch of this one text, as an undated post."""
        return self._pipeline.decide([Post("", text, lang=lang)])

    def outcomes(self, expected: int) -> Outcomes:
        """For matching about so many posts with the run's own threshold and `top`."""
        return Outcomes(self._as_set, expected)
