"""Tokenizing many texts at once."""

import os
import sys
from collections.abc import Sequence

from newsecho.core.arrays import Bytes
from newsecho.text.chunks import ChunkTable
from newsecho.text.numbering import Numbered
from newsecho.text.tokenizer import Tokenizer, without_address

# News and posts have most of their words in common, so a process keeps one table, of up to about 100 MB.
_table = ChunkTable(Tokenizer().split_chunk, 1_000_000, closing=".,;:!?)]\"'*”’")
if sys.platform != "win32":
    # Or a child would wait for ever for a thread that it does not have.
    os.register_at_fork(
        before=_table.lock.acquire, after_in_parent=_table.lock.release, after_in_child=_table.lock.release
    )


def tokenize_all(texts: Sequence[str], most_words: int) -> tuple[Numbered, Bytes]:
    """The first words that `Tokenizer` gives each text, and each token's case."""
    return _table.number(list(map(without_address, texts)), most_words)
