"""An article's own fields, such as a fact check's verdict: whatever a row holds that no other field has taken."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from newsecho.formats.entries import UNDECODED
from newsecho.formats.field_names import simplified

MAX_FIELDS, MAX_NAME, MAX_VALUE = 20, 64, 500
LEFT_OUT = (
    f"matches do not carry the field {{!r}} of some articles: they carry {MAX_FIELDS} fields at most, with names of "
    f"up to {MAX_NAME} characters and valid text of up to {MAX_VALUE}"
)

# What crawlers and news APIs say of their own work, or say a second time.
_PLUMBING = frozenset(
    "index kind type apiurl ishosted sectionid pillarid pillarname webpublicationdate fields blocks "  # noqa: SIM905
    "filename localpath titlepage titlerss urlmobile mobileurl sourcecountry mediaid mediaurl mediatype sourceid "
    "sourceurl sourceicon sourcepriority duplicate isduplicate apsyndicated storytags wordcount documenttype "
    "printpage printsection multimedia typeofmaterial datatype eventuri sim wgt relevance totalresults nextpage "
    "html rawhtml articlehtml bodyhtml".split()
)
_PLUMBING_PATTERN = re.compile(
    r"unnamed\d*|(?:url(?:to)?|top|social|banner|meta|main|lead)?(?:image|img|thumbnail|favicon|video)s?(?:url|link)?"
    r"|(?:date|last)?(?:download|crawl|scrap|fetch|collect|index|process|retriev|updat|modif)(?:e|ed|y|ied)?"
    r"(?:at|on|date|time)?"
)


def extras_of(row: Mapping[str, Any], taken: Collection[str], tell: Callable[[str], object]) -> dict[str, str] | None:
    """The row's `extra` object and its unused keys, as text. `tell` gets a note for each that is past a limit."""
    extras: dict[str, str] = {}
    for name, value in _candidates(row, taken):
        if not (text := _as_text(value)) or name in extras:
            continue
        if len(extras) == MAX_FIELDS or len(name) > MAX_NAME or len(text) > MAX_VALUE or UNDECODED.search(text):
            tell(LEFT_OUT.format(name[:MAX_NAME]))
        else:
            extras[name] = text
    return extras or None


@lru_cache(4096)
def _is_plumbing(name: str) -> bool:
    simple = simplified(name)
    return not simple or name[0] in "_@$" or simple in _PLUMBING or bool(_PLUMBING_PATTERN.fullmatch(simple))


def _candidates(row: Mapping[str, Any], taken: Collection[str]) -> Iterator[tuple[str, Any]]:
    if type(given := row.get("extra")) is dict:
        yield from given.items()
    # A dump of Reddit's has a hundred keys, and none is the user's.
    if "subreddit_id" in row:
        return
    for key, value in row.items():
        if key in taken or _is_plumbing(key[: MAX_NAME + 1]):
            continue
        if type(value) is not dict:
            yield key, value
        elif key != "extra":
            inner = [(f"{key}.{name}", one) for name, one in value.items() if not _is_plumbing(name[: MAX_NAME + 1])]
            yield from [(name, one) for name, one in inner if name not in taken]


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return ", ".join([text for item in value if not isinstance(item, list) and (text := _as_text(item))])
    return str(value).lower() if isinstance(value, int | float) else ""
