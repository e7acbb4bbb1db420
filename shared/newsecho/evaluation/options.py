"""What an evaluation can be asked for."""

from dataclasses import dataclass

RANKERS = (
    "score", "wmd-idf", "wmd-tf", "wmd-idf-whole", "wmd-tf-whole", "rwmd", "sinkhorn", "cosine", "bm25", "kl", "js",
)  # fmt: skip


@dataclass(frozen=True)
class EvaluationOptions:
    rankers: tuple[str, ...] = ("score", "wmd-idf", "bm25")
    # Pairs graded lower count as wrong.
    least_grade: int = 1
    # A post with no article is chatter if its id starts so, and otherwise news-like.
    chatter_prefix: str = "bg"
    # An article's posts are ranked among those judged for it, or else among the `pool` most promising of all.
    judged_only: bool = False
    pool: int = 100
