"""Finding links in text, and telling when two of them name the same page."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from newsecho.core.records import Post
from newsecho.text.wrappers import LONGEST_LINK, may_wrap, unwrap

# The look-behind gives a bare domain one place to start, which keeps the search linear.
LINK = re.compile(
    r"(?:https?://|(?<![a-z0-9])www\.|pic\.twitter\.com/)\S*"
    r"|(?<![\w.@#-])[a-z0-9][a-z0-9.-]{0,100}\.[a-z]{2,18}/\S*",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:https?://)?(?:(?:www|m|mobile|amp)\.)?([^/?#:]*)", re.IGNORECASE)
_CLOSING_PUNCTUATION = ".,;:!?)]}>\"'”’…*_`»"
# Where a link ends with no space: in Markdown, in HTML, at Chinese or Japanese punctuation, and at the next link.
_LINK_END = re.compile(r"""\]\(|["<>，。、！？（）「」【】]|[,;|](?=https?://)|\|(?=[^=|]*>)""")
_ODD_CHARACTER = re.compile(r"""[]"<>，。、！？（）「」【】,;|)\\]""")
_IN_BRACKETS = re.compile(r"(?:[^()]++|\([^()]*+\)?)*+")

_PIECES = re.compile(r"(?:https?://|//)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_EDITION = re.compile(r"(?:(?:www\d?|m|mobile|amp|edition)\.(?=.*\.))*")
_COUNTRY_OR_COM = re.compile(r"(?:\.(?:com?|org|net))?\.[a-z]{2}$|\.(?:com|org|net)$")
# Outlets that serve every page under both names, so that even a short path is the same page.
_SAME_SITE = {"bbc.co.uk": "bbc.com", "guardian.co.uk": "theguardian.com", "dw.de": "dw.com"}
_PATH_EDITION = re.compile(
    r"(?:/google|/platform)?/amp(?:html|\.html)?(?=/|$)|[._-]amp(?=\.s?html?$|$)|/index\.html?$|;jsessionid=.*|/(?=/)"
)
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|jsp|cfm|cgi|pl|do)$")
_VIEWER_WORDS = frozenset(
    "app article articles articulo artigo content default detail details display index item ler materia news node "  # noqa: SIM905
    "noticia noticias page post print read reader show story ver view viewer watch".split()
)
_WORD = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_NUMBER = re.compile(r"\d{4}")
# Too long for two sites to share by chance.
_CODE = re.compile(r"\d{8}|\d[a-z]++\d[a-z\d]{4}|[a-z]\d++[a-z][a-z\d]{5}")

# These never say which article is meant. What any other parameter does is for `Role` and the window to tell.
_TRACKER = re.compile(r"utm_.*|.*clid|igsh.*|_ga|_gl|_x_tr_.*|amp|amp_.*|outputtype|echobox|(?:php|j)sess(?:ion)?id")
_NAMING_KEY = re.compile(
    r"p|slug|title|id|(?:id[_-]?)?(?:article|artigo|content|item|materia|news|noticia|post|story)(?:[_-]?(?:id|no))?"
)
_CHANNEL_KEY = re.compile(
    r"(?:at|ns|mc|wt|ref)[_.].*|share.*|.*(?:source|medium|campaign|rss|feed).*|ref|referr?er|src|from|via|origin"
    r"|partner|cmp|cmpid|[nio]?cid|smid|smtyp|taid|xtor"
)
_FEED_WORD = re.compile(r"(?<![a-z])rss|rss(?![a-z])|rssfeed|(?<![a-z])atom(?![a-z])")
_CHANNEL_WORDS = frozenset(
    "app bluesky email facebook fb feed feeds home homepage mail newsletter share social tw twitter whatsapp".split()  # noqa: SIM905
)
_PLACE_ON_PAGE = re.compile(r"(?:top|main|content|more)(?![a-z]|.?\d)|comment|respond|disqus|rss|_=_|\.")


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


class Address(NamedTuple):
    """A link with everything taken off that never tells two articles apart."""

    site: str
    path: str
    parts: dict[Part, Role]
    # The path has a slug or a long number, so it very likely names one article.
    is_specific: bool
    # The path is the front page or a script such as `read.php`, so it names none.
    is_viewer: bool

    def page(self) -> str:
        """Its `link_key`. A slug or a code is one page on all an outlet's domains, as daily.com and daily.co.uk."""
        return _page(self.site, self.path)

    def required(self) -> frozenset[Part]:
        """The parts without which a link cannot mean this address: those of the highest role, if that is enough."""
        role = max([Role.UNKNOWN if self.is_viewer else Role.NAME, *self.parts.values()])
        return frozenset(part for part, own in self.parts.items() if own == role)


def find_links(text: str) -> list[str]:
    """The links written in a text, also those in Markdown or HTML."""
    if "/" not in text:
        return []
    return [
        link
        for chunk in text.split()
        if "/" in chunk
        for link in (_marked_up_links(chunk) if _ODD_CHARACTER.search(chunk) else LINK.findall(chunk))
    ]


def _marked_up_links(chunk: str) -> list[str]:
    links = (link for piece in _LINK_END.split(chunk) for link in LINK.findall(piece))
    # A bracket that the link did not open ends it. Markdown escapes underscores.
    return [found[0].replace("\\_", "_") for link in links if (found := _IN_BRACKETS.match(link))]


def links_of(post: Post) -> list[str]:
    """The links that came with a post, then those in its text."""
    return [*post.urls, *find_links(post.text)]


def host_of(link: str) -> str:
    """The link's host, without the prefixes of mobile and AMP editions."""
    found = _HOST.match(link.strip())
    return found[1].lower() if found else ""


def link_key(link: str) -> str:
    """A coarse key, equal for any two links that can mean one article, whatever the window holds."""
    site, path, _, _ = _split_address(link)
    return _page(site, path)


def outlet_of_link(link: str) -> str:
    """The `outlet_name` of the address that a link means. Most links need no parsing for that."""
    pieces = link.split("/", 3)
    if len(pieces) == 4 and pieces[0] in ("https:", "http:") and len(link) < LONGEST_LINK and not may_wrap(link):
        return _outlet_of_host(pieces[2])
    return outlet_name(_split_address(link)[0])


def address_of(link: str) -> Address:
    """The address that a link means, with a role for each of its parts."""
    site, path, query, fragment = _split_address(link)
    is_specific, is_viewer, _ = _path_kind(path)
    # A fragment may have parameters of its own, or be nothing else.
    anchor, _, more = fragment.partition(":~:")[0].partition("?")
    if "=" in anchor and anchor[0].isalpha():
        anchor, more = "", anchor
    parts = {}
    for pair in f"{query}&{more}".replace("&amp;", "&").split("&") if query or more else ():
        key, _, value = (unquote(pair.replace("+", " ")) if "%" in pair or "+" in pair else pair).partition("=")
        if key and not _is_tracker(key):
            part = (key.lower(), value) if value else ("", key)
            parts[part] = _role(*part, is_specific)
    if route := unquote(anchor).lstrip("!").strip("/"):
        role = Role.TRACKING if _PLACE_ON_PAGE.match(route) else Role.UNKNOWN
        parts["#", route] = Role.NAME if anchor[0] in "/!" else role
    return Address(site, path, parts, is_specific, is_viewer)


def same_page(one: str, other: str) -> bool:
    """Whether two URLs differ only in parts that do not look as if they name an article."""
    return one == other or len({(address.page(), address.required()) for address in map(address_of, (one, other))}) == 1


@lru_cache(4096)
def outlet_name(site: str) -> str:
    """The site less its `.com`, `.org`, `.net` or country."""
    return _COUNTRY_OR_COM.sub("", site)


def _split_address(link: str) -> tuple[str, str, str, str]:
    """The site, path, query and fragment of the address that a link means."""
    found = _PIECES.match(unwrap(link.strip()[:LONGEST_LINK].rstrip(_CLOSING_PUNCTUATION)))
    host, path, query, fragment = found.groups("") if found else ("", "", "", "")
    path = (unquote(path) if "%" in path else path).rstrip("/" + _CLOSING_PUNCTUATION)
    if "amp" in path or "index." in path or ";" in path or "//" in path:
        path = _PATH_EDITION.sub("", path)
    return _site(host), path, query, fragment


def _page(site: str, path: str) -> str:
    return (outlet_name(site) if _path_kind(path)[2] else site) + path


@lru_cache(4096)
def _outlet_of_host(host: str) -> str:
    return outlet_name(_split_address(f"//{host}/")[0])


@lru_cache(4096)
def _site(host: str) -> str:
    host = host.rpartition("@")[2].partition(":")[0].lower().rstrip(".")
    site = _EDITION.sub("", host, count=1)
    return _SAME_SITE.get(site, site)


@lru_cache(4096)
def _is_tracker(key: str) -> bool:
    return bool(_TRACKER.fullmatch(key.lower()))


@lru_cache(4096)
def _path_kind(path: str) -> tuple[bool, bool, bool]:
    """Whether the path is specific, whether it is a viewer, and whether no unrelated site would have it too."""
    path = path.lower()
    last = path.rpartition("/")[2]
    words = _WORD.findall(last.rpartition(".")[0] or last)
    is_viewer = not words or bool(_SCRIPT.search(last)) or not _VIEWER_WORDS.isdisjoint(words)
    # Two words alone may be a section, such as `press-releases`. A year or a number counts as one more.
    is_slug = len(words) + bool(_NUMBER.search(path)) > (3 if is_viewer else 2)
    is_unique = is_slug or bool(_CODE.search(path))
    is_specific = is_unique or bool(_NUMBER.search(_YEAR.sub("", path)))
    return is_specific, is_viewer and not is_specific, is_unique


def _role(key: str, value: str, is_specific: bool) -> Role:
    value = value.lower()
    words = _WORD.findall(value)
    if _NAMING_KEY.fullmatch(key) and value != "rss":
        return Role.NAME
    if _FEED_WORD.search(value) or (len(words) < 3 and not _CHANNEL_WORDS.isdisjoint(words)):
        return Role.TRACKING
    if _CHANNEL_KEY.fullmatch(key):
        # Some sites number their articles with these, most often with `ref=` or `cid=`. But `rss=1` is a flag.
        digits = 0 if is_specific else sum(map(str.isdigit, value))
        if key in ("ref", "cid") and digits:
            return Role.CODE if digits > 1 else Role.UNKNOWN
        return Role.UNKNOWN if digits > 1 else Role.TRACKING
    return Role.CODE if len(words) > 2 or any(map(str.isdigit, value)) else Role.UNKNOWN
