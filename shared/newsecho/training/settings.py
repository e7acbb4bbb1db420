"""What can be chosen about a training run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TrainingSettings:
    architecture: Literal["skipgram", "cbow"] = "skipgram"
    # Without subwords, the model is plain word2vec.
    subwords: bool = True
    dim: int = 100
    window: int = 5
    epochs: int = 5
    # At the start. It decays linearly to zero.
    learning_rate: float = 0.05
    min_count: int = 5
    negatives: int = 5
    # Words more frequent than this are sometimes skipped.
    subsample: float = 1e-4
    # With fastText's own 3 to 6, spelling outweighs meaning on corpora of a few million words.
    min_n: int = 5
    max_n: int = 5
    # One thread gives the same model every time.
    threads: int = 1
