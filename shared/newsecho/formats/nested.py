"""Fields that the user names by a path, such as `data.legacy.full_text`, brought up into flat rows."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from newsecho.formats.json_text import LISTS

# For each list of records that a row came through, by the list's identity, the item taken.
_Taken = Mapping[int, Any]


class Paths:
    """A step is a key or a place in a list, from 0. A list with no place named gives its first item.

    On the way to the text, though, such a list holds the records, and on the way to a post's links it gives them all.
    """

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._names = [name for name in columns.values() if "." in name]
        self._text = columns.get("text") or columns.get("title") or ""
        self._links = columns.get("urls")

    def starting_in(self, keys: Collection[str]) -> dict[str, list[str]]:
        """The steps of each path that starts at one of these keys."""
        paths = {}
        for name in self._names:
            steps = name.split(".")
            # The wrapper of a long list is gone by the time that its items are read.
            while len(steps) > 1 and steps[0] not in keys and steps[0] in LISTS:
                del steps[0]
            if name not in keys and steps[0] in keys:
                paths[name] = steps
        return paths

    def rows(self, paths: dict[str, list[str]], value: dict[str, Any]) -> list[dict[str, Any]]:
        """Each row also has the keys of the objects around its text, so that the other fields need no naming."""
        readers = {name: _gather if name == self._links else _follow for name in paths}
        return [
            row | {name: readers[name](value, steps, taken) for name, steps in paths.items()}
            for row, taken in _around(value, paths.get(self._text, []), {}, {})
        ]


def _around(
    value: Any, steps: list[str], row: dict[str, Any], taken: _Taken
) -> Iterator[tuple[dict[str, Any], _Taken]]:
    if isinstance(value, dict):
        # An inner object may have an id and a date of its own, as a caption does.
        row = value | row
    if len(steps) <= 1 and not (steps and isinstance(value, list)):
        yield row, taken
    elif isinstance(value, list) and not steps[0].isdecimal():
        for item in value:
            yield from _around(item, steps, row | item if isinstance(item, dict) else row, {**taken, id(value): item})
    else:
        yield from _around(_follow(value, steps[:1], taken), steps[1:], row, taken)


def _gather(value: Any, steps: list[str], taken: _Taken) -> Any:
    if isinstance(value, list) and not (steps and steps[0].isdecimal()):
        items = [taken[id(value)]] if id(value) in taken else value
        found = [_gather(item, steps, taken) for item in items]
        return [link for some in found for link in (some if isinstance(some, list) else [some]) if link]
    return _gather(_follow(value, steps[:1], taken), steps[1:], taken) if steps else value


def _follow(value: Any, steps: list[str], taken: _Taken) -> Any:
    for step in steps:
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
            continue
        if isinstance(value, list) and value:
            value = taken.get(id(value), value[0])
        value = value.get(step) if isinstance(value, dict) else None
    return value
