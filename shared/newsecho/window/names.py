"""Which words of a text are names, places, people and numbers: by their case, their rarity and their vectors."""

from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Bytes, Floats, Longs, hot_kernel
from newsecho.text import cases

# The columns of a word's kinds. Each runs from 0 to 1, and a place or a person is a name too.
NAME, PLACE, PERSON, NUMBER = range(4)
KINDS = 4

_LOWER, _CAPITAL, _NUMBER, _TRANSLATION = cases.LOWER, cases.CAPITAL, cases.NUMBER, cases.TRANSLATION
# A capital shows a name only if a word this near has none, which is not so in title case.
_NEIGHBOURS = 2
_ROOT_LETTERS = 4
_LETTER_PLACES = 1 << 15 * np.arange(_ROOT_LETTERS)


def roots_of(terms: Sequence[str]) -> Longs:
    """A key for each term's first letters, by which "Italy" and "Italian" are one name."""
    letters = np.array(terms, f"U{_ROOT_LETTERS}").view(np.uint32).reshape(-1, _ROOT_LETTERS)
    return np.asarray(letters @ _LETTER_PLACES)


@hot_kernel
def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, rising evenly to 1 at `end`."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


@hot_kernel
def fill_kinds(kinds: Floats, text: Bytes, position: int, general_idf: float, vector: Floats, probe: Floats) -> None:
    """Set the `KINDS` of the word at that position. `text` has the cases; `vector` is empty or 0 for none."""
    place, person = _along(probe[0], vector), _along(probe[1], vector)
    name = 0.0
    if text[position] == _CAPITAL:
        # Any word can open a text or a headline, so there only a rare one or one that is like other names counts.
        name = max(ramp(max(place, person), 0.2, 0.45), ramp(general_idf, 5.0, 7.0))
        if position and _is_prose(text, position):
            name = max(name, ramp(general_idf, 1.0, 3.0))
    elif _is_lower(text[position]) and general_idf > 2:
        name = ramp(max(place, person), 0.5, 0.7)
    kinds[NAME], kinds[NUMBER] = name, text[position] == _NUMBER
    kinds[PLACE], kinds[PERSON] = name * ramp(place, 0.2, 0.45), name * ramp(person, 0.2, 0.45)


@hot_kernel
def _along(direction: Floats, vector: Floats) -> float:
    total = np.float32(direction[-1])
    for axis in range(len(vector)):
        total += direction[axis] * vector[axis]
    return float(total)


@hot_kernel
def _is_prose(text: Bytes, position: int) -> bool:
    found = False
    for case in text[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS + 1]:
        found |= _is_lower(case)
    return found


@hot_kernel
def _is_lower(case: int) -> bool:
    return bool((case == _LOWER) | (case == _TRANSLATION))
