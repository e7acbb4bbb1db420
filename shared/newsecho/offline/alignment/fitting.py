"""Fitting an alignment between two spaces, measuring it, and refusing one that is of no use."""

import numpy as np
from msgspec.structs import replace

from newsecho.alignment.mapping import Centre, Mapping
from newsecho.alignment.matrix_file import Alignment, Method, Quality
from newsecho.alignment.space import Space
from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.core.iteration import Progress, silent
from newsecho.offline.alignment import unsupervised
from newsecho.offline.alignment.precision import hold_out, precision_at_1
from newsecho.offline.alignment.procrustes import procrustes, refine
from newsecho.offline.settings import LEAST_PRECISION, REFINEMENTS, UnsupervisedSettings

FEWEST_PAIRS = 100

_FEWEST_HELD_OUT = 10
# The vectors of rarer words are too noisy to help.
_MOST_PAIRS = 20_000
_FEWEST_WORDS = 200
_JUDGE_ONE_IN = 5
_JUDGED_WORDS = 10_000
_REFINED_WORDS = 5000
_GOOD_ENOUGH = 0.8


def fit_mapping(source: Space, target: Space, pairs: Longs, *, centring: bool = True) -> Mapping:
    """Procrustes on (source row, target row) pairs."""
    left, right = (Centre.of(space.vectors, centring=centring) for space in (source, target))
    return _fit_between(left, right, source, target, pairs)


def fit_supervised(
    source: Space,
    target: Space,
    pairs: Longs,
    method: Method,
    *,
    centring: bool = True,
    refinements: int = REFINEMENTS,
) -> Alignment:
    """Fits on some of the pairs, which come commonest source word first, and is measured on the others."""
    training, testing = hold_out(pairs, source)
    if len(pairs) < FEWEST_PAIRS or len(set(testing[:, 0].tolist())) < _FEWEST_HELD_OUT:
        raise InputError(
            f"Too few word pairs to fit and test a matrix: the models know {len(pairs):,}, and "
            f"{FEWEST_PAIRS} different source words are needed."
        )
    training = training[:_MOST_PAIRS]
    mapping = fit_mapping(source, target, training, centring=centring)
    mapping = _refined_if_better(mapping, source, target, training, refinements)
    return _measured(mapping, source, target, testing, Quality(method, len(training)))


def fit_unsupervised(
    source: Space,
    target: Space,
    settings: UnsupervisedSettings,
    *,
    centring: bool = True,
    test_pairs: Longs | None = None,
    progress: Progress = silent,
) -> Alignment:
    """Looks at no spelling. `test_pairs` only measure the result, on the words a supervised fit holds out."""
    if (size := min(len(source.words), len(target.words))) < _FEWEST_WORDS:
        raise InputError(f"A model has only {size} words. With no word pairs, {_FEWEST_WORDS} are needed.")
    testing = None if test_pairs is None else hold_out(test_pairs, source)[1]
    if testing is not None and not len(testing):
        raise InputError("The models know too few of the dictionary's pairs.")
    left, right = (Centre.of(space.vectors, centring=centring) for space in (source, target))
    found = unsupervised.find_matrix(left.remove(source.vectors), right.remove(target.vectors), settings, progress)
    quality = Quality("unsupervised", found.pairs, agreement=found.agreement, converged=found.converged)
    return _measured(Mapping(found.matrix, left, right), source, target, testing, quality)


def objection(quality: Quality, least_precision: float = LEAST_PRECISION) -> str | None:
    """Why a matrix of this quality must not be used, if there is a reason."""
    if quality.converged is False:
        return (
            f"The alignment did not converge: no other run agrees with the best on more than "
            f"{quality.agreement:.0%} of common words. Try a dictionary, or more --runs."
        )
    if quality.precision_at_1 is not None and quality.precision_at_1 < least_precision:
        return (
            f"The matrix translates {quality.precision_at_1:.1%} of {quality.held_out:,} held-out words, and "
            f"{least_precision:.1%} is needed. The word pairs are wrong, or the spaces are too unlike."
        )
    return None


def _refined_if_better(mapping: Mapping, source: Space, target: Space, pairs: Longs, rounds: int) -> Mapping:
    """CSLS refinement rescues few or noisy pairs, and blurs good ones. Some of the pairs judge which.

    Refinement fits on neighbours alone, so it is compared with a fit that has not seen the judges either.
    """
    is_judge = np.isin(pairs[:, 0], np.unique(pairs[:, 0])[::_JUDGE_ONE_IN])
    judges = pairs[is_judge & (pairs < _JUDGED_WORDS).all(axis=1)]
    if not (rounds and len(judges)):
        return mapping
    left, right = mapping.source_centre, mapping.target_centre
    common = source.commonest(_JUDGED_WORDS), target.commonest(_JUDGED_WORDS)
    plain = _fit_between(left, right, source, target, pairs[~is_judge])
    before = precision_at_1(plain, *common, judges).csls
    if before >= _GOOD_ENOUGH:
        return mapping
    centred = left.remove(source.vectors[:_REFINED_WORDS]), right.remove(target.vectors[:_REFINED_WORDS])
    refined = Mapping(refine(mapping.matrix, *centred, rounds)[0], left, right)
    return refined if precision_at_1(refined, *common, judges).csls > before else mapping


def _fit_between(left: Centre, right: Centre, source: Space, target: Space, pairs: Longs) -> Mapping:
    matrix = procrustes(left.remove(source.vectors[pairs[:, 0]]), right.remove(target.vectors[pairs[:, 1]]))
    return Mapping(matrix, left, right)


def _measured(mapping: Mapping, source: Space, target: Space, testing: Longs | None, quality: Quality) -> Alignment:
    if testing is not None:
        precision = precision_at_1(mapping, source, target, testing)
        quality = replace(
            quality,
            held_out=precision.words,
            precision_at_1=precision.csls,
            precision_at_1_cosine=precision.cosine,
        )
    return Alignment(mapping, source.fingerprint, target.fingerprint, quality)
