"""Finding the matrix with no word pairs, and telling without labels whether it was found.

A run that fails still ends with a matrix, and with a fair score by any measure of its own. But failed runs
fail differently, while runs that succeed find the same matrix. So two runs must agree.
"""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from newsecho.alignment.neighbours import csls_nearest
from newsecho.core.arrays import Floats, Longs, unit_rows
from newsecho.core.child_process import ChildProcess
from newsecho.core.errors import require_installed
from newsecho.core.iteration import Progress, silent
from newsecho.offline.alignment.procrustes import orthogonalised, refine, self_learned
from newsecho.offline.settings import UnsupervisedSettings

# Failed runs agree on a few percent of words, or on far more if they set out from the same matrix.
_LEAST_AGREEMENT = 0.25
_LEAST_AGREEMENT_FROM_ONE_START = 0.6
_JUDGED_WORDS = 3000
_TRAINING_WORDS = 10_000
# Each run sees its own sample of the words, so that a shared start alone cannot make two runs agree.
_SAMPLED_SHARE = 0.7
_PATIENCE = 3

_criterion = attrgetter("criterion")


@dataclass(frozen=True)
class Run:
    """What one attempt has found."""

    matrix: Floats
    # For each of the commonest source words, its best target by CSLS.
    translations: Longs
    # Their mean cosine, by which Conneau et al. choose between matrices without labels.
    criterion: float


@dataclass(frozen=True)
class Outcome:
    """The matrix chosen from the runs, and the evidence that it is right."""

    matrix: Floats
    pairs: int
    # The share of common words that the best run, and the run most like it, translate alike.
    agreement: float
    converged: bool


def find_matrix(
    sources: Floats, targets: Floats, settings: UnsupervisedSettings, progress: Progress = silent
) -> Outcome:
    """Both spaces are unit rows, commonest word first."""
    trainer = None
    if settings.epochs:
        purpose = "Adversarial training (which --epochs 0 leaves out)"
        require_installed("torch", extra="torch", purpose=purpose)
        trainer = ChildProcess(purpose)
    backward = settings.direction == "backward"
    sources, targets = sources[:_TRAINING_WORDS], targets[:_TRAINING_WORDS]
    if backward:
        sources, targets = targets, sources
    enough = _LEAST_AGREEMENT_FROM_ONE_START if settings.start == "identity" else _LEAST_AGREEMENT
    runs: list[Run] = []
    for random in progress(np.random.default_rng(settings.seed).spawn(settings.runs), "Aligning"):
        matrix = _run(_sample(sources, random), _sample(targets, random), settings, random, trainer)
        runs.append(_judged(matrix, sources, targets))
        # Only the best run matters: two poorer ones that agree have found the same wrong matrix.
        best = max(runs, key=_criterion)
        agreement = max((_agreement(best, run) for run in runs if run is not best), default=0.0)
        if agreement >= enough:
            break
    matrix, pairs = refine(best.matrix, sources, targets, settings.refinements)
    return Outcome(matrix.T if backward else matrix, len(pairs), agreement, converged=agreement >= enough)


def _run(
    sources: Floats,
    targets: Floats,
    settings: UnsupervisedSettings,
    random: np.random.Generator,
    trainer: ChildProcess | None,
) -> Floats:
    best = _judged(_start(sources, targets, settings, random), sources, targets)
    if trainer:
        seed = int(random.integers(2**63))
        trainer.create("newsecho.offline.alignment.adversarial:Game", best.matrix, sources, targets, seed)
        idle = 0
        for _ in range(settings.epochs):
            matrix = orthogonalised(trainer.call("train_epoch", settings.steps, settings.beta))
            latest = _judged(matrix, sources, targets)
            best = max(best, latest, key=_criterion)
            idle = 0 if best is latest else idle + 1
            if idle == _PATIENCE:
                break
    return refine(best.matrix, sources, targets, settings.refinements)[0]


def _start(sources: Floats, targets: Floats, settings: UnsupervisedSettings, random: np.random.Generator) -> Floats:
    shape = sources.shape[1], targets.shape[1]
    if settings.start == "identity":
        return np.eye(*shape, dtype=np.float32)
    if settings.start == "random":
        return orthogonalised(random.standard_normal(shape, np.float32))
    return self_learned(sources, targets, random)


def _sample(vectors: Floats, random: np.random.Generator) -> Floats:
    return vectors[np.sort(random.choice(len(vectors), round(_SAMPLED_SHARE * len(vectors)), replace=False))]


def _judged(matrix: Floats, sources: Floats, targets: Floats) -> Run:
    mapped, candidates = unit_rows(sources[:_JUDGED_WORDS] @ matrix), targets[:_JUDGED_WORDS]
    translations = csls_nearest(mapped, mapped, candidates)
    return Run(matrix, translations, float((mapped * candidates[translations]).sum(axis=1).mean()))


def _agreement(first: Run, second: Run) -> float:
    return float(np.mean(first.translations == second.translations))
