"""A post's context, parents and reach, in a flat object or a table's row."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from operator import itemgetter
from typing import Any

from newsecho.formats.field_names import simplified
from newsecho.formats.json_text import decode_value
from newsecho.formats.post_details import (
    card_text,
    context_of,
    count_of,
    each,
    handle_of,
    member,
    parent_id,
    web_address,
)

Row = Mapping[Any, Any]

# In the order that `Post` has them, each with its value when absent.
_FIELDS = {"context": ""} | dict.fromkeys(
    ("reply_to", "quote_of", "handle", "permalink", "likes", "reposts", "followers")
)
# Reddit puts the kind of a comment's parent before that one's id.
_REDDIT_KINDS = ("t1_", "t3_")
_REDDIT_PATH = re.compile(r"/(?:r|u|user)/")
# An article's number can equal a row's, so a path that news sites use too needs a long one.
_POST_IN_PATH = re.compile(r"/(?:status|statuses|comments|@[^/]+|(?:posts?|video)(?=/\w{10}))(?=/([^/?#]+))")
_HANDLE_KEYS = ("username", "userName", "screen_name", "handle", "uniqueId", "acct")
_FOLLOWER_KEYS = ("followers_count", "followersCount", "followerCount", "followers", "fans")


class PostColumns:
    """Reads only the fields that a set of keys has, so that a file without them pays nothing."""

    def __init__(self, fields: dict[str, list[str]], shared_links: list[str], under: str | None) -> None:
        """`under` is the key of the post that a comment is under, in a table that has both ids."""
        self._keys = fields
        self._shared_links = shared_links
        self._own_links = [*fields["permalink"], *fields["link"]]
        of_reddit = bool(fields["reddit"])
        self._descriptions = fields["card_description"] + (fields["description"] if fields["card_title"] else [])
        self._under = under
        self._parents = {
            "reply_to": fields["reply_to"] + ([under] if under else []),
            "quote_of": fields["repost_of"] + fields["quote_of"],
        }
        self._has_parents = any(self._parents.values())
        self._has_context = any(
            fields[name] for name in ("context", "card_title", "card_description", "quoted_text", "alt_text", "media")
        )
        simple: dict[str, tuple[list[str], Callable[[Any], Any]]] = {
            "handle": (fields["handle"] + (fields["author"][:1] if of_reddit else []), _handle),
            "likes": (fields["likes"] + (fields["score"] if of_reddit else []), count_of),
            "reposts": (fields["reposts"], count_of),
            "followers": (fields["followers"], count_of),
        }
        # The best key last, since each value that is found replaces the one before.
        self._simple = [(field, key, read) for field, (keys, read) in simple.items() for key in reversed(keys)]
        self._has_choices = any(len(keys) > 1 for keys, _ in simple.values())
        self.are_present = bool(self._simple or self._has_parents or self._has_context or self._own_links)

    def read(self, row: Row, post_id: str, flaws: list[ValueError]) -> dict[str, Any]:
        """The row's values by field. The cause of each that is lost is added to `flaws`."""
        details = {}
        for field, key, read in self._simple:
            if (value := read(row.get(key))) is not None:
                details[field] = value
        if self._has_context:
            details["context"] = self._context(row)
        if self._own_links:
            details["permalink"] = self._permalink(row, post_id)
        if self._has_parents:
            for field, keys in self._parents.items():
                details[field] = _parent(row, keys, post_id, flaws)
            if self._under and details["reply_to"] == post_id:
                details["reply_to"] = None
            if any(map(partial(_holds_parent, row), self._keys["repost_of"])):
                # These are the original's.
                details["likes"] = details["reposts"] = None
        return details

    def read_columns(self, rows: Sequence[Row], ids: list[str]) -> list[Iterable[Any]]:
        """A column for each of `Post`'s fields from `context` on. Raises ValueError if a value would be lost."""
        if self._has_context or self._own_links or self._has_parents or self._has_choices:
            flaws: list[ValueError] = []
            details = list(map(self.read, rows, ids, repeat(flaws)))
            if flaws:
                raise flaws[0]
            return [map(dict.get, details, repeat(field), repeat(empty)) for field, empty in _FIELDS.items()]
        columns = {field: map(read, map(itemgetter(key), rows)) for field, key, read in self._simple}
        return [columns.get(field, repeat(empty)) for field, empty in _FIELDS.items()] if columns else []

    def _context(self, row: Row) -> str:
        def texts(keys: list[str]) -> list[str]:
            return [value for key in keys if (value := row.get(key)) and type(value) is str]

        keys = self._keys
        passages: list[object] = [line for text in texts(keys["context"]) for line in text.split("\n")]
        headlines, descriptions = texts(keys["card_title"]), texts(self._descriptions)
        passages += [card_text(headlines and headlines[0], descriptions and descriptions[0])]
        passages += texts(keys["quoted_text"])
        for key in (*keys["context"], *keys["alt_text"]):
            if type(value := row.get(key)) is list:
                passages += value
            elif type(value) is str and key in keys["alt_text"]:
                passages += value.split("|") if simplified(key).endswith("s") else [value]
        for text in texts(keys["media"]):
            with contextlib.suppress(ValueError):
                passages += each(decode_value(text), "alt_text") if "alt_text" in text else []
        return context_of(passages)

    def _permalink(self, row: Row, post_id: str) -> str | None:
        for key in self._own_links:
            if type(link := row.get(key)) is not str:
                continue
            if key in self._keys["permalink"] and _REDDIT_PATH.match(link):
                link = f"https://www.reddit.com{link}"
            # A lone `url` is a link that the post shares, unless it names the post.
            is_own = key not in self._shared_links or is_own_address(link, post_id)
            if is_own and web_address(link):
                return link
        return None


def is_own_address(link: str, post_id: str) -> bool:
    """Whether a link names the post with that id, as a network's addresses do."""
    return post_id in link and any(found[1] == post_id for found in _POST_IN_PATH.finditer(link))


def author_details(author: dict[str, Any]) -> dict[str, Any]:
    """The handle and followers of an author that is an object of its own."""
    counts = [*map(author.get, _FOLLOWER_KEYS), member(author, "public_metrics", "followers_count")]
    return {
        "handle": next(filter(None, map(handle_of, map(author.get, _HANDLE_KEYS))), None),
        "followers": next((count for count in map(count_of, counts) if count is not None), None),
    }


def _handle(value: object) -> str | None:
    return None if value == "[deleted]" else handle_of(value)


def _holds_parent(row: Row, key: str) -> bool:
    """Databases write 0 for no parent. Under our own names it is an id like any other."""
    value = row.get(key)
    return value is not None and value != "" and (value not in (0, "0", -1, "-1") or key in ("reply_to", "quote_of"))


def _parent(row: Row, keys: list[str], post_id: str, flaws: list[ValueError]) -> str | None:
    for key in keys:
        if _holds_parent(row, key):
            parent = parent_id(row[key], flaws)
            if parent and parent.startswith(_REDDIT_KINDS) and not post_id.startswith(_REDDIT_KINDS):
                parent = parent[3:]
            return parent
    return None
