"""A grid of training runs, each judged by analogies."""

import csv
import dataclasses
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from newsecho.alignment.space import Space
from newsecho.core.arrays import unit_rows
from newsecho.core.errors import InputError
from newsecho.core.records import stable_id
from newsecho.offline.settings import TrainingSettings
from newsecho.offline.training.analogies import COMMONEST_WORDS, Questions, score_analogies
from newsecho.offline.training.corpus import Corpus
from newsecho.offline.training.trainer import train_on, word_vectors
from newsecho.vectors.cache import write_atomically

AXES = ("window", "dim", "epochs", "learning_rate")


class SweepResult(msgspec.Struct, frozen=True):
    """One row of a sweep's table: the settings varied, and the model's score on the analogies."""

    window: int
    dim: int
    epochs: int
    learning_rate: float
    coverage: float
    accuracy: float
    # Stands for the corpus, the questions and every setting, so that only a true repeat is skipped.
    run: str

    @property
    def point(self) -> str:
        """The settings varied, in words."""
        return ", ".join(f"{axis} {getattr(self, axis)}" for axis in AXES)


def grid(base: TrainingSettings, axes: Mapping[str, Sequence[Any]]) -> list[TrainingSettings]:
    """The base settings with each combination of the axes' values."""
    return [dataclasses.replace(base, **dict(zip(axes, point, strict=True))) for point in product(*axes.values())]


def run_sweep(
    corpus: Corpus,
    points: Sequence[TrainingSettings],
    questions: Questions,
    table: Path,
    *,
    verbose: bool = False,
) -> Iterator[SweepResult]:
    """Each point's result, from the CSV table if it is there, and otherwise trained and added to it."""
    with corpus.path.open("rb") as file:
        task = stable_id(hashlib.file_digest(file, "sha256").hexdigest(), repr(questions))
    results = _read_table(table)
    for settings in points:
        run = "v1-" + stable_id(task, repr(dataclasses.replace(settings, threads=1)))
        if run not in results:
            model = train_on(corpus, settings, verbose=verbose)
            space = Space(model.words[:COMMONEST_WORDS], unit_rows(word_vectors(model)[:COMMONEST_WORDS]))
            total = score_analogies(space, questions)[-1]
            if total.accuracy is None:
                raise InputError("No question has all four of its words in the corpus. Is it in their language?")
            point = {axis: getattr(settings, axis) for axis in AXES}
            results[run] = SweepResult(**point, coverage=total.coverage, accuracy=total.accuracy, run=run)
            write_atomically(table, lambda partial: _write_table(list(results.values()), partial))
        yield results[run]


def _read_table(path: Path) -> dict[str, SweepResult]:
    if not path.exists():
        return {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            results = msgspec.convert(list(csv.DictReader(file)), list[SweepResult], strict=False)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: not a sweep's table ({error}). Move it, or give another --out.") from error
    return {result.run: result for result in results}


def _write_table(results: Sequence[SweepResult], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([SweepResult.__struct_fields__, *map(msgspec.structs.astuple, results)])


def plot_sweep(results: Sequence[SweepResult], path: Path) -> None:
    """Draw the accuracy at each point of the sweep to an image file."""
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
