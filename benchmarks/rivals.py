"""The systems that newsecho is measured against. Each indexes news, then gives each text its best article."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import bm25s
import faiss
import numpy as np
import ot
import Stemmer

from newsecho.core.arrays import Floats, Longs, unit_rows
from newsecho.core.records import Article, stable_id
from newsecho.text.links import LINK
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.cache import cached_array
from newsecho.vectors.encoder import OnnxEncoder
from newsecho.vectors.model import Model
from newsecho.window.leads import LEAD_WORDS

Best = tuple[Longs, Floats]
Encoder = Callable[[Sequence[str]], Floats]

_ENCODER_BATCH = 16
_HYBRID_DEPTH = 20


class Bm25:
    """bm25s on its numba back end: k1 1.2, b 0.75, stemmed, the title counted three times."""

    def __init__(self, news: Sequence[Article], language: str = "english") -> None:
        self._options = {"stopwords": language, "stemmer": Stemmer.Stemmer(language), "show_progress": False}
        self._index = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
        texts = [f"{one.title} {one.title} {one.title} {one.text}" for one in news]
        self._index.index(bm25s.tokenize(texts, **self._options), show_progress=False)

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        return self.bare_words([LINK.sub(" ", text) for text in texts])

    def bare_words(self, texts: Sequence[str]) -> list[list[str]]:
        return bm25s.tokenize(list(texts), return_ids=False, **self._options)

    def top(self, words: list[list[str]], count: int) -> tuple[Longs, Floats]:
        # bm25s reads past its arrays for a query with no known word, so those ask for any word and score 0.
        known = [[word for word in some if word and word in self._index.vocab_dict] for some in words]
        any_word = [next(word for word in self._index.vocab_dict if word)]
        places, scores = self._index.retrieve(
            [some or any_word for some in known], k=count, show_progress=False, n_threads=1
        )
        return places, scores * np.array([bool(some) for some in known])[:, None]

    def __call__(self, texts: Sequence[str]) -> Best:
        places, scores = self.top(self.words(texts), 1)
        return places[:, 0], scores[:, 0]


class Transformer:
    """Cosine on all-MiniLM-L6-v2 (8-bit ONNX, 256 tokens) in a flat FAISS index, batched by length."""

    def __init__(self, news: Sequence[Article], encoder: Encoder | None = None) -> None:
        self._encoder = encoder or OnnxEncoder(threads=1).encode
        # The articles' vectors take minutes and are not what is timed, so they are kept.
        texts = [f"{one.title}. {one.text[:2000]}" for one in news]
        name = f"benchmark-articles-{stable_id(self._encoder.__qualname__, *texts)}"
        self.vectors = np.array(cached_array(name, lambda: self.encode(texts)))
        self.index = faiss.IndexFlatIP(self.vectors.shape[1])
        self.index.add(self.vectors)

    def encode(self, texts: Sequence[str]) -> Floats:
        texts = [LINK.sub(" ", text) for text in texts]
        order = np.argsort([len(text) for text in texts])
        batches = np.split(order, range(_ENCODER_BATCH, len(order), _ENCODER_BATCH))
        return np.vstack([self._encoder([texts[place] for place in batch]) for batch in batches])[np.argsort(order)]

    def __call__(self, texts: Sequence[str]) -> Best:
        scores, places = self.index.search(self.encode(texts), 1)
        return places[:, 0], scores[:, 0]


class Hybrid:
    """0.2 * log(1 + BM25) + cosine, over the top 20 of each. Past its top 20, BM25 counts as the 20th."""

    def __init__(self, bm25: Bm25, transformer: Transformer) -> None:
        self._bm25, self._transformer = bm25, transformer

    def __call__(self, texts: Sequence[str]) -> Best:
        vectors = self._transformer.encode(texts)
        by_words, bm25 = self._bm25.top(self._bm25.words(texts), _HYBRID_DEPTH)
        places = np.hstack([by_words, self._transformer.index.search(vectors, _HYBRID_DEPTH)[1]])
        bm25 = np.hstack([bm25, np.repeat(bm25.min(axis=1, keepdims=True), _HYBRID_DEPTH, axis=1)])
        scores = 0.2 * np.log1p(bm25) + np.einsum("pd,pcd->pc", vectors, self._transformer.vectors[places])
        return places[np.arange(len(texts)), scores.argmax(axis=1)], scores.max(axis=1)


class TextbookCascade:
    """FAISS's top 50 by mean vector, RWMD in NumPy, then `ot.emd2` in order of the bound. Against leads."""

    def __init__(self, news: Sequence[Article], model: Model) -> None:
        self._model, self._tokenize = model, Tokenizer()
        self.leads = [self._tokenize(f"{one.title} {one.text[:1000]}")[:LEAD_WORDS] for one in news]
        self._clouds = [self._cloud(lead) for lead in self.leads]
        self._index = faiss.IndexFlatIP(model.dim)
        self._index.add(self._means(self._clouds))

    def _cloud(self, words: list[str]) -> tuple[np.ndarray, Floats]:
        counts = Counter(words or ["news"])
        return np.array(list(counts.values())) / counts.total(), self._model.vectors(list(counts))

    def _means(self, clouds: list[tuple[np.ndarray, Floats]]) -> Floats:
        return unit_rows(np.array([weights @ vectors for weights, vectors in clouds], np.float32))

    def __call__(self, texts: Sequence[str]) -> Best:
        clouds = [self._cloud(self._tokenize(text)) for text in texts]
        nearest = self._index.search(self._means(clouds), 50)[1]
        best = [self._nearest(*cloud, places) for cloud, places in zip(clouds, nearest, strict=True)]
        return np.array([place for _, place in best]), -np.array([wmd for wmd, _ in best], np.float32)

    def _nearest(self, weights: np.ndarray, vectors: Floats, places: Longs) -> tuple[float, int]:
        bounded = []
        for place in places:
            lead_weights, lead_vectors = self._clouds[place]
            costs = np.sqrt(np.maximum(2 - 2 * vectors @ lead_vectors.T, 0)).astype(np.float64)
            bounded.append((max(weights @ costs.min(axis=1), lead_weights @ costs.min(axis=0)), place, costs))
        best = math.inf, 0
        for bound, place, costs in sorted(bounded, key=lambda entry: entry[0]):
            if bound >= best[0]:
                break
            best = min(best, (ot.emd2(weights, self._clouds[place][0], costs), place))
        return best
