"""Word pairs that mean the same, as (source row, target row)."""

import csv
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from newsecho.alignment.space import Space
from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.formats.text_files import numbered_lines

_SEPARATORS = "\t;,|"
_WIDEST_RANK_RATIO = 4
_RANK_SMOOTHING = 500


def read_dictionary(path: Path, notify: Callable[[str], object] = lambda _: None) -> list[tuple[str, str]]:
    """A source word and a target word on each line. Other lines, such as titles and phrases, are skipped."""
    pairs, skipped = [], []
    lines = [(number, unicodedata.normalize("NFC", line.strip())) for number, line in numbered_lines(path)]
    marked = [number for number, line in lines if any(mark in line for mark in _SEPARATORS)]
    # Above a table, a line with no separator is its title, even if it has two words.
    first_row = marked[0] if len(marked) > sum(bool(line) for _, line in lines) / 2 else 1
    for number, line in lines:
        if len(fields := _fields(line)) == 2 and number >= first_row:
            pairs.append((fields[0], fields[1]))
        elif fields and not fields[0].startswith("#"):
            skipped.append(number)
    if not pairs:
        raise InputError(f"{path}: no line is a source word and a target word.")
    if skipped:
        notify(f"{path}:{skipped[0]}: not a source word and a target word. Such lines skipped: {len(skipped):,}.")
    return pairs


def _fields(line: str) -> list[str]:
    if "\t" not in line and len(words := line.split()) == 2 and not words[0].endswith((",", ";", "|")):
        return words
    delimiter = next((mark for mark in _SEPARATORS if mark in line), " ")
    fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
    filled = [field.strip() for field in fields if field.strip()]
    # A table's further columns, such as a score, are ignored. Further words may be half of a phrase.
    return filled if delimiter == " " else filled[:2]


def pair_rows(word_pairs: Iterable[tuple[str, str]], source: Space, target: Space) -> Longs:
    """The distinct pairs whose two words the spaces know, commonest source word first. Case is ignored."""
    sources, targets = source.rows_ignoring_case(), target.rows_ignoring_case()
    rows = [(sources.get(left.lower(), -1), targets.get(right.lower(), -1)) for left, right in word_pairs]
    pairs = np.array(rows, np.int64).reshape(-1, 2)
    return np.unique(pairs[(pairs >= 0).all(axis=1)], axis=0)


def dictionary_rows(
    word_pairs: Sequence[tuple[str, str]],
    source: Space,
    target: Space,
    notify: Callable[[str], object] = lambda _: None,
) -> Longs:
    """The `pair_rows` of a user's dictionary, read target word first if far more pairs fit that way."""
    pairs = pair_rows(word_pairs, source, target)
    turned = pair_rows([(right, left) for left, right in word_pairs], source, target)
    if len(turned) <= 2 * len(pairs):
        return pairs
    notify(f"Reading the dictionary target word first: {len(turned):,} pairs fit that way, not {len(pairs):,}.")
    return turned


def identical_pairs(source: Space, target: Space) -> Longs:
    """Shared spellings, but not those far commoner on one side: such as "do" are seldom the same word."""
    pairs = pair_rows(zip(source.words, source.words, strict=True), source, target)
    ranks = pairs + _RANK_SMOOTHING
    alike: Longs = pairs[ranks.max(axis=1) <= _WIDEST_RANK_RATIO * ranks.min(axis=1)]
    return alike
