"""The model, calibration and settings that the stages are made from."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from newsecho.core.iteration import Progress, silent
from newsecho.core.progress import show_progress
from newsecho.core.settings import Bridging, Settings
from newsecho.lexicon.bridges import Bridges
from newsecho.scoring.calibration import Calibration
from newsecho.scoring.reranker import reranker_of
from newsecho.scoring.sentence_cosines import SentenceCosines, can_run
from newsecho.stages.embed import Embed
from newsecho.stages.prefilter import Prefilter
from newsecho.stages.score import Score
from newsecho.vectors.loading import DEFAULT_MODEL, load_model
from newsecho.vectors.model import Model
from newsecho.window.indexer import Indexer
from newsecho.window.profiles import Translate
from newsecho.window.window import Window

_sentence_cosines = functools.cache(SentenceCosines)


@dataclass(frozen=True)
class Setup:
    """Every way of running the stages makes them here, so that all give the same matches."""

    model: Model
    calibration: Calibration
    settings: Settings
    bridges: Bridges | None = None

    @classmethod
    def load(
        cls,
        model: str | Path | Model = DEFAULT_MODEL,
        settings: Settings | None = None,
        calibration: str | Path | None = None,
        progress: Progress | None = None,
        bridging: Bridging | None = None,
        notify: Callable[[str], object] = warnings.warn,
    ) -> Self:
        """Load a model by name or path, with the calibration in that file or else the shipped one."""
        settings = settings or Settings()
        if not isinstance(model, Model):
            model = load_model(model, progress=progress or show_progress)
        if calibration is None:
            fitted = Calibration.shipped(model, settings.weights)
        else:
            fitted = Calibration.load(Path(calibration), model, settings.weights, notify)
            if settings.reranks and not fitted.verification:
                notify(f"{calibration} was fitted with --no-verify, so the sentence encoder is not used.")
        if settings.reranks and fitted.verification and not can_run(fitted.verification.encoder):
            notify(f"The sentence encoder of {model.name} needs the extra `torch`, so this is as with --no-verify.")
            settings = replace(settings, verify=False)
        return cls(model, fitted, settings, Bridges.load(bridging or Bridging(), model, progress or silent))

    def indexer(self, keep: timedelta | None = None) -> Indexer:
        """The `index` stage, which holds articles for `keep` of event time, or for ever."""
        return Indexer(keep, self.translate)

    def window(self) -> Window:
        """An empty window."""
        return Window(self.model, self.translate)

    @property
    def translate(self) -> Translate | None:
        """What lets reports in different languages share a story, if the model does."""
        return self.bridges.foreign_words.translate if self.bridges and self.bridges.foreign_words else None

    def embed(self) -> Embed:
        """The `embed` stage, with the bridges if there are any."""
        return Embed(self.model, self.bridges.reread if self.bridges else None)

    def prefilter(self, window: Window) -> Prefilter:
        """The `prefilter` stage, on that window."""
        return Prefilter(window, self.calibration.ranking(self.settings), self.settings)

    def score(self) -> Score:
        """The `score` stage, with the reranker if the settings ask for it."""
        reranker = reranker_of(self.calibration, self.sentence_cosines())
        return Score(self.calibration.ranking(self.settings), self.threshold, self.settings, reranker)

    def sentence_cosines(self) -> SentenceCosines | None:
        """The calibration's sentence encoder, if it has one and the settings ask for it. All setups share each."""
        verification = self.calibration.verification
        return _sentence_cosines(verification.encoder) if verification and self.settings.reranks else None

    @property
    def threshold(self) -> float:
        """The least score of a match."""
        verification = self.calibration.verification
        if self.settings.reranks and verification:
            return verification.revised.at(self.settings.min_score).threshold
        return self.calibration.ranking(self.settings).threshold

    def with_settings(self, **changes: Any) -> Self:
        """The same model and calibration, with those settings changed."""
        return replace(self, settings=replace(self.settings, **changes))
