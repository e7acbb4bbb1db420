"""Telling from its keys what a JSON object is, and reading it."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Generic

from newsecho.core.records import Post
from newsecho.formats import bluesky, x_posts
from newsecho.formats.dates import AmbiguousDateError, DateReader
from newsecho.formats.entries import Entry, PartlyReadError, Record
from newsecho.formats.field_names import telling_keys
from newsecho.formats.json_text import LISTS, RECORD_KEYS, TOO_DEEP, decode_value
from newsecho.formats.mastodon import MastodonReader
from newsecho.formats.plain import ArticleLayout, PostLayout
from newsecho.formats.x_archive import Archive
from newsecho.formats.x_edits import EditChains

_Reader = Callable[[Any], list[Any]]

_X_KEYS = frozenset(
    "extended_tweet retweeted_status note_tweet note_post referenced_tweets referenced_posts "  # noqa: SIM905
    "edit_history_tweet_ids edit_history_post_ids".split()
)
_X_COMPANIONS = frozenset({"entities", "truncated", "conversation_id", "public_metrics"})
_X_BARE = frozenset({"id", "text", "created_at", "lang", "author_id", "entities"})
# What X sends for a page with no results, and when it closes a stream.
_X_EMPTY = frozenset({"meta", "errors", "__twarc"})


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
    ) -> None:
        self._of_posts = kind is Post
        self._dates = dates
        self._columns = columns
        self._archive = archive
        self._text_needed = text_needed
        self._mastodon = MastodonReader()
        self._x_edits = x_edits or EditChains()
        self._read_tweet = partial(x_posts.read_tweet, edits=self._x_edits)
        # A file has few sets of keys, so nearly every object costs one look-up.
        self._reader_for = lru_cache(256)(self._choose_reader)
        self._layout_for = lru_cache(256)(self._new_layout)

    def parse(self, entry: Entry | bytes) -> list[Record]:
        """Raises ValueError with the cause."""
        if isinstance(entry, (str, bytes)):
            value = decode_value(entry)
            try:
                if type(value) is dict:
                    return self._reader_for(tuple(value))(value)
                if value and type(value) is list:
                    return _read_all(value, self._read_object)
            except RecursionError:
                raise ValueError(TOO_DEEP) from None
            raise ValueError("the JSON value is not an object, or a list of them")
        if isinstance(entry, ValueError):
            raise entry
        return self._layout_for(tuple(entry), True)(entry)

    def _read_object(self, value: dict[str, Any]) -> list[Record]:
        return self._reader_for(tuple(value))(value)

    def _choose_reader(self, keys: tuple[str, ...]) -> _Reader:
        present = set(keys)
        if self._of_posts and (reader := self._network_reader(present)):
            return reader
        if not present & RECORD_KEYS and (name := next(filter(present.__contains__, LISTS), None)):
            return partial(self._read_page, name, self._layout(keys))
        return self._layout(keys)

    def _network_reader(self, keys: set[str]) -> _Reader | None:
        if ("did" in keys and keys & {"kind", "seq", "commit"}) or ("$type" in keys and "text" not in keys):
            return _read_jetstream
        if {"uri", "author", "record"} <= keys:
            return bluesky.read_view
        if "feed" in keys and keys <= {"feed", "cursor"}:
            return partial(self._read_page, "feed", self._layout(()))
        if "post" in keys and keys <= bluesky.FEED_ITEM_KEYS:
            return lambda item: bluesky.read_view(item["post"])
        if {"uri", "account", "content"} <= keys:
            return self._mastodon.read_status
        if "event" in keys and keys <= {"event", "payload", "stream"}:
            return self._mastodon.read_frame
        if self._archive or keys == {"tweet"}:
            return self._read_archived
        if {"id", "action", "reason"} <= keys and "text" not in keys:
            return partial(x_posts.read_compliance_result, edits=self._x_edits)
        if keys and (keys <= _X_EMPTY or (keys & x_posts.NOTICES and len(keys) == 1)):
            return partial(x_posts.read_notice, edits=self._x_edits)
        return self._read_tweet if not self._columns and _is_tweet(keys) else None

    def _layout(self, keys: tuple[str, ...]) -> _Reader:
        """Objects whose other keys come and go share one."""
        text_needed = self._text_needed or not set(keys) <= set(Post.__struct_fields__)
        return self._layout_for(telling_keys(keys, self._columns), text_needed)

    def _new_layout(self, keys: tuple[str, ...], text_needed: bool) -> _Reader:
        if not self._of_posts:
            return ArticleLayout(keys, self._columns, self._dates).read
        return PostLayout(keys, self._columns, self._dates, text_needed=text_needed).read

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
            read = partial(self._read_x_item, x_posts.included_posts(page))
        return _read_all([items] if isinstance(items, dict) else items, read)

    def _read_x_item(self, included: dict[str, dict[str, Any]], item: dict[str, Any]) -> list[Any]:
        read = self._reader_for(tuple(item))
        # With few fields requested, only its place under `data` shows that a post is X's.
        bare = {"id", "text"} <= item.keys() <= _X_BARE and str(item.get("created_at", "Z")).endswith("Z")
        return self._read_tweet(item, included) if bare or read is self._read_tweet else read(item)


def _is_tweet(keys: set[str]) -> bool:
    if keys & {"urls", "deleted"} or not keys & {"text", "full_text"}:
        return False
    # Flattened exports keep X's names for ids, and `entities` is not X's alone.
    return bool(keys & _X_KEYS or (keys & {"author_id", "id_str"} and keys & _X_COMPANIONS))


def _read_all(items: list[Any], read: _Reader) -> list[Any]:
    records, errors = [], []
    for number, item in enumerate(items, 1):
        try:
            if type(item) is not dict:
                raise ValueError("it is not a JSON object")
            records += read(item)
        except PartlyReadError as error:
            records += error.records
            errors += error.errors
        except ValueError as error:
            kind = AmbiguousDateError if isinstance(error, AmbiguousDateError) else ValueError
            errors.append(kind(f"item {number}: {error}" if len(items) > 1 else str(error)))
    if errors:
        raise PartlyReadError(records, errors)
    return records


def _read_jetstream(frame: dict[str, Any]) -> list[Post]:
    return bluesky.posts_of(bluesky.event_of(frame))
