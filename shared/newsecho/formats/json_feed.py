"""A JSON Feed, whose items are read as rows and then named as those of RSS are."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from newsecho.core.records import Article
from newsecho.formats.entries import PartlyReadError, whole_or_partly
from newsecho.formats.exports import Row, json_feed_row
from newsecho.formats.feed_items import Channel, kept_apart, usable_guids
from newsecho.formats.lists import read_all
from newsecho.formats.nested import Paths


def is_json_feed(value: Any) -> bool:
    """Whether a JSON value is a whole feed."""
    return type(value) is dict and type(value.get("items")) is list and "jsonfeed.org" in _string(value, "version")


def read_json_feed(
    feed: Row, read_row: Callable[[Row], list[Article]], columns: Mapping[str, str], url: str = ""
) -> list[Article]:
    """`columns` are those that the user named, and `url` is that of its download.

    A named id is kept as it is. Raises PartlyReadError if some items are bad.
    """
    base = url or _string(feed, "home_page_url") or _string(feed, "feed_url")
    channel = Channel(_string(feed, "title"), base, _string(feed, "language"))
    items = [item for item in feed["items"] if type(item) is dict]
    guids = iter(usable_guids([(_string(item, "id"), _string(item, "url")) for item in items]))
    paths = Paths(columns)
    articles: list[Article] = []
    their_guids: list[str] = []

    def read(item: Row) -> list[Article]:
        guid, flaws = next(guids), []
        named = _named_values(item, columns, paths) if columns else {}
        try:
            found = read_row(json_feed_row(item) | {"id": "unnamed"} | named)
        except PartlyReadError as error:
            found, flaws = error.records, error.errors
        has_named_id = columns.get("id") in named
        for one in found:
            article = channel.article(one, guid)
            articles.append(msgspec.structs.replace(article, id=one.id) if has_named_id else article)
            their_guids.append(one.id if has_named_id else guid)
        return whole_or_partly([], flaws)

    errors = []
    try:
        read_all(feed["items"], read)
    except PartlyReadError as error:
        errors = error.errors
    return whole_or_partly(kept_apart(articles, their_guids), errors)


def _named_values(item: Row, columns: Mapping[str, str], paths: Paths) -> Row:
    row = next(iter(paths.rows(paths.starting_in(item), item)), item)
    return {name: row[name] for name in columns.values() if name in row}


def _string(value: Row, key: str) -> str:
    """The format has readers take a number for an id."""
    return str(value[key]) if type(value.get(key)) in (str, int, float) else ""
