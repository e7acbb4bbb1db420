"""The `embed` stage."""

from collections.abc import Callable

import numpy as np

from newsecho.batches.kinds import EmbeddedPosts, TokenizedPosts
from newsecho.core.arrays import nonzero_rows
from newsecho.text.idf import general_idf
from newsecho.text.terms import term_of
from newsecho.vectors.model import Model

# Rereads a batch's words as the news has them, given the number of rows in the model's table.
Rereading = Callable[[EmbeddedPosts, int], EmbeddedPosts]


class Embed:
    """Gives each word its vector. Only those that the model's shared table lacks travel with the batch."""

    def __init__(self, model: Model, bridges: Rereading | None = None) -> None:
        self._model, self._bridges = model, bridges

    def run(self, batch: TokenizedPosts) -> EmbeddedPosts:
        """The batch with a vector for each word that can have one, bridged into the news space if need be."""
        embedded = self._as_spelled(batch)
        return self._bridges(embedded, len(self._model.table)) if self._bridges else embedded

    def _as_spelled(self, batch: TokenizedPosts) -> EmbeddedPosts:
        model = self._model
        rows = model.rows(batch.words)
        idf = general_idf(model.surprisal(rows))
        others = np.flatnonzero(~model.in_table(rows))
        composed = model.vectors([batch.words[place] for place in others.tolist()])
        known = nonzero_rows(composed)
        rows[others] = np.where(known, len(model.table) + np.cumsum(known) - 1, -1)
        return EmbeddedPosts(
            batch.posts,
            batch.words,
            batch.tokens,
            batch.cases,
            batch.offsets,
            batch.links,
            batch.passages,
            model=model.fingerprint,
            terms=list(map(term_of, batch.words)),
            general_idf=idf,
            rows=rows,
            composed=composed[known],
            alignments={},
        )
