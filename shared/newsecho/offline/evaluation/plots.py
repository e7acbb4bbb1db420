"""Precision-recall and calibration plots."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from newsecho.offline.evaluation.report import Result

_BINS = 10


def plot_results(results: Mapping[str, Result], title: str, path: Path) -> None:
    """Only the fitted score is a probability, so only it has a calibration plot."""
    panels = 2 if "score" in results else 1
    figure = Figure(figsize=(5.5 * panels + 2, 4.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for place, (name, result) in enumerate(results.items()):
        label = f"{name} ({result.curve.average_precision:.3f})"
        axes[0].plot(result.curve.recall, result.curve.precision, "-" if place < 10 else "--", label=label)
    axes[0].set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title="Each post's best article")
    figure.legend(title="Average precision", loc="outside left center", fontsize="small")
    if "score" in results:
        _plot_calibration(axes[1], results["score"])
    for panel in axes:
        panel.grid(alpha=0.3)
    figure.savefig(path, dpi=120)


def _plot_calibration(axes: Axes, result: Result) -> None:
    bins = np.minimum((result.scores * _BINS).astype(int), _BINS - 1)
    groups = [bins == number for number in np.unique(bins)]
    points = [(result.scores[group].mean(), result.right[group].mean()) for group in groups]
    axes.plot((0, 1), (0, 1), ":", color="grey")
    axes.plot(*np.reshape(points, (-1, 2)).T, "o-", clip_on=False)
    for point, group in zip(points, groups, strict=True):
        axes.annotate(f"{group.sum():,}", point, xytext=(5, -11), textcoords="offset points", fontsize="x-small")
    axes.set(xlabel="Score", ylabel="Share right", xlim=(0, 1), ylim=(0, 1.02), title="Calibration (posts in each bin)")
