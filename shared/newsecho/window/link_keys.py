"""What the window's own links show about each outlet's parameters: which name an article, and which many share."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from newsecho.text.link_parts import Part, Role, has_digit, is_naming_key, required_of
from newsecho.text.links import Address, outlet_name

_Key = TypeVar("_Key", bound=Hashable)

# A key that names articles has a value for each, but for a few that are held twice.
_LEAST_DISTINCT = 0.9
_HEADLINE_KEYS = ("title", "slug")


@dataclass(slots=True)
class _Usage:
    """How many articles have each value of one key, and have it with each title and at each address."""

    values: dict[str, int] = field(default_factory=dict)
    titled: dict[tuple[str, str], int] = field(default_factory=dict)
    placed: dict[tuple[str, str], int] = field(default_factory=dict)

    def is_shared(self) -> bool:
        """Whether its values recur, and not just in copies of an article or under a live page's headlines."""
        return len(self.values) < _LEAST_DISTINCT * min(len(self.titled), len(self.placed))


@dataclass(slots=True)
class LinkKeys:
    """Counts alone are kept, so the answers depend only on the articles held."""

    _usage: dict[tuple[str, str], _Usage] = field(default_factory=dict)

    def count(self, address: Address, title: str, change: int) -> None:
        """Count an article's parts in, or out."""
        parts = sorted(part for part, role in address.parts.items() if role)
        place = f"{address.path}{parts}"
        for key, value in parts:
            at = outlet_name(address.site), key
            usage = self._usage.setdefault(at, _Usage())
            count(usage.values, [value], change)
            count(usage.titled, [(value, title or place)], change)
            count(usage.placed, [(value, place)], change)
            if not usage.values:
                del self._usage[at]

    def is_enough(self, link: Address, own: Address) -> bool:
        """Whether a link names a held article, given that what it leaves out is shared with other articles."""
        usage = {part: self._usage[outlet_name(own.site), part[0]] for part, role in own.parts.items() if role}
        distinct = {part: own.parts[part] for part in usage if not usage[part].is_shared()}
        given = {part: role for part, role in distinct.items() if part in link.parts}
        lacking = (own.required() | required_of(distinct, own.kind)) - link.parts.keys()
        if not given:
            # The path is the name, unless an article's number was left out: two sections may each have an `id=1`.
            is_numbered = any(has_digit(value) and (key == "#" or is_naming_key(key)) for key, value in lacking)
            return not (own.kind.is_viewer or is_numbered) and lacking.isdisjoint(distinct)

        def stands_for(name: Part, other: Part) -> bool:
            more = len(usage[name].values) - len(usage[other].values)
            if other not in distinct:
                return more > 0 or (more == 0 and given[name] >= Role.CODE)
            # A headline beside an article's number only repeats it.
            is_number = sum(map(str.isdigit, name[1])) >= (1 if given[name] == Role.NAME else 3)
            return other[0] in _HEADLINE_KEYS and is_number and len(usage[name].values) > 1

        return all(any(stands_for(name, other) for name in given) for other in lacking)


def count(counts: dict[_Key, int], keys: Iterable[_Key], change: int) -> None:
    """Change the counts of these keys, and drop those that reach zero."""
    for key in keys:
        counts[key] = counts.get(key, 0) + change
        if not counts[key]:
            del counts[key]
