"""word2vec's analogy test: `a` is to `b` as `c` is to the word nearest to b − a + c."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newsecho.alignment.neighbours import nearest
from newsecho.alignment.space import Space
from newsecho.core.errors import InputError
from newsecho.formats.text_files import numbered_lines

Questions = Mapping[str, Sequence[Sequence[str]]]

# As in gensim, so that figures compare.
COMMONEST_WORDS = 300_000
# Room for the question's own three words, in more than one case each.
_CANDIDATES = 8


@dataclass(frozen=True)
class AnalogyScore:
    """The counts for one section of analogy questions."""

    section: str
    questions: int
    # Questions whose four words are all in the vocabulary.
    answered: int
    correct: int

    @property
    def accuracy(self) -> float | None:
        """The share of the answered questions that were right, or None if there were none."""
        return self.correct / self.answered if self.answered else None

    @property
    def coverage(self) -> float:
        """The share of the questions that could be answered."""
        return self.answered / self.questions


def read_questions(path: Path) -> Questions:
    """Lines of four words, under headings such as `: capital-world`."""
    sections: dict[str, list[list[str]]] = {}
    section = "questions"
    for number, line in numbered_lines(path):
        words = unicodedata.normalize("NFC", line).split()
        if words and words[0].startswith(":"):
            section = " ".join(words)[1:].strip()
        elif len(words) == 4:
            sections.setdefault(section, []).append([word.lower() for word in words])
        elif words:
            raise InputError(f"{path}:{number}: expected four words or ': section', found {len(words)} words.")
    if not sections:
        raise InputError(f"{path}: holds no questions.")
    return sections


def score_analogies(space: Space, questions: Questions) -> list[AnalogyScore]:
    """A score for each section, then the total. Case is ignored, and no question's own word is an answer."""
    rows = space.rows_ignoring_case()
    same_word = np.array([rows[word.lower()] for word in space.words])
    scores = []
    for section, asked in questions.items():
        known = np.array([[rows.get(word, -1) for word in question] for question in asked])
        known = known[(known >= 0).all(axis=1)]
        a, b, c = space.vectors[known[:, :3].T]
        found = same_word[nearest(b - a + c, space.vectors, _CANDIDATES)[1]]
        first_new = (found[:, :, None] != known[:, None, :3]).all(axis=2).argmax(axis=1)
        correct = found[np.arange(len(found)), first_new] == known[:, 3]
        scores.append(AnalogyScore(section, len(asked), len(known), int(correct.sum())))
    totals = np.sum([(score.questions, score.answered, score.correct) for score in scores], axis=0)
    return [*scores, AnalogyScore("total", *totals.tolist())]
