"""Finding the watches that each of many posts is about, at a cost that hardly grows with their number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from newsecho.core.arrays import Ints, Longs
from newsecho.core.settings import KEPT_CHARACTERS
from newsecho.monitor.phrases import handles_of, tag_cues_of, terms_of
from newsecho.monitor.watching.watch import Watch
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import term_of


class Sieve:
    """Only a text with one of a watch's cues is tested against it."""

    def __init__(self, watches: Iterable[Watch]) -> None:
        self._by_cue: dict[str, list[Watch]] = {}
        for watch in watches:
            for cue in watch.filter.cues:
                self._by_cue.setdefault(cue, []).append(watch)
        # The matcher's words leave these out, so they are looked for apart, and only if a watch needs them.
        self._stop_words = [word for word in STOP_WORDS if term_of(word) in self._by_cue]
        self._needs_handles = any(cue[0] == "@" for cue in self._by_cue)

    def sift(self, texts: Sequence[str]) -> Iterator[tuple[int, Watch]]:
        """The place of each text with each watch that it is about.

        It reads as much of a text as is kept, so that a post gives the same answer later.
        """
        texts = [text[:KEPT_CHARACTERS] for text in texts]
        suspects: defaultdict[int, dict[Watch, None]] = defaultdict(dict)
        # The matcher or the topics have just split these texts, so their words cost only look-ups.
        (words, tokens, offsets), _ = tokenize_all(texts, KEPT_CHARACTERS)
        terms = list(map(term_of, words))
        for place, cue in (*self._cues_among(terms, tokens, offsets), *self._other_cues(texts)):
            if cue in self._by_cue:
                suspects[place].update(dict.fromkeys(self._by_cue[cue]))
        for place, watches in suspects.items():
            text, left = texts[place], list(watches)
            if "#" not in text and "@" not in text:
                own = [terms[token] for token in tokens[offsets[place] : offsets[place + 1]].tolist()]
                left = [watch for watch in left if not watch.filter.has_too_few(own)]
            in_order = terms_of(text) if left else ""
            yield from ((place, watch) for watch in left if watch.filter.passes(text, in_order))

    def _cues_among(self, terms: Sequence[str], tokens: Ints, offsets: Longs) -> Iterator[tuple[int, str]]:
        hits = np.flatnonzero(np.fromiter(map(self._by_cue.__contains__, terms), bool, len(terms))[tokens])
        places = offsets.searchsorted(hits, "right") - 1
        return zip(places.tolist(), map(terms.__getitem__, tokens[hits].tolist()), strict=True)

    def _other_cues(self, texts: Sequence[str]) -> Iterator[tuple[int, str]]:
        for place, text in enumerate(texts):
            if "#" in text:
                yield from ((place, cue) for cue in tag_cues_of(text))
            if self._needs_handles and "@" in text:
                yield from ((place, handle) for handle in handles_of(text))
            if self._stop_words:
                plain = text.lower().replace("'", "").replace("’", "")
                yield from ((place, term_of(word)) for word in self._stop_words if word in plain)
