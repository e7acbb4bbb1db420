"""The archive that X lets a user download, which keeps the author and long texts beside `tweets.js`."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from newsecho.core.records import Post, epoch_seconds
from newsecho.formats.x_posts import POST_PAGE, read_tweet

_Item = TypeVar("_Item")

# Replies name their addressees in the cut text only, and links are spelled differently in the two files.
_NOT_WORDS = re.compile(r"https?://\S+|@\w+|&\w+;|\W+")
_OPENING = 40


class _NoteLink(msgspec.Struct, rename="camel"):
    short_url: str = ""
    expanded_url: str = ""


class _NoteCore(msgspec.Struct):
    text: str
    urls: list[_NoteLink] = []


class _Note(msgspec.Struct, rename="camel"):
    core: _NoteCore
    created_at: datetime


class _Account(msgspec.Struct, rename="camel"):
    account_id: str
    username: str | None = None


class Archive:
    """`problems` names the files in `folder` that could not be read. The posts are read without them."""

    def __init__(self, folder: Path | None = None) -> None:
        self.problems: list[ValueError] = []
        self._folder = folder
        account = next(self._items("account.js", _Account), None)
        self._author = account and {"author_id": account.account_id, "author": {"username": account.username}}
        self._notes: dict[str, list[_Note]] = {}
        for note in self._items("note-tweet*.js", _Note):
            self._notes.setdefault(_opening(note.core.text), []).append(note)

    def read_item(self, item: dict[str, Any]) -> list[Post]:
        """The post in one item of the archive."""
        [post] = read_tweet({**(self._author or {}), **item.get("tweet", item)})
        post = self._completed(post) if self._notes else post
        # An archive shows a quote only as a link at the post's end.
        if post.urls and not post.quote_of and post.text.endswith(link := post.urls[-1]):
            quoted = POST_PAGE.match(link)
            return [msgspec.structs.replace(post, quote_of=quoted[1]) if quoted and quoted[1] != post.id else post]
        return [post]

    def _completed(self, post: Post) -> Post:
        written = epoch_seconds(post.created_at)
        # The two files share no id: a note belongs to the post that opens as it does, at its time.
        for note in self._notes.get(_opening(post.text), ()):
            if abs(epoch_seconds(note.created_at) - written) <= 60:
                links = [{"url": url.short_url, "expanded_url": url.expanded_url} for url in note.core.urls]
                [whole] = read_tweet({"id": post.id, "text": note.core.text, "entities": {"urls": links}})
                return msgspec.structs.replace(post, text=whole.text, urls=whole.urls)
        return post

    def _items(self, pattern: str, kind: type[_Item]) -> Iterator[_Item]:
        for path in sorted(self._folder.glob(pattern)) if self._folder else ():
            try:
                array = path.read_bytes().partition(b"=")[2]
                for item in msgspec.json.decode(array, type=list[dict[str, kind]]):  # type: ignore[valid-type]
                    yield from item.values()
            except (ValueError, RecursionError, OSError) as error:
                self.problems.append(ValueError(f"{path.name}, beside this file, cannot be read: {error}"))


def _opening(text: str) -> str:
    return _NOT_WORDS.sub("", text[:1000])[:_OPENING]
