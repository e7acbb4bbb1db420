"""An article's own fields, such as a fact check's verdict: whatever a row holds that no other field has taken."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from newsecho.formats.entries import UNDECODED
from newsecho.formats.field_names import simplified

MAX_FIELDS, MAX_NAME, MAX_VALUE = 20, 64, 500
LEFT_OUT = (
    f"matches do not carry the field {{!r}} of some articles: they carry {MAX_FIELDS} fields at most, with names of "
    f"up to {MAX_NAME} characters and valid text of up to {MAX_VALUE}"
)
WITHHELD = "matches do not carry the field {!r} where it looks private; if they should, put 'extra.' before its name"

# Matches reach subscribers, the page and mailed reports, and a newsroom's export has columns that must not.
_PRIVATE_NAME = re.compile(
    r"\b(?:e ?mail|mail|(?:tele|cell ?)?phone|tel|contact|pass ?word|passwd|secret|token|credential|cookie"
    r"|(?:api|access|auth) ?key|internal|private|confidential|off (?:the )?record|embargo(?:ed)?|informant|tipster"
    r"|notes|(?:editor|editorial|desk|legal|staff|reporter)s? (?:s )?(?:note|comment)"
    r"|telefone|celular|contato|senha|intern[oa]|privad[oa]|confidencial|sigilo|observacao|observacoes|obs)s?\b"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")
# A mail address, which also finds a link with a password, or a link with a key.
_PRIVATE_VALUE = re.compile(
    r"(?<![\w.+@/-])[\w.+-]+@[\w-]+\.[a-z]|[?&][\w-]*(?:token|key|secret|password|signature)=", re.IGNORECASE
)
_CHOSEN = "extra."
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
    """The row's `extra` object and its unused keys, as text.

    `tell` gets a note for each that is past a limit, or that looks private and was not asked for as `extra`.
    """
    extras: dict[str, str] = {}
    chosen = dict(_chosen(row))
    for name, value in chain(chosen.items(), _unused(row, taken)):
        if not (text := _as_text(value)) or name in extras:
            continue
        if len(extras) == MAX_FIELDS or len(name) > MAX_NAME or len(text) > MAX_VALUE or UNDECODED.search(text):
            tell(LEFT_OUT.format(name[:MAX_NAME]))
        elif not _as_text(chosen.get(name)) and (_is_private(name) or _PRIVATE_VALUE.search(text)):
            tell(WITHHELD.format(name))
        else:
            extras[name] = text
    return extras or None


@lru_cache(4096)
def _is_private(name: str) -> bool:
    return bool(_PRIVATE_NAME.search(" ".join(map(simplified, _WORD_BREAK.split(name)))))


@lru_cache(4096)
def _is_plumbing(name: str) -> bool:
    simple = simplified(name)
    return not simple or name[0] in "_@$" or simple in _PLUMBING or bool(_PLUMBING_PATTERN.fullmatch(simple))


def _chosen(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if type(given := row.get("extra")) is dict:
        yield from given.items()
    yield from [(key.removeprefix(_CHOSEN), value) for key, value in row.items() if key.startswith(_CHOSEN)]


def _unused(row: Mapping[str, Any], taken: Collection[str]) -> Iterator[tuple[str, Any]]:
    # A dump of Reddit's has a hundred keys, and none is the user's.
    if "subreddit_id" in row:
        return
    for key, value in row.items():
        if key in taken or key.startswith(_CHOSEN) or _is_plumbing(key[: MAX_NAME + 1]):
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
