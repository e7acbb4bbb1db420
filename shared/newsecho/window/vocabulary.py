"""Small numbers for strings, reused once nothing refers to them."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from newsecho.core.arrays import Ints, Longs, grown


class Vocabulary:
    """Counts the references to each name. `names` gives the name of each number, or "" for a free one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}
        self._references = np.zeros(0, np.int64)
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self._numbers)

    def __contains__(self, name: str) -> bool:
        return name in self._numbers

    def find(self, names: Sequence[str]) -> Longs:
        """Each name's number, or -1."""
        return np.fromiter(map(self._numbers.get, names, repeat(-1)), np.int64, len(names))

    def acquire(self, names: Sequence[str], uses: Ints | Longs | None = None) -> tuple[Longs, list[int]]:
        """Count one reference for each name, or for each of `uses`, which are places in `names` and cover them all.

        Returns a number for each reference, and those numbers that are new.
        """
        numbers = self.find(names)
        new = []
        for place in np.flatnonzero(numbers < 0).tolist():
            if names[place] not in self._numbers:
                new.append(self._enter(names[place]))
            numbers[place] = self._numbers[names[place]]
        self._references = grown(self._references, len(self.names))
        numbers = numbers if uses is None else numbers[uses]
        np.add.at(self._references, numbers, 1)
        return numbers, new

    def acquire_one(self, name: str) -> int:
        """Count one reference for the name, and return its number. It is far quicker than `acquire` for one."""
        number = self._numbers[name] if name in self._numbers else self._enter(name)
        self._references = grown(self._references, len(self.names))
        self._references[number] += 1
        return number

    def release(self, numbers: Ints | Longs) -> list[str]:
        """Drop one reference for each number, and free those that have none left. Returns their names."""
        np.subtract.at(self._references, numbers, 1)
        freed = []
        for number in set(numbers[self._references[numbers] == 0].tolist()):
            freed.append(self.names[number])
            del self._numbers[self.names[number]]
            self.names[number] = ""
            self._free.append(number)
        return freed

    def _enter(self, name: str) -> int:
        if not self._free:
            self._free.append(len(self.names))
            self.names.append("")
        number = self._numbers[name] = self._free.pop()
        self.names[number] = name
        return number
