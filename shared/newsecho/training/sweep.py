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
from newsecho.arrays import unit_rows
from newsecho.errors import InputError
from newsecho.records import stable_id
from newsecho.training.analogies import COMMONEST_WORDS, Questions, score_analogies
from newsecho.training.corpus import Corpus
from newsecho.training.saving import word_vectors
from newsecho.training.settings import TrainingSettings
from newsecho.training.trainer import train_on
from newsecho.vectors.cache import write_atomically

AXES = ("window", "dim", "epochs", "learning_rate")


class SweepResult(msgspec.Struct, frozen=True):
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
        return ", ".join(f"{axis} {getattr(self, axis)}" for axis in AXES)


def grid(base: TrainingSettings, axes: Mapping[str, Sequence[Any]]) -> list[TrainingSettings]:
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
