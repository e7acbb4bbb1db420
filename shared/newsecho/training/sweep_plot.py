"""Accuracy against window: a line for each dimension, a panel for each number of epochs and learning rate."""

from collections.abc import Sequence
from pathlib import Path

from newsecho.training.sweep import SweepResult


def plot_sweep(results: Sequence[SweepResult], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    rates, epochs, dims, windows = (
        sorted({getattr(result, axis) for result in results}) for axis in ("learning_rate", "epochs", "dim", "window")
    )
    accuracy = {(each.epochs, each.learning_rate, each.dim, each.window): each.accuracy for each in results}
    # One row of panels, unless both of their axes vary.
    shape = (len(epochs), len(rates)) if len(rates) > 1 else (1, len(epochs))
    figure = Figure(figsize=(1.5 + 4 * shape[1], 0.5 + 3.2 * shape[0]), layout="constrained")
    panels = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, (passes, rate) in zip(panels, [(each, rate) for each in epochs for rate in rates], strict=True):
        for dim in dims:
            panel.plot(windows, [accuracy[passes, rate, dim, window] for window in windows], "o-", label=dim)
        panel.set(title=f"{passes} epochs, learning rate {rate:g}", xlabel="Window", xticks=windows)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(alpha=0.3)
    panels[0].set_ylim(0, 1.1 * max(accuracy.values()) or 1)
    figure.supylabel("Analogy accuracy")
    figure.legend(*panels[0].get_legend_handles_labels(), title="Dimensions", loc="outside right center")
    figure.savefig(path, dpi=110)
