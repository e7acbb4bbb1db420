"""Plain records: flat JSON objects and table rows, under our field names or the usual others."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import repeat
from operator import itemgetter
from typing import Any, NoReturn

from newsecho.core.records import Article, Post
from newsecho.formats.article_extras import extras_of
from newsecho.formats.cells import entity_links, links_in, object_in
from newsecho.formats.dates import AmbiguousDateError, DateReader
from newsecho.formats.entries import LostFieldError, PartlyReadError, identifier, whole_or_partly
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES, SUMMARY_NAMES, find_fields, is_guess, simplified
from newsecho.formats.markup import html_links, html_text, text_of, with_summary
from newsecho.formats.post_columns import PostColumns, author_details, is_own_address
from newsecho.formats.remedies import RemediableError
from newsecho.formats.row_times import (
    behind_utc,
    is_clock,
    is_on_day,
    joined_date,
    with_clock,
    zone_in_cell,
    zone_in_name,
)

# Unix time, a day count, or two numbers that are not one time of day.
_LIKE_A_DATE = re.compile(r"\d{5}|\d[^\d:]+\d")
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "verdadeiro", "sim", "s"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falso", "não", "nao", ""), False),
}
# What Reddit and the news APIs leave in place of a text or a name that they do not give.
_PLACEHOLDERS = frozenset({"[deleted]", "[removed]", "[Removed]", "ONLY AVAILABLE IN PAID PLANS"})
# Where a text, or an author or outlet, is an object of its own.
_TEXT_KEYS = ("text", "rendered", "main")
_NAME_KEYS = ("id_str", "username", "screen_name", "handle", "uniqueId", "acct", "name", "title", "id")
_LONGEST_ZONE = 60

Row = Mapping[Any, Any]
_Span = tuple[datetime, datetime | None]
_Tell = Callable[[str], object]


class Layout:
    """Where objects with one set of keys hold each field. A field's first key that is filled is taken."""

    def __init__(
        self, fields: dict[str, list[str]], time_field: str, named: Mapping[str, str], dates: DateReader, tell: _Tell
    ) -> None:
        """`tell` takes notes about the file."""
        self._keys, self._tell = fields, tell
        self._key = {field: keys[0] if keys else None for field, keys in fields.items()}
        self._id, self._lang, self._deleted = self._key["id"], self._key["lang"], self._key["deleted"]
        self._time, self._until = self._key[time_field], self._key["until"]
        self._clock, self._zone, self._year = self._key["clock"], self._key["zone"], self._key["date_parts"]
        # These two may hold anything at all, so they never stand in for a better key that is empty.
        times = [key for key in fields[time_field] if key == self._time or key not in (self._clock, "data")]
        self._times = [(key, zone_in_name(key) or zone_in_name(self._clock)) for key in times]
        self._has_rivals = len(times) > 1
        self._dates = dates
        usual = (POST_NAMES | ARTICLE_NAMES)[time_field]
        # A record is refused for a bad date only under this key. Any other may not be meant as its date.
        self._sure_time = (
            self._time if self._time and (time_field in named or not is_guess(self._time, usual)) else None
        )

    def read(self, row: Row) -> list[Any]:
        """The row's record, if it has one. Raises ValueError with the cause."""
        raise NotImplementedError

    def read_columns(self, rows: Sequence[Row]) -> list[Any] | None:
        """What `read` gives for rows that have the same keys, if there is a quicker way to it."""
        return None

    def _read_without(self, row: Row, keys: Sequence[str], cause: ValueError) -> NoReturn:
        """Raises PartlyReadError with the record that the row's other keys give."""
        try:
            records, errors = self.read({**row, **dict.fromkeys(keys)}), []
        except PartlyReadError as rest:
            records, errors = rest.records, rest.errors
        raise PartlyReadError(records, [LostFieldError(cause), *errors])

    def _doubtful_span(self, row: Row, key: str, value: object, zone: tzinfo | None) -> _Span | None:
        """None for what is plainly no date, such as "yes" or 3. A bad date costs the record only that field."""
        try:
            return self._dates.span(value, zone)
        except AmbiguousDateError:
            raise
        except ValueError as error:
            if isinstance(value, str) and _LIKE_A_DATE.search(value):
                self._read_without(row, [key], error)
        return None

    def _texts(self, row: Row, field: str) -> list[str]:
        """The field's texts, fullest first. A missing one is left out, and an empty one is not."""
        texts: list[str] = []
        for key in self._keys[field]:
            value = row.get(key)
            if isinstance(value, dict):
                value = next((value[name] for name in _TEXT_KEYS if name in value), value)
            if isinstance(value, str):
                texts.append("" if value in _PLACEHOLDERS else value)
            elif value is not None and not any(texts) and not (field == "title" and self._key["text"] in row):
                raise ValueError(f"the {field} is not a string")
        return texts

    def _name(self, row: Row, field: str) -> str | None:
        """An author, outlet, link or language, which may be a number or an object of its own."""
        for key in self._keys[field]:
            value = row.get(key)
            if isinstance(value, str) and value[-1:] == "}":
                value = object_in(value) or value
            if isinstance(value, dict):
                value = next(filter(None, map(value.get, _NAME_KEYS)), None)
            if type(value) in (str, int, float) and value != "" and value not in _PLACEHOLDERS:
                return identifier(value, "author's id") if field == "author" else str(value)
        return None

    def _span(self, row: Row) -> tuple[datetime | None, datetime | None]:
        """When the record was made, and the end of that day if it has only a date."""
        for key, zone in self._times:
            value = joined_date(row, self._keys["date_parts"]) if key == self._year else row.get(key)
            # `data` is a date in Portuguese, and anything at all in English.
            if value is None or value == "" or (key == "data" and isinstance(value, dict | list)):
                continue
            if self._has_rivals and (key != self._sure_time or key == self._clock) and is_clock(value):
                continue
            if self._clock and key != self._clock:
                value = with_clock(value, row.get(self._clock))
            if self._zone and not zone:
                zone = self._zone_of(row, value)
            if self._until and (until := row.get(self._until)):
                start, end = self._dates.read(value, zone), self._last_moment(until)
                if end < start:
                    raise ValueError(f"{self._until} is before {key}")
                return start, end
            is_sure = key == self._sure_time
            if span := self._dates.span(value, zone) if is_sure else self._doubtful_span(row, key, value, zone):
                return self._within_day(row, key, span) if span[1] and self._has_rivals else span
        return None, None

    def _within_day(self, row: Row, day_key: str | None, day: _Span) -> _Span:
        """The time that another key gives on that day, or else the day. One on another day is of something else."""
        for key, zone in self._times:
            if key == day_key or not (value := row.get(key)):
                continue
            if is_clock(value):
                value = with_clock(row.get(day_key), value)
            try:
                moment, until = self._dates.span(value, zone or (self._zone_of(row, value) if self._zone else None))
            except ValueError:
                continue
            # Past the day's end it may be when the row was collected, unless it is written with that very date.
            is_in_time = (day[1] and moment <= day[1] + behind_utc(value)) or str(value).startswith(
                str(row.get(day_key))
            )
            if not until and is_in_time and is_on_day(moment, day[0]):
                return moment, None
        return day

    def _zone_of(self, row: Row, time: object) -> tzinfo | None:
        if (cell := row.get(self._zone)) in (None, ""):
            return None
        if not (zone := zone_in_cell(str(cell)[:_LONGEST_ZONE])) and self._dates.needs_zone(time):
            self._tell(
                f"{self._zone!r} has zones that cannot be read, so their times are taken as if they had none; "
                "write them as -03:00 or America/Sao_Paulo"
            )
        return zone

    def _last_moment(self, value: object) -> datetime:
        start, end = self._dates.span(value, self._times[0][1] if self._times else None)
        return end or start


