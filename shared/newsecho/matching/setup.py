"""The model, calibration and settings that the stages are made from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from newsecho.matching.calibration import Calibration
from newsecho.matching.embed import Embed
from newsecho.matching.prefilter import Prefilter
from newsecho.matching.score import Score
from newsecho.matching.settings import Settings
from newsecho.matching.verify import Verifier
from newsecho.progress import Progress, silent
from newsecho.vectors.loading import DEFAULT_MODEL, load_model
from newsecho.vectors.model import Model
from newsecho.window.window import Window


@dataclass(frozen=True)
class Setup:
    """Every way of running the stages makes them here, so that all give the same matches."""

    model: Model
    calibration: Calibration
    settings: Settings

    @classmethod
    def load(
        cls,
        model: str | Path | Model = DEFAULT_MODEL,
        settings: Settings | None = None,
        calibration: str | Path | None = None,
        progress: Progress = silent,
    ) -> Self:
        settings = settings or Settings()
        if not isinstance(model, Model):
            model = load_model(model, progress=progress)
        if calibration is None:
            return cls(model, Calibration.shipped(model, settings.weights), settings)
        return cls(model, Calibration.load(Path(calibration), model, settings.weights), settings)

    def embed(self) -> Embed:
        return Embed(self.model)

    def prefilter(self, window: Window) -> Prefilter:
        return Prefilter(window, self.calibration.ranking(self.settings), self.settings)

    def score(self) -> Score:
        ranking, verification = self.calibration.ranking(self.settings), self.calibration.verification
        verifier = Verifier(verification) if self.settings.verify and verification else None
        return Score(ranking, self.threshold, self.settings, verifier)

    @property
    def threshold(self) -> float:
        """The least score of a match."""
        verification = self.calibration.verification
        if self.settings.verify and verification:
            return verification.revised.at(self.settings.min_score).threshold
        return self.calibration.ranking(self.settings).threshold

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))
