"""Plain records: flat JSON objects and table rows, under our field names or the usual others."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from newsecho.core.records import Article, Post
from newsecho.formats.dates import DateReader, parse_zone
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES, find_fields, remark_of
from newsecho.formats.markup import html_links, html_text, text_of

_ROUNDED_ID = re.compile(r"\d+(?:[.,]\d+)?[eE]\+\d+")
_TIME_OF_DAY = re.compile(r"\d{1,2}(?::\d\d| ?h| ?[ap]\.?m)", re.IGNORECASE)
# What a spreadsheet adds to a column of dates alone.
_MIDNIGHT = re.compile(r"[ T]0?0:00(?::00(?:\.0+)?)?$")
_LINK_SEPARATOR = re.compile(r"""[\s|"]+|^\['?|'?\]$|'?[,;]\s*'?(?=https?://)""")
_ONE_LINK = re.compile(r"""https?://[^\s|",;'\]]*""")
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "verdadeiro", "sim", "s"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falso", "não", "nao", ""), False),
}

Row = Mapping[Any, Any]


class _Layout:
    """Where objects with one set of keys hold each field."""

    def __init__(self, fields: dict[str, list[str]], time_field: str, dates: DateReader) -> None:
        self._key = {field: keys[0] if keys else None for field, keys in fields.items()}
        self._id, self._lang, self._deleted = self._key["id"], self._key["lang"], self._key["deleted"]
        self._texts = fields["text"]
        self._time = self._key[time_field]
        self._clock = self._key["clock"] if self._key["clock"] != self._time else None
        self._zone = _zone_in(self._time) or _zone_in(self._clock)
        self._until = self._key["until"]
        self._dates = dates

    def _text(self, row: Row) -> str | None:
        """The fullest text that the row has, or None if it has no such field."""
        text = None
        for key in self._texts:
            if (value := row.get(key)) is not None and (text := _string(value, "text")):
                break
        return text

    def _span(self, row: Row) -> tuple[datetime | None, datetime | None]:
        """When the record was made, and the end of that day if it has only a date."""
        value = row.get(self._time)
        # `data` is a date in Portuguese, and anything at all in English.
        if value is None or value == "" or (self._time == "data" and isinstance(value, dict | list)):
            return None, None
        if self._clock and _TIME_OF_DAY.match(str(clock := row.get(self._clock))):
            day = _MIDNIGHT.sub("", str(value))
            value = value if ":" in day else f"{day} {clock}"
        if self._until and (until := row.get(self._until)):
            start, end = self._dates.read(value, self._zone), self._last_moment(until)
            if end < start:
                raise ValueError(f"{self._until} is before {self._time}")
            return start, end
        return self._dates.span(value, self._zone)

    def _last_moment(self, value: object) -> datetime:
        start, end = self._dates.span(value, self._zone)
        return end or start


class PostLayout(_Layout):
    def __init__(self, keys: Sequence[str], named: Mapping[str, str], dates: DateReader, *, text_needed: bool) -> None:
        super().__init__(find_fields(keys, POST_NAMES, named), "created_at", dates)
        self._author = self._key["author"]
        self._urls = self._key["urls"] if self._key["urls"] != self._id else None
        self._edited = self._key["edited_at"]
        self._first_text = self._key["text"]
        self._text_needed = text_needed

    def read(self, row: Row) -> list[Post]:
        # Every post of a plain file passes here, so the usual types are tested in line.
        get = row.get
        post_id, text, author, lang = get(self._id), get(self._first_text), get(self._author), get(self._lang)
        if author is not None and (type(author) is not str or not author):
            author = _name(author)
        if self._deleted and _truth(get(self._deleted)):
            if author and post_id in (None, ""):
                closed, until = self._span(row)
                return [Post("", created_at=until or closed, author=author, deleted=True)]
            return [Post(identifier(post_id), author=author, deleted=True)]
        if type(post_id) is not str or not post_id or "+" in post_id:
            post_id = identifier(post_id)
        if type(text) is not str or not text:
            text = self._text(row)
            if text is None and self._text_needed:
                raise ValueError("the post has no text; if it has another name, give --post-column text=NAME")
        urls = _links(get(self._urls)) if self._urls else ()
        # Exports of Mastodon keep its HTML.
        if text and text[-1] == ">" and text.endswith("</p>"):
            text, urls = html_text(text), tuple(dict.fromkeys([*urls, *html_links(text)]))
        moment, until = self._span(row) if self._time else (None, None)
        lang = lang if lang and type(lang) is str else None
        edited_at = self._edit_time(get(self._edited)) if self._edited else None
        return [Post(post_id, text or "", moment, lang, author, urls, False, edited_at, None, until)]

    def _edit_time(self, value: object) -> datetime | None:
        # Reddit writes false for an original and true for an old edit, and Telegram once wrote 1970.
        if not value or str(value).lower() in _TRUTH or str(value).startswith(("1969-", "1970-")):
            return None
        return self._last_moment(value)


class ArticleLayout(_Layout):
    def __init__(self, keys: Sequence[str], named: Mapping[str, str], dates: DateReader) -> None:
        super().__init__(find_fields(keys, ARTICLE_NAMES, named), "published", dates)

    def read(self, row: Row) -> list[Article]:
        article_id = identifier(row.get(self._id))
        if _truth(row.get(self._deleted)):
            return [Article(article_id, deleted=True)]
        title, text = _string(row.get(self._key["title"]), "title"), text_of(self._text(row) or "")
        if not (title.strip() or text.strip()):
            raise ValueError(
                "the article has no title or text; if they have other names, give --news-column title=NAME"
            )
        url, source, lang = (_name(row.get(self._key[field])) for field in ("url", "source", "lang"))
        published, until = self._span(row)
        return [Article(article_id, title, text, published, url, source, lang, published_until=until)]


def identifier(value: object) -> str:
    """An id as a string. One that has passed through floating point has lost its last digits."""
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 10**15):
        return str(int(value))
    if value is None or value == "":
        raise ValueError("the record has no id")
    if type(value) is float or (isinstance(value, str) and _ROUNDED_ID.fullmatch(value)):
        raise ValueError(f"the id {value} was rounded, as spreadsheets do to long numbers; export that column as text")
    if not isinstance(value, str):
        raise ValueError("the id is neither text nor a whole number")
    return value


def _zone_in(key: str | None) -> tzinfo | None:
    """The zone of a column named as `Date (GMT-3)` is."""
    with contextlib.suppress(ValueError):
        return parse_zone(remark_of(key or ""))
    return None


def _string(value: object, field: str) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    raise ValueError(f"the {field} is not a string")


def _name(value: object) -> str | None:
    """An author or outlet, which may be a number or an object of its own."""
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, ("id_str", "username", "screen_name", "handle", "name", "id"))), None)
    return str(value) or None if type(value) in (str, int) else None


def _truth(value: object) -> bool:
    truth = _TRUTH.get("" if value is None else str(value).strip().lower())
    if truth is None:
        raise ValueError("deleted is neither true nor false")
    return truth


def _links(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        if _ONE_LINK.fullmatch(value):
            return (value,)
        return tuple([link for link in _LINK_SEPARATOR.split(value) if "." in link or "://" in link])
    items: list[Any] = value if isinstance(value, list) else [value] if value else []
    # Scrapers give an object for each link.
    links = [item.get("expanded_url") or item.get("url") or "" if isinstance(item, dict) else item for item in items]
    if not all(isinstance(link, str) for link in links):
        raise ValueError("urls is not a list of strings")
    return tuple(filter(None, links))
