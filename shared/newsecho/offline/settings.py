"""What can be chosen about training, alignment, a refresh and an evaluation."""

from dataclasses import dataclass
from typing import Literal

# Of held-out words, at least this share must be translated. Shuffled pairs give about none.
LEAST_PRECISION = 0.05
# The most rounds of Procrustes on mutual CSLS neighbours.
REFINEMENTS = 10


@dataclass(frozen=True)
class UnsupervisedSettings:
    """For finding a matrix with no word pairs."""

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


@dataclass(frozen=True)
class TrainingSettings:
    """For training word vectors."""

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


@dataclass(frozen=True)
class RefreshSettings:
    """For learning a candidate from recent posts, and for accepting it."""

    max_posts: int = 200_000
    # A new word must be used this often.
    min_count: int = 5
    # None makes more passes over fewer posts.
    epochs: int | None = None
    threads: int = 1
    # Of held-out anchors, the matrix must find at least this share. Shuffled pairs find about 1%.
    min_found: float = 0.05


RANKERS = (
    "score", "wmd-idf", "wmd-tf", "wmd-idf-whole", "wmd-tf-whole", "rwmd", "sinkhorn", "cosine", "bm25", "kl", "js",
)  # fmt: skip


@dataclass(frozen=True)
class EvaluationOptions:
    """Which rankers are measured, and how the labels are read."""

    rankers: tuple[str, ...] = ("score", "wmd-idf", "bm25")
    # Pairs graded lower count as wrong.
    least_grade: int = 1
    # A post with no article is chatter if its id starts so, and otherwise news-like.
    chatter_prefix: str = "bg"
    # An article's posts are ranked among those judged for it, or else among the `pool` most promising of all.
    judged_only: bool = False
    pool: int = 100
