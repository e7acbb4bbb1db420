"""Finding links in text, and telling when two of them name the same page."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from newsecho.core.records import Post
from newsecho.text.link_parts import Part, Role, parts_of, required_of
from newsecho.text.link_paths import PathKind, has_code, kind_of, without_edition, without_slug
from newsecho.text.wrappers import LONGEST_LINK, may_wrap, unwrap

# The look-behind gives a bare domain one place to start, which keeps the search linear.
LINK = re.compile(
    r"(?:https?://|(?<![a-z0-9])www\.|pic\.twitter\.com/)\S*"
    r"|(?<![\w.@#-])[a-z0-9][a-z0-9.-]{0,100}\.[a-z]{2,18}/\S*",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:https?://)?(?:(?:www|m|mobile|amp)\.)?([^/?#:]*)", re.IGNORECASE)
_CLOSING_PUNCTUATION = ".,;:!?)]}>\"'”’…*_`»~\u200b\u200e\u200f\u202c\u2069\ufeff"
# HTML's marks, other scripts' punctuation, long dashes, invisible marks and emoji. Persian slugs have U+200C in them.
_NOT_IN_LINK = (
    '"<>，。、！？（）「」【】।،؟—―\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff\ufffc'
    "‼⁉\u2190-\u2bff\U0001f000-\U0001faff"
)
# Where a link ends with no space: at one of those, in Markdown, and at the next link.
_LINK_END = re.compile(rf"\]\(|~~|\|\||[{_NOT_IN_LINK}]|[,;|](?=https?://)|\|(?=[^=|]*>)")
_ODD_CHARACTER = re.compile(rf"[]{_NOT_IN_LINK},;|)~\\]")
_IN_BRACKETS = re.compile(r"(?:[^][()]++|\([^()]*+\)?|\[[^][]*+\]?)*+")

_PIECES = re.compile(r"(?:https?://|//)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.IGNORECASE | re.DOTALL)
_EDITION = re.compile(r"(?:(?:www\d?|m|mobile|amp|edition)\.(?=.*\.))*")
_COUNTRY_OR_COM = re.compile(r"(?:\.(?:com?|org|net))?\.[a-z]{2}$|\.(?:com|org|net)$")
# Outlets that serve every page under both names, so that even a short path is the same page.
_SAME_SITE = {"bbc.co.uk": "bbc.com", "guardian.co.uk": "theguardian.com", "dw.de": "dw.com", "us.cnn.com": "cnn.com"}


class Address(NamedTuple):
    """A link with everything taken off that never tells two articles apart."""

    site: str
    path: str
    parts: dict[Part, Role]
    kind: PathKind

    def page(self) -> str:
        """Its site and path. A slug or a code is one page on all an outlet's domains, as daily.com and daily.co.uk."""
        return (outlet_name(self.site) if self.kind.is_unique else self.site) + self.path

    def required(self) -> frozenset[Part]:
        """The parts without which a link cannot mean this address, going by their look alone."""
        return required_of(self.parts, self.kind)

    def is_abroad(self, site: str) -> bool:
        """Whether a namesake site is another country's. It may have the same slug for an article of its own."""
        countries = {one[-2:] for one in (site, self.site) if one[-3:-2] == "."}
        return len(countries) > 1 and not has_code(self.path)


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
    site, path, _, _ = split_address(link)
    return outlet_name(site) + (without_slug(path) or path)


def outlet_of_link(link: str) -> str:
    """The `outlet_name` of the address that a link means. Most links need no parsing for that."""
    pieces = link.split("/", 3)
    if len(pieces) == 4 and pieces[0] in ("https:", "http:") and len(link) < LONGEST_LINK and not may_wrap(link):
        return _outlet_of_host(pieces[2])
    return outlet_name(split_address(link)[0])


def address_of(link: str) -> Address:
    """The address that a link means, with a role for each of its parts."""
    site, path, query, fragment = split_address(link)
    kind = kind_of(path)
    return Address(site, path, parts_of(query, fragment, path, kind), kind)


def same_page(one: str, other: str) -> bool:
    """Whether two URLs differ only in parts that do not look as if they name an article."""
    if one == other:
        return True
    first, second = address_of(one), address_of(other)
    return first.page() == second.page() and first.required() == second.required() and not first.is_abroad(second.site)


@lru_cache(4096)
def outlet_name(site: str) -> str:
    """The site less its `.com`, `.org`, `.net` or country."""
    return _COUNTRY_OR_COM.sub("", site)


def split_address(link: str) -> tuple[str, str, str, str]:
    """The site, path, query and fragment of the address that a link means."""
    found = _PIECES.match(unwrap(link.strip()[:LONGEST_LINK].rstrip(_CLOSING_PUNCTUATION)))
    host, path, query, fragment = found.groups("") if found else ("", "", "", "")
    path = (unquote(path) if "%" in path else path).rstrip("/" + _CLOSING_PUNCTUATION)
    site, own_folder = _site(host)
    path = without_edition(path)
    # An AMP edition may put the outlet's name first, as `amp.cnn.com/cnn/`.
    return site, path[len(own_folder) - 1 :] if path.startswith(own_folder) else path, query, fragment


@lru_cache(4096)
def _outlet_of_host(host: str) -> str:
    return outlet_name(split_address(f"//{host}/")[0])


@lru_cache(4096)
def _site(host: str) -> tuple[str, str]:
    """The host's site, and the folder that is named after it."""
    host = host.rpartition("@")[2].partition(":")[0].lower().rstrip(".")
    site = _EDITION.sub("", host, count=1)
    site = _SAME_SITE.get(site, site)
    return site, f"/{outlet_name(site)}/"
