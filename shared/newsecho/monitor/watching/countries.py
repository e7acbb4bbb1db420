"""Countries whose English name is one word. Other languages translate them as they do ordinary words."""

import functools
import re
from importlib.resources import files

from newsecho.monitor.inflection import frequencies_in

_ENDINGS = ("n", "an", "ian", "ese", "ish", "i")
# With less of the name left, "Iran" would give "Irish".
_SHORTEST_STEM = 4
_IRREGULAR = {
    "afghanistan": "afghan",
    "cameroon": "cameroonian",
    "chile": "chilean",
    "denmark": "danish",
    "finland": "finnish",
    "france": "french",
    "greece": "greek",
    "ireland": "irish",
    "netherlands": "dutch",
    "niger": "nigerien",
    "norway": "norwegian",
    "peru": "peruvian",
    "philippines": "philippine",
    "poland": "polish",
    "portugal": "portuguese",
    "spain": "spanish",
    "switzerland": "swiss",
    "thailand": "thai",
}


@functools.cache
def countries() -> frozenset[str]:
    """Their names, in lower case."""
    table = (files("tzdata") / "zoneinfo/iso3166.tab").read_text(encoding="utf-8")
    return frozenset(re.findall(r"^\w\w\t(\w+)(?: \(.*\))?$", table.lower(), re.MULTILINE))


def adjectives_of(name: str) -> list[str]:
    """A country's adjective, such as "ukrainian", if it has one in common use. Any other name has none."""
    if name not in countries():
        return []
    if name in _IRREGULAR:
        return [_IRREGULAR[name]]
    listed, stems = (
        frequencies_in("en"),
        (name[:end] for end in range(max(len(name) - 2, _SHORTEST_STEM), len(name) + 1)),
    )
    words = [word for stem in stems for ending in _ENDINGS if (word := stem + ending) in listed and word != name]
    return sorted(words, key=listed.__getitem__)[-1:]
