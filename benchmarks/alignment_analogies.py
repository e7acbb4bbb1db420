"""Analogy counts beside gensim's, on the same vectors.

python -m benchmarks.alignment_analogies MODEL QUESTIONS
"""

import sys
import time
from pathlib import Path

from gensim.models import KeyedVectors

from newsecho.alignment.space import Space
from newsecho.offline.training.analogies import COMMONEST_WORDS, read_questions, score_analogies
from newsecho.vectors.loading import load_model


def main(model: str, questions: str) -> None:
    space = Space.of(load_model(model), COMMONEST_WORDS)
    reference = KeyedVectors(space.dim)
    reference.add_vectors(space.words, space.vectors)
    started = time.process_time()
    ours = score_analogies(space, read_questions(Path(questions)))
    halfway = time.process_time()
    _, theirs = reference.evaluate_word_analogies(questions)
    print(f"CPU seconds: newsecho {halfway - started:.1f}, gensim {time.process_time() - halfway:.1f}")
    for score, section in zip(ours, theirs, strict=True):
        right, answered = len(section["correct"]), len(section["correct"]) + len(section["incorrect"])
        print(f"{score.section:30} newsecho {score.correct:5}/{score.answered:<5} gensim {right:5}/{answered}")


if __name__ == "__main__":
    main(*sys.argv[1:])
