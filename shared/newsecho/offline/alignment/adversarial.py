"""Adversarial alignment (Conneau et al. 2017): the matrix learns to fool a discriminator.

This runs in a child process, so it must import nothing that imports FAISS.
"""

import numpy as np
import torch
from torch import nn

from newsecho.core.arrays import Floats

_BATCH = 128
_HIDDEN = 256
_DISCRIMINATOR_STEPS = 3
_LABEL_SMOOTHING = 0.1
_INPUT_DROPOUT = 0.1


def keep_orthogonal(matrix: torch.Tensor, beta: float) -> torch.Tensor:
    """W ← (1 + β)W − β(WWᵀ)W, which draws every singular value towards 1."""
    return (1 + beta) * matrix - beta * (matrix @ matrix.T) @ matrix


class Game:
    """The matrix and the discriminator that are trained against each other."""

    def __init__(self, start: Floats, sources: Floats, targets: Floats, seed: int) -> None:
        torch.manual_seed(seed)
        self.matrix = torch.tensor(start, requires_grad=True)
        self._sources, self._targets = torch.tensor(sources), torch.tensor(targets)
        # Unit vectors have tiny coordinates, which would make the discriminator slow to learn.
        self._scale = targets.shape[1] ** 0.5
        self._discriminator = nn.Sequential(
            nn.Dropout(_INPUT_DROPOUT),
            nn.Linear(targets.shape[1], _HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.LeakyReLU(0.2),
            nn.Linear(_HIDDEN, 1),
        )
        self._discriminator_optimiser = torch.optim.Adam(
            self._discriminator.parameters(), 1e-3, betas=(0.5, 0.999), fused=True
        )
        self._matrix_optimiser = torch.optim.SGD([self.matrix], 0.5)
        self._is_mapped = torch.tensor([1 - _LABEL_SMOOTHING, _LABEL_SMOOTHING]).repeat_interleave(_BATCH)

    def train_epoch(self, steps: int, beta: float) -> Floats:
        """The matrix after that many more updates. It is only nearly orthogonal."""
        for _ in range(steps):
            for _ in range(_DISCRIMINATOR_STEPS):
                self._train_discriminator()
            self._train_matrix(beta)
        return np.nan_to_num(self.matrix.detach().numpy())

    def _train_discriminator(self) -> None:
        self._discriminator.train()
        batch = torch.cat([_sample(self._sources) @ self.matrix.detach(), _sample(self._targets)])
        self._step(self._discriminator_optimiser, batch, self._is_mapped)

    def _train_matrix(self, beta: float) -> None:
        self._discriminator.eval()
        self._step(self._matrix_optimiser, _sample(self._sources) @ self.matrix, self._is_mapped[_BATCH:])
        with torch.no_grad():
            self.matrix.copy_(keep_orthogonal(self.matrix, beta))

    def _step(self, optimiser: torch.optim.Optimizer, batch: torch.Tensor, labels: torch.Tensor) -> None:
        optimiser.zero_grad()
        guesses = self._discriminator(self._scale * batch)[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(guesses, labels)
        torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
        optimiser.step()


def _sample(vectors: torch.Tensor) -> torch.Tensor:
    return vectors[torch.randint(len(vectors), (_BATCH,))]
