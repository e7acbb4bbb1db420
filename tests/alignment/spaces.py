"""Invented spaces whose true alignment is known: source word `s7` means target word `t7`."""

import numpy as np
from scipy.stats import ortho_group

from newsecho.alignment.space import Space
from newsecho.core.arrays import unit_rows
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext

WORDS = 600


def meanings(seed, dim=16):
    """Clusters of unequal size away from the origin, as real word vectors have."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(30, dim))
    shares = 1 / np.arange(2, 32)
    chosen = random.choice(30, WORDS, p=shares / shares.sum())
    return centres[chosen] + 0.5 * random.normal(size=(WORDS, dim)) + 0.5


def space(prefix, vectors, seed, *, dim=None, noise=0.05):
    """The meanings with noise of their own, turned at random into `dim` dimensions."""
    turn = ortho_group.rvs(dim or vectors.shape[1], random_state=seed)[: vectors.shape[1]]
    noisy = np.random.default_rng(seed).normal(vectors, noise)
    words = [f"{prefix}{row}" for row in range(len(vectors))]
    return Space(words, unit_rows((noisy @ turn).astype(np.float32)))


def saved(space, path):
    write_fasttext(FastTextFile(space.words, np.arange(len(space.words), 0, -1), space.vectors), path)
    return path


def share_right(mapping, source, target):
    found = (mapping.apply(source.vectors) @ target.vectors.T).argmax(axis=1)
    return np.mean(found == np.arange(len(found)))
