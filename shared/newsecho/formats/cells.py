"""Lists of links and objects, also where a table holds one in a cell, as JSON or as Python prints it."""

import contextlib
import re
from typing import Any

from newsecho.formats.json_text import decode_object
from newsecho.formats.post_details import member

_LINK_SEPARATOR = re.compile(r"""[\s|"]+|^\['?|'?\]$|'?[,;]\s*'?(?=https?://)""")
_ONE_LINK = re.compile(r"""https?://[^\s|",;'\]]*""")
# Scrapers print dates and classes too, so no parser of literals would take the whole cell.
_MEMBER = re.compile(r"""\b(\w++)["']?(?:: ?|=)(?:'([^']*+)'|"([^"]*+)"|(\d++))""")
_PRINTED = re.compile(r"\[?(?:\{|\w+\(\w+=)")
# Where a link is an object. Beside an expanded address, `url` is a shortened one.
_LINK_KEYS = ("expanded_url", "expandedUrl", "unwound_url", "url", "href", "link")
_LINK_IN_QUOTES = re.compile(r"""(?<=["'])https?://[^\s"']+""")


def object_in(cell: str) -> dict[str, Any] | None:
    """The object that a cell spells, if any. Of one that is not JSON, each key's first text or whole number."""
    if not (cell.startswith("{") and cell.endswith("}")):
        return None
    with contextlib.suppress(ValueError):
        return decode_object(cell)
    return dict(reversed(_members(cell))) or None


def links_in(value: object) -> tuple[str, ...]:
    """Raises ValueError if the value is no link, list of links or object for one."""
    if isinstance(value, str):
        if _ONE_LINK.fullmatch(value):
            return (value,)
        if _PRINTED.match(value):
            return _printed_links(value.replace("\\/", "/"))
        return tuple([link for link in _LINK_SEPARATOR.split(value) if "." in link or "://" in link])
    items: list[Any] = value if isinstance(value, list) else [value] if value else []
    links = [next(filter(None, map(one.get, _LINK_KEYS)), "") if isinstance(one, dict) else one for one in items]
    if not all(isinstance(link, str) for link in links):
        raise ValueError("urls is not a list of strings")
    return tuple(filter(None, links))


def entity_links(entities: object) -> tuple[str, ...]:
    """The links among X's `entities`. Other tools keep names of people and places under that word."""
    if isinstance(entities, str):
        if "http" not in entities:
            return ()
        try:
            return entity_links(decode_object(entities))
        except ValueError:
            return links_in(entities) if _PRINTED.match(entities) else ()
    return links_in(member(entities, "urls"))


def _members(cell: str) -> list[tuple[str, str]]:
    return [(key, "".join(values)) for key, *values in _MEMBER.findall(cell)]


def _printed_links(cell: str) -> tuple[str, ...]:
    members = _members(cell)
    for keys in (_LINK_KEYS[:3], _LINK_KEYS[3:]):
        if links := [link for key, link in members if key in keys and link]:
            return tuple(dict.fromkeys(links))
    return tuple(dict.fromkeys(_LINK_IN_QUOTES.findall(cell)))
