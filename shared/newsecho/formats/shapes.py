"""Telling from its keys what a JSON object is, and reading it."""

from collections.abc import Callable
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, Generic

from newsecho.core.records import Post
from newsecho.formats import bluesky, exports, x_notices, x_posts, x_site
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import Entries, Entry, Record
from newsecho.formats.field_names import ARTICLE_NAMES, POST_NAMES, find_fields, telling_keys
from newsecho.formats.json_text import (
    LISTS,
    LISTS_WITH_ID,
    RECORD_KEYS,
    TOO_DEEP,
    USUAL_LISTS,
    decode_objects,
    decode_value,
)
from newsecho.formats.lists import read_all
from newsecho.formats.mastodon import MastodonReader
from newsecho.formats.nested import Paths
from newsecho.formats.plain import ArticleLayout, Layout, PostLayout
from newsecho.formats.survey import Survey
from newsecho.formats.x_archive import Archive
from newsecho.formats.x_edits import EditChains
from newsecho.formats.x_objects import Includes

_Reader = Callable[[Any], list[Any]]

_X_KEYS = frozenset(
    "extended_tweet retweeted_status note_tweet note_post referenced_tweets referenced_posts "  # noqa: SIM905
    "edit_history_tweet_ids edit_history_post_ids".split()
)
_X_COMPANIONS = frozenset({"entities", "truncated", "conversation_id", "public_metrics"})
_X_BARE = frozenset({"id", "text", "created_at", "lang", "author_id", "entities"})
# What X sends for a page with no results, and when it closes a stream.
_X_EMPTY = frozenset({"meta", "errors", "__twarc"})
_ZEESCHUIMER_KEYS = frozenset({"item_id", "source_platform", "data"})


