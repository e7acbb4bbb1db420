"""The feeds to poll: URLs, files of them, OPML exports and the starter lists."""

import codecs
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

from newsecho.errors import InputError
from newsecho_services.sources.config import check_url

STARTER_LISTS = ("brazil", "english")


def feed_urls(lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(url for name in lists for url in _urls_of(name)))


def _urls_of(name: str) -> list[str]:
    if "://" in name:
        return [_checked(name, "--feeds")]
    if Path(name).is_file():
        content = Path(name).read_bytes()
    elif name in STARTER_LISTS:
        content = files(__package__).joinpath("starter_feeds", f"{name}.txt").read_bytes()
    else:
        raise InputError(f"{name}: not a feed's URL, a file, or a starter list ({', '.join(STARTER_LISTS)})")
    document = content.removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        urls = _opml_urls(document, name) if document.startswith(b"<") else _listed_urls(content, name)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: {error}") from None
    if not urls:
        raise InputError(f"{name}: lists no feeds; it should be OPML, or have one feed's URL on each line")
    return urls


def _listed_urls(content: bytes, name: str) -> list[str]:
    lines = enumerate(map(str.split, content.decode("utf-8-sig").splitlines()), 1)
    return [_checked(words[0], f"{name}:{number}") for number, words in lines if words and words[0][0] != "#"]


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
