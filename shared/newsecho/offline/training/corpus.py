"""Tokenised documents in a temporary file, which fastText reads once for each epoch."""

import contextlib
import random
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

_SHARDS = 128


@dataclass(frozen=True)
class Corpus:
    """A file with a document on each line, and how often each word occurs in it."""

    path: Path
    counts: Counter[str]

    def vocabulary_size(self, min_count: int) -> int:
        """How many words occur at least that often."""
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


DIGIT_NAMES = {
    "pt": "zero um dois três quatro cinco seis sete oito nove",
    "en": "zero one two three four five six seven eight nine",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "fr": "zéro un deux trois quatre cinq six sept huit neuf",
}
_TOKEN = regex.compile(r"\p{L}[\p{L}\p{M}]*+|[\p{N}\p{P}\p{S}]")
# Unicode normalisation is quadratic in a run of combining marks. No language needs more than these.
_EXCESS_MARKS = regex.compile(r"(\p{M}{30})\p{M}++")


class StudyTokenizer:
    """Lower-case words, stop words included. Each punctuation mark is a token; each digit is spelled out."""

    def __init__(self, language: str = "pt") -> None:
        self._names = {str(digit): name for digit, name in enumerate(DIGIT_NAMES[language].split())}

    def tokenize(self, text: str) -> list[str]:
        """The text's tokens, in order."""
        composed = unicodedata.normalize("NFC", _EXCESS_MARKS.sub(r"\1", text))
        return [self._names.get(token, token) for token in _TOKEN.findall(composed.lower())]
