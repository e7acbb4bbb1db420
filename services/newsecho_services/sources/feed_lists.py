"""The feeds to poll: URLs, files of them, OPML exports and the starter lists."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from newsecho.core.errors import InputError
from newsecho.formats.text_files import numbered_lines
from newsecho_services.sources.config import check_url

STARTER_LISTS = ("brazil", "english")


def feed_urls(lists: Iterable[str]) -> list[str]:
    """The distinct URLs of those lists, in order."""
    return list(dict.fromkeys(url for name in lists for url in _urls_of(name)))


def _urls_of(name: str) -> list[str]:
    if "://" in name:
        return [_checked(name, "--feeds")]
    path = Path(name)
    if not path.is_file():
        if name not in STARTER_LISTS:
            raise InputError(f"{name}: not a feed's URL, a file, or a starter list ({', '.join(STARTER_LISTS)})")
        path = Path(__file__).with_name("starter_feeds") / f"{name}.txt"
    document = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        urls = _opml_urls(document, name) if document.startswith(b"<") else _listed_urls(path)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: {error}") from None
    if not urls:
        raise InputError(f"{name}: lists no feeds; it should be OPML, or have one feed's URL on each line")
    return urls


def _listed_urls(path: Path) -> list[str]:
    lines = ((number, line.split()) for number, line in numbered_lines(path))
    return [_checked(words[0], f"{path}:{number}") for number, words in lines if words and words[0][0] != "#"]


def _opml_urls(document: bytes, name: str) -> list[str]:
    return [
        _checked(value.strip(), f"{name}: the outline {outline.get('text', '')!r}")
        for outline in ElementTree.fromstring(document).iter("outline")
        for attribute, value in outline.items()
        if attribute.lower() == "xmlurl" and value.strip()
    ]


def _checked(url: str, place: str) -> str:
    try:
        check_url(url, "https", "http")
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    return url
