"""Inverse document frequency, from general word frequency and from the window."""

import numpy as np

from newsecho.core.arrays import Floats, hot_kernel

_WORDS_IN_AN_ARTICLE = 400
# General frequency counts as this many stories of evidence, so that a window of one article still has an IDF.
_PRIOR_STORIES = 300
# A word that is in every story would otherwise weigh 0, and a text of such words would have no mass to move.
_LEAST_IDF = 0.05


def general_idf(surprisal: Floats) -> Floats:
    """Minus the log of the chance that an article has the word, were words drawn by general frequency."""
    chance = -np.expm1(-_WORDS_IN_AN_ARTICLE * np.exp(-surprisal.astype(np.float64)))
    return np.maximum(-np.log(chance), _LEAST_IDF).astype(np.float32)


@hot_kernel
def blended_idf(general: float, stories_with_word: int, stories: int) -> float:
    """Half general IDF, half the window's."""
    share = (stories_with_word + _PRIOR_STORIES * np.exp(-general)) / (stories + _PRIOR_STORIES)
    return float(0.5 * (general - np.log(share)))
