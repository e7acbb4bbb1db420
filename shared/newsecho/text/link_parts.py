"""The parameters and fragment of a link, and how likely each is, by its look, to say which article is meant."""

import re
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote

from newsecho.text.link_paths import WORD, PathKind

# These never say which article is meant. What any other parameter does is for `Role` and the window to tell.
_TRACKER = re.compile(
    r"utm_.*|.{0,4}clid|igsh.*|_ga|_gl|_x_tr_.*|amp|amp_.*|outputtype|echobox|(?:php|j)sess(?:ion)?id"
)
_NAMING_KEY = re.compile(
    r"p|slug|title|id|codigo"
    r"|(?:id[_-]?)?(?:article|artigo|content|item|materia|news|noticia|post|story)(?:[_-]?(?:id|no))?"
)
_NUMBERING_KEY = re.compile(r"id.*|.{0,12}id|no|num(?:ber|ero)?|cod")
_CHANNEL_KEY = re.compile(
    r"(?:at|ns|mc|wt|ref)[_.].*|share.*|.*(?:source|medium|campaign|rss|feed).*|ref|referr?er|src|from|via|origin"
    r"|partner|cmp|cmpid|[nio]?cid|smid|smtyp|taid|xtor"
)
_FEED_WORD = re.compile(r"(?<![a-z])rss|rss(?![a-z])|rssfeed|(?<![a-z])atom(?![a-z])")
_CHANNEL_WORDS = frozenset(
    "app bluesky email facebook fb feed feeds home homepage mail newsletter share social tw twitter whatsapp".split()  # noqa: SIM905
)
_PLACE_ON_PAGE = re.compile(
    r"(?!.*/)(?:(?:top|main|content|more)(?![a-z]|.*\d)|comment(?!ar)|respond|disqus|rss|_=_|\.)"
)
_SERIAL = re.compile(r"(\D*)\d\d+")
# Some sites name their articles with these, though most say where the reader came from.
_DOUBTFUL_KEYS = ("ref", "cid")


class Role(IntEnum):
    """How likely a part of a link is to say which article is meant, going by its look alone."""

    TRACKING = 0
    UNKNOWN = 1
    # Its value is a number, a code or a slug.
    CODE = 2
    # It is `id=`, `story=` or the like, or the route of a one-page site.
    NAME = 3


# A parameter's key and value. The key is "" for a bare query such as `?1423`, and "#" for the fragment.
Part = tuple[str, str]


def parts_of(query: str, fragment: str, path: str, kind: PathKind) -> dict[Part, Role]:
    """The parts that may say something, each with its role after that path."""
    # A fragment may have parameters of its own, or be nothing else.
    anchor, _, more = fragment.partition(":~:")[0].partition("?")
    if "=" in anchor and anchor[0].isalpha():
        anchor, more = "", anchor
    parts = {}
    for pair in (f"{query}&{more}" if more else query).replace("&amp;", "&").split("&"):
        key, _, value = (unquote(pair.replace("+", " ")) if "%" in pair or "+" in pair else pair).partition("=")
        if key and not _is_tracker(key):
            part = (key.lower(), value) if value else ("", key)
            parts[part] = _role(*part, path, kind)
    if anchor and (route := unquote(anchor).lstrip("!").strip("/")):
        role = Role.TRACKING if _PLACE_ON_PAGE.match(route) else Role.UNKNOWN
        parts["#", route] = Role.NAME if anchor[0] in "/!" else role
    return parts if kind.is_specific or not parts else parts | _last_resorts(parts, kind)


def required_of(parts: dict[Part, Role], kind: PathKind) -> frozenset[Part]:
    """The parts of the highest role, if that is enough to name an article after such a path."""
    least = max([Role.UNKNOWN if kind.is_viewer else Role.NAME, *parts.values()])
    names = [part for part, role in parts.items() if role == Role.NAME]
    # One word, as in `p=news&nid=501`, may only choose the kind of page.
    if names and not kind.is_specific and all(value.isalpha() for _, value in names):
        least = Role.CODE
    return frozenset(part for part, role in parts.items() if role >= least)


def has_digit(value: str) -> bool:
    """Whether the value may be a number or a code."""
    return any(map(str.isdigit, value))


def is_naming_key(key: str) -> bool:
    """Whether the key is `id`, `story` or the like."""
    return bool(_NAMING_KEY.fullmatch(key))


def are_two_names(one: str, other: str, path: str) -> bool:
    """Whether two values of a key look like two articles even after a slug, where most codes are a campaign's."""
    if one.isdigit() and other.isdigit():
        return True
    if (first := _SERIAL.fullmatch(one)) and (second := _SERIAL.fullmatch(other)):
        return first[1] == second[1]
    # A short slug with no date may be a section's, as `latest-local-news`.
    is_section = not has_digit(path) and len(WORD.findall(path)) < 4
    return is_section and _is_slug(one) and _is_slug(other) and set(WORD.findall(one)).isdisjoint(WORD.findall(other))


def _last_resorts(parts: dict[Part, Role], kind: PathKind) -> dict[Part, Role]:
    """Parts with a tracker's key that may name the article after all, since nothing else does."""
    best = max(parts.values())
    is_bare = kind.is_viewer and best == Role.TRACKING
    return {
        (key, value): Role.UNKNOWN
        for (key, value), role in parts.items()
        if role == Role.TRACKING and best < Role.CODE and key != "#" and not _is_channel(value)
        if _is_slug(value) or (is_bare and key in _DOUBTFUL_KEYS)
    }


@lru_cache(4096)
def _is_tracker(key: str) -> bool:
    return bool(_TRACKER.fullmatch(key.lower()))


def _is_slug(value: str) -> bool:
    return len(WORD.findall(value)) > 2


def _is_channel(value: str) -> bool:
    words = WORD.findall(value := value.lower())
    return bool(_FEED_WORD.search(value)) or (len(words) < 3 and not _CHANNEL_WORDS.isdisjoint(words))


def _role(key: str, value: str, path: str, kind: PathKind) -> Role:
    if is_naming_key(key) and value.lower() != "rss":
        return Role.NAME
    if _is_channel(value):
        return Role.TRACKING
    if _CHANNEL_KEY.fullmatch(key):
        # A number may be an article's, but `rss=1` is a flag.
        digits = 0 if kind.is_specific else sum(map(str.isdigit, value))
        if key in _DOUBTFUL_KEYS and digits:
            return Role.CODE if digits > 1 else Role.UNKNOWN
        return Role.UNKNOWN if digits > 1 else Role.TRACKING
    if value.isdigit() and not (kind.is_specific or kind.is_viewer) and _numbers_items(key, path):
        return Role.NAME
    return Role.CODE if has_digit(value) or _is_slug(value) else Role.UNKNOWN


def _numbers_items(key: str, path: str) -> bool:
    """Whether the key numbers what a section lists, as in `bulletins?nid=7` or `bulletins?bulletin=7`."""
    return bool(_NUMBERING_KEY.fullmatch(key)) or (len(key) > 3 and key in path.lower())