class PostLayout(Layout):
    """Where a post's fields are, among one set of keys or columns."""

    def __init__(
        self, keys: Sequence[str], named: Mapping[str, str], dates: DateReader, tell: _Tell, *, text_needed: bool
    ) -> None:
        fields = find_fields(keys, POST_NAMES, named)
        super().__init__(fields | {"title": []} if "text" in named else fields, "created_at", named, dates, tell)
        self._author, self._edited, self._first_text = self._key["author"], self._key["edited_at"], self._key["text"]
        # A table of comments may also have rows for the posts that they are under.
        self._parent_id = fields["id"][1] if fields["id"][1:] and simplified(fields["id"][0]) == "commentid" else None
        self._of_parent: PostLayout | None = None
        if self._parent_id:
            others = [key for key in keys if key != self._id]
            self._of_parent = PostLayout(others, named, dates, tell, text_needed=text_needed)
        # Beside a column of the links that a post shares, `url` is the post's own address.
        self._urls = [
            key
            for place, key in enumerate(fields["urls"])
            if key not in (self._id, self._parent_id) and not (place and simplified(key) == "url")
        ]
        self._entities = None if "urls" in named else self._key["entities"]
        self._has_links = bool(self._urls or self._entities)
        self._may_share_itself = not set(self._urls).isdisjoint(fields["link"])
        self._columns = PostColumns(fields, self._urls, self._parent_id)
        self._details = self._columns.read if self._columns.are_present else None
        self._title_leads = bool(self._key["title"] and fields["forum"])
        self._time_is_alone = bool(self._sure_time and not (self._clock or self._until or self._zone))
        self._is_simple = not (self._parent_id or self._deleted or self._edited or self._title_leads)
        self._text_needed = text_needed
        self._in_place_of_text = [
            key for field in ("context", "card_title", "quote_of", "repost_of") for key in fields[field]
        ]

    def read(self, row: Row) -> list[Post]:
        """The post in one object or row."""
        # Every post of a plain file passes here, so the usual types are tested in line.
        get = row.get
        post_id, text, author, lang = get(self._id), get(self._first_text), get(self._author), get(self._lang)
        profile = author
        if self._of_parent and post_id in (None, ""):
            return self._of_parent.read(row)
        if self._author and (type(author) is not str or not author or "+" in author or "[" in author or "{" in author):
            profile = object_in(author) if type(author) is str else author
            try:
                author = self._name(row, "author")
            except ValueError as error:
                if post_id in (None, ""):
                    raise
                self._read_without(row, self._keys["author"], error)
        if self._deleted and _truth(get(self._deleted)):
            return [self._deletion(row, post_id, author)]
        if type(post_id) is not str or not post_id or "+" in post_id:
            post_id = identifier(post_id)
        if type(text) is not str or not text or text[0] == "[" or self._title_leads:
            text = self._text(row)
        urls = self._links(row, post_id) if self._has_links else ()
        # Exports of Mastodon keep its HTML.
        if text and text[-1] == ">" and text.endswith("</p>"):
            text, urls = html_text(text), tuple(dict.fromkeys([*urls, *html_links(text)]))
        moment: datetime | None
        if self._time_is_alone and type(time := get(self._time)) is str and time:
            span = self._dates.span(time, self._times[0][1])
            moment, until = self._within_day(row, self._time, span) if span[1] and self._has_rivals else span
        else:
            moment, until = self._span(row) if self._time else (None, None)
        if self._lang and (not lang or type(lang) is not str or "|" in lang):
            lang = _first_language(lang)
        edited_at = self._edit_time(row, self._edited) if self._edited else None
        if not self._details and type(profile) is not dict:
            return [Post(post_id, text, moment, lang, author, urls, False, edited_at, None, until)]
        details, flaws = self._details_of(row, post_id, profile)
        return whole_or_partly(
            [Post(post_id, text, moment, lang, author, urls, False, edited_at, None, until, **details)], flaws
        )

    def read_columns(self, rows: Sequence[Row]) -> list[Post] | None:
        """What `read` gives for rows that have the same keys, in half the time. None unless every value is plain."""
        if not self._is_simple:
            return None
        ids, texts, authors, langs = (
            list(map(itemgetter(key), rows)) if key else None
            for key in (self._id, self._first_text, self._author, self._lang)
        )
        if not (ids and texts and all(map(_is_plain, (ids, authors, langs))) and _are_plain_texts(texts)):
            return None
        spans: Iterable[tuple[datetime | None, datetime | None]] = map(self._span, rows) if self._time else ()
        if self._time_is_alone and _is_filled(times := list(map(itemgetter(self._time), rows))):
            spans = map(self._dates.span, times, repeat(self._times[0][1]))
            if self._has_rivals and any(map(itemgetter(1), spans := list(spans))):
                spans = [
                    self._within_day(row, self._time, (start, end)) if start and end else (start, end)
                    for row, (start, end) in zip(rows, spans, strict=True)
                ]
        nothing = repeat(None)
        moments, untils = zip(*spans, strict=True) if self._time else (nothing, nothing)
        urls = map(self._links, rows, ids) if self._has_links else repeat(())
        basics = (
            ids,
            texts,
            moments,
            langs or nothing,
            authors or nothing,
            urls,
            repeat(False),
            nothing,
            nothing,
            untils,
        )
        return list(map(Post, *basics, *self._columns.read_columns(rows, ids)))

    def _details_of(self, row: Row, post_id: str, author: object) -> tuple[dict[str, Any], list[ValueError]]:
        flaws: list[ValueError] = []
        details = self._details(row, post_id, flaws) if self._details else {}
        return author_details(author) | details if type(author) is dict else details, flaws

    def _deletion(self, row: Row, post_id: object, author: str | None) -> Post:
        if author and post_id in (None, ""):
            closed, until = self._span(row)
            return Post("", created_at=until or closed, author=author, deleted=True)
        return Post(identifier(post_id), author=author, deleted=True)

    def _text(self, row: Row) -> str:
        texts, titles = self._texts(row, "text"), self._texts(row, "title")
        if self._text_needed and not (texts or titles or any(map(row.get, self._in_place_of_text))):
            raise _not_found("the post has no text; if it has another name", "post", "text")
        text, title = next(filter(None, texts), ""), next(filter(None, titles), "")
        return f"{title}\n{text}".strip() if self._title_leads and title not in text else text or title

    def _links(self, row: Row, post_id: str) -> tuple[str, ...]:
        links = links_in(row.get(self._urls[0])) if self._urls else ()
        for key in self._urls[1:]:
            # Under a lesser name, such as `links`, there may be something else.
            with contextlib.suppress(ValueError):
                links += tuple([link for link in links_in(row.get(key)) if link not in links])
        if self._entities:
            with contextlib.suppress(ValueError):
                links += tuple([link for link in entity_links(row.get(self._entities)) if link not in links])
        if self._may_share_itself and post_id in "".join(links):
            return tuple([link for link in links if not is_own_address(link, post_id)])
        return links

    def _edit_time(self, row: Row, key: str) -> datetime | None:
        # Reddit writes false for an original and true for an old edit, and Telegram once wrote 1970.
        if not (value := row.get(key)) or str(value).lower() in _TRUTH or str(value).startswith(("1969-", "1970-")):
            return None
        span = self._doubtful_span(row, key, value, self._times[0][1] if self._times else None)
        return span and (span[1] or span[0])


