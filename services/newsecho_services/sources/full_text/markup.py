"""Reading a page's HTML. Only the extractor's own process imports this."""

import contextlib
import re
import warnings
from urllib.parse import urljoin, urlsplit

from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from newsecho.text.wrappers import LONGEST_LINK
from newsecho_services.sources.full_text.page import Page

# Its downloader, which is not used, warns that it has no SOCKS support.
with warnings.catch_warnings(action="ignore"):
    import trafilatura

_MOST_CHARACTERS = 50_000
_LONGEST_HEADLINE = 300
_HEADLINES = ("//meta[@property='og:title']/@content", "//title", "//h1")
_ADDRESSES = ("//link[translate(@rel, 'CANOIL', 'canoil')='canonical']/@href", "//meta[@property='og:url']/@content")
# How publishers declare a paywall to search engines (schema.org) and to Facebook.
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?(?:https?://schema\.org/)?false', re.IGNORECASE)
_LOCKED = "//meta[@property='article:content_tier' and @content='locked']"


class PageReader:
    """Turns HTML into a `Page`."""

    def read(self, body: bytes, content_type: str, url: str) -> Page:
        """What the page at `url` holds."""
        tree = trafilatura.load_html(html_to_unicode(content_type, body)[1])
        if tree is None:
            return Page()
        headlines = [_first(tree, path)[:_LONGEST_HEADLINE] for path in _HEADLINES]
        addresses = [_absolute(_first(tree, path), url) for path in _ADDRESSES]
        described = tree.xpath("//script[@type='application/ld+json']/text()")
        is_locked = any(map(_NOT_FREE.search, described)) or bool(tree.xpath(_LOCKED))
        text = trafilatura.extract(tree, include_comments=False, include_tables=False) or ""
        return Page(_distinct(headlines), text[:_MOST_CHARACTERS], _distinct([*addresses, url]), is_locked)


def _first(tree: HtmlElement, path: str) -> str:
    return " ".join(tree.xpath(f"string({path})").split())


def _absolute(link: str, base: str) -> str:
    with contextlib.suppress(ValueError):
        whole = urljoin(base, link)
        if link and urlsplit(whole).scheme in ("http", "https") and len(whole) <= LONGEST_LINK:
            return whole
    return ""


def _distinct(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
