"""Tokenised documents in a temporary file, which fastText reads once for each epoch."""

import contextlib
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_SHARDS = 128


@dataclass(frozen=True)
class Corpus:
    path: Path
    counts: Counter[str]

    def vocabulary_size(self, min_count: int) -> int:
        return sum(count >= min_count for count in self.counts.values())


@contextlib.contextmanager
def spooled(documents: Iterable[Sequence[str]]) -> Iterator[Corpus]:
    """Reads the documents once, and shuffles them on disk. The file is deleted afterwards.

    fastText reads in order while its learning rate falls, so a source that came last would count for less.
    """
    chance = random.Random(0)
    with tempfile.TemporaryDirectory(prefix="newsecho-") as folder, contextlib.ExitStack() as stack:
        corpus = Corpus(Path(folder) / "corpus.txt", Counter())
        shards = [stack.enter_context(tempfile.TemporaryFile(dir=folder)) for _ in range(_SHARDS)]
        for tokens in filter(None, documents):
            corpus.counts.update(tokens)
            chance.choice(shards).write(" ".join(tokens).encode(errors="replace") + b"\n")
        with corpus.path.open("wb") as file:
            for shard in shards:
                with shard:
                    shard.seek(0)
                    lines = shard.readlines()
                chance.shuffle(lines)
                file.writelines(lines)
        yield corpus
