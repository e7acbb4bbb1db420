"""What can be chosen about an alignment."""

from dataclasses import dataclass
from typing import Literal

# Of held-out words, at least this share must be translated. Shuffled pairs give about none.
LEAST_PRECISION = 0.05
# The most rounds of Procrustes on mutual CSLS neighbours.
REFINEMENTS = 10


@dataclass(frozen=True)
class UnsupervisedSettings:
    start: Literal["self-learning", "identity", "random"] = "self-learning"
    # Backward learns the target-to-source matrix and transposes it.
    direction: Literal["forward", "backward"] = "forward"
    # The strength of the orthogonality update.
    beta: float = 0.01
    # The most adversarial epochs in a run. With none, torch is not needed.
    epochs: int = 12
    # Updates of the matrix in an epoch.
    steps: int = 500
    refinements: int = REFINEMENTS
    # The most runs to make in search of two that agree.
    runs: int = 6
    seed: int = 0
