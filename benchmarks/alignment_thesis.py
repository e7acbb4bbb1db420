"""The thesis's two experiments on alignment.

    python -m benchmarks.alignment_thesis tweets FOLDER TWEET_MODEL NEWS_MODEL MATRIX
    python -m benchmarks.alignment_thesis documents FOLDER SOURCE_MODEL TARGET_MODEL [MATRIX] [--reverse]

As in the thesis, and unlike `--post-model`, every word of a post goes through the matrix and none is translated.
`tweets` prints what `newsecho evaluate --window none` would then. `documents` ranks all the articles for each post by
exact WMD between the whole texts, with no prefilter and no limit on length; --reverse ranks posts for articles.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from newsecho import Settings, load_model
from newsecho.alignment.matrix_file import load_alignment
from newsecho.core.arrays import Doubles, Floats, nonzero_rows
from newsecho.lexicon.bridges import Bridges
from newsecho.lexicon.translations import Translations
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho.offline.evaluation.report import evaluate
from newsecho.offline.settings import EvaluationOptions
from newsecho.stages.setup import Setup
from newsecho.text.idf import general_idf
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer
from newsecho.transport.solver import relax, solve, word_costs
from newsecho.vectors.model import Model

Lookup = Callable[[Sequence[str]], Floats]


class MappedOnly:
    version = "thesis"

    def __init__(self, vectors_of: Lookup, news: Model) -> None:
        self._vectors_of, self._news = vectors_of, news

    def read(self, words: Sequence[str]) -> Translations:
        vectors = self._vectors_of(words)
        places = np.flatnonzero(nonzero_rows(vectors))
        known = [words[place] for place in places]
        idf = general_idf(self._news.surprisal(self._news.rows(known)))
        return Translations(places, list(map(term_of, known)), idf, vectors[places])


def tweets(stream: Labelled, mapped: Lookup, news: Model) -> None:
    setup = replace(Setup.load(news, Settings(window=None)), bridges=Bridges({None: MappedOnly(mapped, news)}))
    for ranker, result in evaluate(stream, setup, EvaluationOptions(("wmd-tf", "wmd-idf", "score"))).items():
        print(ranker, *(f"{name} {result.figures[name]:.3f}" for name in ("p_at_5", "p_at_10", "hit_at_1")))


def clouds(texts: list[str], vectors_of: Lookup, by_idf: bool) -> list[tuple[Doubles, Floats]]:
    """IDF is the thesis's, over the texts of one language."""
    bags = list(map(Counter, map(Tokenizer(), texts)))
    holders, made = Counter(word for bag in bags for word in bag), []
    for bag in bags:
        idf = np.log((len(bags) + 1) / np.array([holders[word] + 1 for word in bag])) if by_idf else 1.0
        weights, vectors = np.array(list(bag.values())) * idf, vectors_of(list(bag))
        kept = nonzero_rows(vectors) & (weights > 0)
        made.append((weights[kept] / weights[kept].sum(), vectors[kept]))
    return made


def rank_of(right: int, query: tuple[Doubles, Floats], documents: list[tuple[Doubles, Floats]]) -> int:
    """Only a document whose lower bound is under the right one's distance can come before it."""
    problems = [(query[0], weights, word_costs(query[1], vectors)) for weights, vectors in documents]
    distance = solve(*problems.pop(right))[0]
    return 1 + sum(relax(*one).rwmd <= distance and solve(*one)[0] <= distance for one in problems)


def documents(stream: Labelled, mapped: Lookup, target: Model, reverse: bool) -> None:
    articles, relevant = {one.id: f"{one.title} {one.text}" for one in stream.news}, stream.relevant()
    sides = [post.text for post in stream.posts], [articles[min(relevant[post.id])] for post in stream.posts]
    queries, answers = sides[::-1] if reverse else sides
    for weighting in ("tf", "idf"):
        left, right = clouds(queries, mapped, weighting == "idf"), clouds(answers, target.vectors, weighting == "idf")
        ranks = np.array([rank_of(place, query, right) for place, query in enumerate(left)])
        print(f"{weighting}: P@1 {np.mean(ranks == 1):.3f}, MRR {np.mean(1 / ranks):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["tweets", "documents"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("matrix", type=Path, nargs="?")
    parser.add_argument("--reverse", action="store_true")
    arguments = parser.parse_args()
    stream, source, target = load_labelled(arguments.folder), load_model(arguments.source), load_model(arguments.target)
    mapping = load_alignment(arguments.matrix, source, target).mapping if arguments.matrix else None

    def mapped(words: Sequence[str]) -> Floats:
        return mapping.apply(source.vectors(words)) if mapping else source.vectors(words)

    if arguments.experiment == "tweets":
        tweets(stream, mapped, target)
    else:
        documents(stream, mapped, target, arguments.reverse)


if __name__ == "__main__":
    main()
