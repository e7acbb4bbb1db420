"""What a link's path says, by its look, about the page that it names."""

import re
from functools import lru_cache
from typing import NamedTuple

WORD = re.compile(r"[^\W_]+")

_EDITION = re.compile(
    r"/amp/\d$|(?:/google|/platform)?/amp(?:html|\.html)?(?=/|$)|[._-]amp(?=\.s?html?$|$)|(?<=/)amp_(?=[a-z]+/)"
    r"|/index\.html?$|;jsessionid=.*|/(?=/)"
)
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|jsp|cfm|cgi|pl|do)$")
_VIEWER_WORDS = frozenset(
    "app article articles articulo artigo content default detail details display index item ler materia news node "  # noqa: SIM905
    "noticia noticias page post print read reader show story ver view viewer watch".split()
)
_CAMEL_VIEWER = re.compile(r"[a-z](?:View|Detail|Read|Show)")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_NUMBER = re.compile(r"\d{4}")
_DATE = r"(?:19|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d20\d\d(?!\d)"
# Too long for two sites to share by chance.
_CODE = re.compile(rf"(?<!\d)(?!(?:{_DATE})(?!\d))\d{{8}}|\d[a-z]++\d[a-z\d]{{4}}|[a-z]\d++[a-z][a-z\d]{{5}}")

# An article's own code is neither a date nor a round sum.
_SERIAL = rf"(?!{_DATE})\d{{7,}}+(?<!000)"
_HASH = r"(?=[a-f\d]*\d[a-f]++\d)[a-f\d]{8,}+"
_LAST_CODE = re.compile(rf"[a-z]{{0,12}}[-_]?(?:{_SERIAL}|{_HASH})(?:\.[a-z]{{3,5}})?")
_CODE_BEFORE_SLUG = re.compile(
    rf"(?:/(?:articles?|story|stories|news|noticias?)[-_/]|/20\d\d/\d\d/\d\d/)(?:{_SERIAL}|{_HASH})/[^/]+$"
)
_MAY_HAVE_CODE = re.compile(r"\d(?:\d{6}|[a-f]++\d)")
_SLUG = re.compile(r"(?<![^\W_])[^\W\d_]++[-_][^\W\d_]++[-_][^\W_]")
# Some sites end a slug with the time of day and three digits, or a Unix time. Scheduled articles often share these.
_TIME = re.compile(r"[0-2]\d[0-5]\d[0-5]\d{4}(?!\d)|1\d{8}0(?!\d)")
_MIDDLE_OF_UUID = re.compile(r"-[a-f\d]{4}-[a-f\d]{4}$")


class PathKind(NamedTuple):
    """How much a path tells."""

    # It has a slug or a long number, so it very likely names one article.
    is_specific: bool
    # It is the front page or a script such as `read.php`, so it names none.
    is_viewer: bool
    # It has a slug or a code, so an unrelated site would not have it too.
    is_unique: bool


def without_edition(path: str) -> str:
    """The path less what marks an AMP edition, an index file or a session."""
    return _EDITION.sub("", path) if "amp" in path or "index." in path or ";" in path or "//" in path else path


@lru_cache(4096)
def kind_of(path: str) -> PathKind:
    """What the path looks like."""
    written, path = path.rpartition("/")[2], path.lower()
    last = written.lower()
    words = WORD.findall(last.rpartition(".")[0] or last)
    is_viewer = not (words and _VIEWER_WORDS.isdisjoint(words)) or bool(
        _SCRIPT.search(last) or (written != last and _CAMEL_VIEWER.search(written))
    )
    # Two words alone may be a section, such as `press-releases`. A year or a number counts as one more.
    fewest = 4 if is_viewer else 3
    is_unique = len(words) >= fewest or (len(words) + 1 == fewest and bool(_NUMBER.search(path))) or has_code(path)
    is_specific = is_unique or bool(_NUMBER.search(_YEAR.sub("", path)))
    return PathKind(is_specific, is_viewer and not is_specific, is_unique)


def has_code(path: str) -> bool:
    """Whether the path has a code that two sites would not share by chance."""
    return bool(_CODE.search(path.lower()))


def without_slug(path: str) -> str | None:
    """The path with `*` for its slug, if it also has the article's code. Such a slug changes with the headline."""
    if not _MAY_HAVE_CODE.search(path):
        return None
    *segments, last = path.split("/")
    if _LAST_CODE.fullmatch(last):
        # As in `/a-slug/a-71234567`, or with a label between the two.
        at = next((at for at in (-1, -2)[: len(segments)] if _SLUG.search(segments[at])), None)
        if at is None:
            return None
        segments[at] = "*"
        return "/".join([*segments, last])
    slug, _, code = last.replace("_", "-").rpartition("-")
    if _SLUG.search(slug) and _LAST_CODE.fullmatch(code) and _is_own(slug, code):
        return "/".join([*segments, f"*-{code}"])
    # Before a slug, a code may be a blog's or an author's, unless the path says otherwise.
    return "/".join([*segments, "*"]) if _SLUG.search(last) and _CODE_BEFORE_SLUG.search(path) else None


def _is_own(slug: str, code: str) -> bool:
    """False for a time, and for the end of a longer code such as a UUID."""
    return not (_TIME.match(code) or _MIDDLE_OF_UUID.search(slug))