class Parser(Generic[Record]):
    """Reads the entries of one file, or the messages of one topic."""

    def __init__(
        self,
        kind: type[Record],
        dates: DateReader,
        columns: dict[str, str],
        *,
        archive: Archive | None = None,
        text_needed: bool = True,
        x_edits: EditChains | None = None,
        mastodon: MastodonReader | None = None,
        survey: Survey | None = None,
    ) -> None:
        self._of_posts = kind is Post
        self._dates = dates
        self._columns = columns
        self._archive = archive
        self._text_needed = text_needed
        self._survey = survey
        self._tell: Callable[[str], object] = survey.add_rare_note if survey else lambda _: None
        self._paths = Paths(columns)
        self._only_plain = True
        # A quicker reader for entries of the last one's shape. It gives None, or fails, for any other.
        self._expected: Callable[[str | bytes], list[Any] | None] | None = None
        self._mastodon = mastodon or MastodonReader()
        self._x_edits = x_edits or EditChains()
        self._read_tweet = partial(x_posts.read_tweet, edits=self._x_edits)
        self._read_x_page = None if columns else partial(x_posts.read_page, edits=self._x_edits)
        # A file has few sets of keys, so nearly every object costs one look-up.
        self._reader_for = lru_cache(256)(self._choose_reader)
        self._layout_for = lru_cache(256)(self._new_layout)

    def parse(self, entry: Entry) -> list[Record]:
        """Raises ValueError with the cause."""
        if isinstance(entry, (str, bytes)):
            if self._expected and (records := self._read_expected(self._expected, entry)) is not None:
                return records
            value = decode_value(entry)
            try:
                if type(value) is dict:
                    return self._reader_for(tuple(value))(value)
                if value and type(value) is list:
                    return read_all(value, self._read_object)
            except RecursionError:
                raise ValueError(TOO_DEEP) from None
            raise ValueError("the JSON value is not an object, or a list of them")
        if isinstance(entry, ValueError):
            raise entry
        return self._layout_for(tuple(entry), True).read(entry)

    def _read_expected(self, read: Callable[[Any], list[Any] | None], entry: str | bytes) -> list[Any] | None:
        try:
            records = read(entry)
        except (ValueError, RecursionError):
            records = None
        if records is None:
            self._expected = None
        return records

    def parse_plain(self, entries: Entries) -> list[Any] | None:
        """The records of many entries at once, which is quicker. None unless all are plain posts with no flaw."""
        if not (self._of_posts and self._only_plain and entries) or (self._survey and type(entries[0][1]) is not dict):
            return None
        rows: list[Any] = list(map(itemgetter(1), entries))
        try:
            is_table = type(rows[0]) is dict
            rows = rows if is_table else decode_objects(rows)
            shapes = set(map(tuple, rows))
            layouts = {keys: self._layout_for(keys, True) if is_table else self._layout(keys) for keys in shapes}
            if not is_table and any(self._reader_for(keys) != layout.read for keys, layout in layouts.items()):
                return None
            if len(layouts) == 1 and (posts := next(iter(layouts.values())).read_columns(rows)):
                return posts
            return [post for row in rows for post in layouts[tuple(row)].read(row)]
        except (ValueError, TypeError, RecursionError):
            return None

    def plain_fields(self, keys: tuple[str, ...]) -> dict[str, list[str]] | None:
        """The keys that may hold each field, or None if these keys are those of a network's or an export's shape."""
        if self._special_reader(set(keys)) or _list_in(keys):
            return None
        return find_fields(keys, POST_NAMES if self._of_posts else ARTICLE_NAMES, self._columns)

    def _read_object(self, value: dict[str, Any]) -> list[Record]:
        return self._reader_for(tuple(value))(value)

    def _choose_reader(self, keys: tuple[str, ...]) -> _Reader:
        if reader := self._special_reader(set(keys)):
            self._only_plain = False
            return reader
        layout = self._layout(keys)
        read = partial(self._read_surveyed, layout.read) if self._survey else layout.read
        if name := _list_in(keys):
            self._only_plain = False
            return partial(self._read_page, name, read)
        return read

    def _special_reader(self, present: set[str]) -> _Reader | None:
        if paths := self._paths.starting_in(present):
            return lambda value: read_all(self._paths.rows(paths, _without_capture_details(value)), self._read_flat)
        if self._of_posts and (reader := self._network_reader(present) or self._web_reader(present)):
            return reader
        if not self._of_posts and {"version", "items"} <= present:
            return self._read_feed
        if flatten := (exports.post_flattener if self._of_posts else exports.article_flattener)(present):
            return lambda value: read_all(flatten(value), self.read_export)
        return None

    def _read_feed(self, feed: dict[str, Any]) -> list[Any]:
        from newsecho.formats.json_feed import is_json_feed, read_json_feed

        if is_json_feed(feed):
            return read_json_feed(feed, self.read_export, self._columns)  # type: ignore[arg-type]
        read = self._layout(tuple(feed)).read
        return self._read_page(name, read, feed) if (name := _list_in(tuple(feed))) else read(feed)

    def _read_surveyed(self, read: _Reader, row: dict[str, Any]) -> list[Record]:
        if self._survey:
            self._survey.add_row(row)
            if not self._survey.wants_rows:
                self._survey = None
                self._reader_for.cache_clear()
        return read(row)

    def _read_flat(self, row: dict[str, Any]) -> list[Record]:
        return self._read_surveyed(self._layout(tuple(row)).read, row)

    def read_export(self, row: dict[str, Any]) -> list[Record]:
        """A flattened export has the usual names, so a name that the user gave counts only if the row has it."""
        named = tuple([(field, name) for field, name in self._columns.items() if name in row])
        # What such a name replaces is not one of the user's own fields.
        row = row | {field: None for field, _ in named if field not in self._columns.values()} if named else row
        return self._layout_for(telling_keys(row, self._columns), True, named).read(row)

    def _web_reader(self, keys: set[str]) -> _Reader | None:
        if "text" in keys:
            return None
        if keys >= _ZEESCHUIMER_KEYS:
            return lambda item: read_all([item["data"]], self._read_object)
        is_from_x = keys & {"legacy", "tweet"} and keys & {"rest_id", "__typename"}
        return (lambda tweet: self._read_tweet(x_site.as_version_1(tweet))) if is_from_x else None

    def _network_reader(self, keys: set[str]) -> _Reader | None:
        if ("did" in keys and keys & {"kind", "seq", "commit"}) or ("$type" in keys and "text" not in keys):
            return self._read_jetstream
        if {"uri", "author", "record"} <= keys:
            return bluesky.read_view
        if "feed" in keys and keys <= {"feed", "cursor"}:
            return partial(self._read_page, "feed", self._layout(()).read)
        if "post" in keys and keys <= bluesky.FEED_ITEM_KEYS:
            return bluesky.read_feed_item
        if {"uri", "account", "content"} <= keys:
            return self._read_status
        if "event" in keys and keys <= {"event", "payload", "stream"}:
            return self._mastodon.read_frame
        if self._archive or keys == {"tweet"}:
            return self._read_archived
        if {"id", "action", "reason"} <= keys and "text" not in keys:
            return partial(x_notices.read_compliance_result, edits=self._x_edits)
        if keys and (keys <= _X_EMPTY or (keys & x_notices.NOTICES and len(keys) == 1)):
            return partial(x_notices.read_notice, edits=self._x_edits)
        return self._read_tweet if not self._columns and _is_tweet(keys) else None

    def _layout(self, keys: tuple[str, ...]) -> Layout:
        """Objects whose other keys come and go share one."""
        text_needed = self._text_needed or not set(keys) <= set(Post.__struct_fields__)
        return self._layout_for(telling_keys(keys, self._columns), text_needed)

    def _new_layout(
        self, keys: tuple[str, ...], text_needed: bool, named: tuple[tuple[str, str], ...] | None = None
    ) -> Layout:
        columns = self._columns if named is None else dict(named)
        if not self._of_posts:
            return ArticleLayout(keys, columns, self._dates, self._tell)
        return PostLayout(keys, columns, self._dates, self._tell, text_needed=text_needed)

    def _read_jetstream(self, frame: dict[str, Any]) -> list[Post]:
        self._expected = None if self._columns else bluesky.read_text
        return bluesky.posts_of(bluesky.event_of(frame))

    def _read_status(self, status: dict[str, Any]) -> list[Post]:
        self._expected = None if self._columns else self._mastodon.read_text
        return self._mastodon.read_status(status)

    def _read_archived(self, item: dict[str, Any]) -> list[Post]:
        tweet = item.get("tweet", item)
        if type(tweet) is not dict or not ("full_text" in tweet or "text" in tweet):
            raise ValueError("this is not a post; of an X archive, give tweets.js and its parts")
        return (self._archive or Archive()).read_item(item)

    def _read_page(self, name: str, read_plain: _Reader, page: dict[str, Any]) -> list[Record]:
        """An object that wraps records, as the pages of an API do."""
        items = page[name]
        if not isinstance(items, list | dict):
            return read_plain(page)
        read: _Reader = self._read_object
        if self._of_posts and name == "data":
            read = partial(self._read_x_item, Includes.of(page))
        return read_all([items] if isinstance(items, dict) else items, read)

    def _read_x_item(self, included: Includes, item: dict[str, Any]) -> list[Any]:
        read = self._reader_for(tuple(item))
        # With few fields requested, only its place under `data` shows that a post is X's.
        if read is self._read_tweet or (
            {"id", "text"} <= item.keys() <= _X_BARE and str(item.get("created_at", "Z")).endswith("Z")
        ):
            self._expected = self._read_x_page
            return x_posts.read_tweet(item, included, edits=self._x_edits)
        return read(item)


def _list_in(keys: tuple[str, ...]) -> str | None:
    """The key under which an object wraps records, unless it is a record itself."""
    if not RECORD_KEYS.isdisjoint(keys):
        return None if "text" in keys else next((name for name in LISTS_WITH_ID if name in keys), None)
    name = next((name for name in LISTS if name in keys), None)
    # A comment has children and a response too.
    return None if name and name not in USUAL_LISTS and find_fields(keys, POST_NAMES, {})["id"] else name


def _without_capture_details(value: dict[str, Any]) -> dict[str, Any]:
    """Zeeschuimer's own `id` only counts rows, and its links are those of the page that was open."""
    if not value.keys() >= _ZEESCHUIMER_KEYS:
        return value
    return {key: one for key, one in value.items() if not key.endswith("_url")} | {"id": value["item_id"]}


def _is_tweet(keys: set[str]) -> bool:
    if keys & {"urls", "deleted"} or not keys & {"text", "full_text"}:
        return False
    # Flattened exports keep X's names for ids, and `entities` is not X's alone.
    return bool(keys & _X_KEYS or (keys & {"author_id", "id_str"} and keys & _X_COMPANIONS))