class ArticleLayout(Layout):
    """Where an article's fields are, among one set of keys or columns."""

    def __init__(self, keys: Sequence[str], named: Mapping[str, str], dates: DateReader, tell: _Tell) -> None:
        fields = find_fields(keys, ARTICLE_NAMES, named)
        summaries = [key for key in fields["text"] if simplified(key) in SUMMARY_NAMES.split()]
        bodies = [key for key in fields["text"] if key not in summaries]
        if bodies:
            fields |= {"text": bodies, "summary": summaries}
        super().__init__(fields, "published", named, dates, tell)
        self._taken = {key for some in fields.values() for key in some}
        self._has_summary = bool(bodies and summaries)

    def read(self, row: Row) -> list[Article]:
        """The article in one object or row."""
        article_id = identifier(row.get(self._id))
        if _truth(row.get(self._deleted)):
            return [Article(article_id, deleted=True)]
        title = text_of(next(filter(None, self._texts(row, "title")), ""))
        body = next(filter(None, map(text_of, self._texts(row, "text"))), "")
        text = with_summary(body, self._summary(row) if self._has_summary else "")
        if not (title.strip() or text.strip()):
            if row.get(self._key["title"]) in _PLACEHOLDERS:
                return []
            raise _not_found("the article has no title or text; if they have other names", "news", "title")
        url, source, lang = (self._name(row, field) for field in ("url", "source", "lang"))
        published, until = self._span(row)
        canonical = self._key["canonical_url"] and self._name(row, "canonical_url")
        canonical = canonical if canonical and canonical != url else None
        extra = None if self._taken.issuperset(row) else extras_of(row, self._taken, self._tell)
        return [Article(article_id, title, text, published, url, source, lang, False, until, extra, canonical)]

    def _summary(self, row: Row) -> str:
        """One of an odd shape does not cost the article."""
        try:
            return next(filter(None, map(text_of, self._texts(row, "summary"))), "")
        except ValueError:
            return ""


def _not_found(cause: str, noun: str, field: str) -> RemediableError:
    return RemediableError(lambda remedies: f"{cause}, give {remedies.name_column(noun, field, nested=True)}")


def _is_filled(column: list[Any]) -> bool:
    return set(map(type, column)) == {str} and all(column)


def _is_plain(column: list[Any] | None) -> bool:
    """Of ids, authors or languages: none can be a rounded number, a placeholder, a list or an object."""
    return column is None or (_is_filled(column) and not any(map("".join(column).__contains__, "+[{|")))


def _are_plain_texts(texts: list[Any]) -> bool:
    """None can be a placeholder or HTML. Their ends show it sooner than their hashes would."""
    return _is_filled(texts) and not any(map(str.endswith, texts, repeat(("</p>", *_PLACEHOLDERS))))


def _first_language(value: object) -> str | None:
    first = value[0] if value and isinstance(value, list) else value
    return first.partition("|")[0] or None if isinstance(first, str) else None


def _truth(value: object) -> bool:
    truth = _TRUTH.get("" if value is None else str(value).strip().lower())
    if truth is None:
        raise ValueError("deleted is neither true nor false")
    return truth
