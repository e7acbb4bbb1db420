"""Finding links in text, and telling when two of them name the same page."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from newsecho.core.records import Post

# The look-behind gives a bare domain one place to start, which keeps the search linear.
LINK = re.compile(
    r"(?:https?://|(?<![a-z0-9])www\.|pic\.twitter\.com/)\S*"
    r"|(?<![\w.@#-])[a-z0-9][a-z0-9.-]{0,100}\.[a-z]{2,18}/\S*",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:https?://)?(?:(?:www|m|mobile|amp)\.)?([^/?#:]*)", re.IGNORECASE)
_AMP_PATH = re.compile(r"^/amp(?=/)|/amp$|\.amp(?=\.html$|$)")
_TRACKING = re.compile(
    r"utm_.*|at_.*|ns_.*|mc_.*|.*clid|igsh.*|smid|smtyp|cmp|cmpid|ocid|ncid|ref|ref_.*|referrer|source|src"
    r"|share.*|taid|xtor|amp|outputtype|_ga|_gl",
    re.IGNORECASE,
)
_CLOSING_PUNCTUATION = ".,;:!?)]}>\"'”’…"


def find_links(text: str) -> list[str]:
    if "/" not in text:
        return []
    return [link for chunk in text.split() if "/" in chunk for link in LINK.findall(chunk)]


def links_of(post: Post) -> list[str]:
    return [*post.urls, *find_links(post.text)]


def host_of(link: str) -> str:
    """The link's host, without the prefixes of mobile and AMP editions."""
    found = _HOST.match(link.strip())
    return found[1].lower() if found else ""


def split_link(link: str) -> tuple[str, frozenset[str]]:
    """A link as its page (host and path) and its query parameters, less the known tracking ones."""
    link = link.strip().rstrip(_CLOSING_PUNCTUATION).replace("&amp;", "&")
    try:
        parts = urlsplit(link if "://" in link[:8] else f"//{link}")
    except ValueError:
        return link, frozenset()
    path = _AMP_PATH.sub("", unquote(parts.path).rstrip("/"))
    parameters = (urlencode([pair]) for pair in parse_qsl(parts.query) if not _TRACKING.fullmatch(pair[0]))
    return host_of(link) + path, frozenset(parameters)
