"""A JSON Feed, whose items are read as rows and then named as those of RSS are."""

from collections.abc import Callable
from typing import Any

from newsecho.core.records import Article
from newsecho.formats.entries import PartlyReadError, whole_or_partly
from newsecho.formats.exports import Row, json_feed_row
from newsecho.formats.feed_items import Channel, kept_apart, usable_guids
from newsecho.formats.lists import read_all


def is_json_feed(value: Any) -> bool:
    """Whether a JSON value is a whole feed."""
    return type(value) is dict and type(value.get("items")) is list and "jsonfeed.org" in _string(value, "version")


def read_json_feed(feed: Row, read_row: Callable[[Row], list[Article]], url: str = "") -> list[Article]:
    """`url` is that of its download. Raises PartlyReadError if some items are bad."""
    base = url or _string(feed, "home_page_url") or _string(feed, "feed_url")
    channel = Channel(_string(feed, "title"), base, _string(feed, "language"))
    items = [item for item in feed["items"] if type(item) is dict]
    guids = iter(usable_guids([(_string(item, "id"), _string(item, "url")) for item in items]))
    articles: list[Article] = []
    their_guids: list[str] = []

    def read(item: Row) -> list[Article]:
        guid, flaws = next(guids), []
        try:
            found = read_row(json_feed_row(item) | {"id": "unnamed"})
        except PartlyReadError as error:
            found, flaws = error.records, error.errors
        articles.extend([channel.article(one, guid) for one in found])
        their_guids.extend([guid] * len(found))
        return whole_or_partly([], flaws)

    errors = []
    try:
        read_all(feed["items"], read)
    except PartlyReadError as error:
        errors = error.errors
    return whole_or_partly(kept_apart(articles, their_guids), errors)


def _string(value: Row, key: str) -> str:
    """The format has readers take a number for an id."""
    return str(value[key]) if type(value.get(key)) in (str, int, float) else ""
