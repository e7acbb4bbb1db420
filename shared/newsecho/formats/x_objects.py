"""What is read of the objects that X's API sends."""

from collections.abc import Container
from typing import Any

import msgspec

from newsecho.formats.post_details import each
from newsecho.formats.x_edits import Edits

Object = dict[str, Any]


class _Card(msgspec.Struct, gc=False):
    url: str | None = None
    title: Any = None
    description: Any = None


class _Link(_Card, gc=False):
    url: str = ""
    expanded_url: str | None = None
    unwound_url: str | None = None
    unwound: _Card | None = None
    media_key: str | None = None


class _Entities(msgspec.Struct, gc=False):
    urls: list[_Link] | None = None
    media: list[_Link] | None = None


class _Body(msgspec.Struct, gc=False):
    text: str | None = None
    full_text: str | None = None
    entities: _Entities | None = None
    extended_entities: Any = None


class _User(msgspec.Struct, gc=False):
    id_str: str | None = None
    id: Any = None
    screen_name: Any = None
    followers_count: Any = None


class Tweet(_Body, gc=False):
    """Both versions of the API, and both of the spellings that version 2's documents use."""

    id: Any = None
    id_str: str | None = None
    created_at: Any = None
    lang: str | None = None
    author_id: str | int | float | None = None
    user: _User | None = None
    extended_tweet: _Body | None = None
    note_tweet: _Body | None = None
    note_post: _Body | None = None
    retweeted_status: Object | None = None
    referenced_tweets: list[Object] | None = None
    referenced_posts: list[Object] | None = None
    edit_history_tweet_ids: list[str] | None = None
    edit_history_post_ids: list[str] | None = None
    edit_history: Edits | None = None
    in_reply_to_status_id_str: Any = None
    in_reply_to_status_id: Any = None
    quoted_status_id_str: Any = None
    quoted_status_id: Any = None
    quoted_status: Any = None
    favorite_count: Any = None
    retweet_count: Any = None
    public_metrics: Any = None
    attachments: Any = None
    # twarc's flattened form has the author here, and X's own site the card.
    author: Any = None
    card: Any = None
    # Only a plain record has these.
    urls: Any = None
    deleted: Any = None


class Profile(msgspec.Struct, gc=False):
    """A user, in version 2."""

    id: Any = None
    username: Any = None
    public_metrics: Any = None


class _Medium(msgspec.Struct, gc=False):
    media_key: Any = None
    alt_text: Any = None


class _Included(msgspec.Struct, gc=False):
    tweets: tuple[Object, ...] = ()
    posts: tuple[Object, ...] = ()
    users: tuple[Profile, ...] = ()
    media: tuple[_Medium, ...] = ()


class Page(msgspec.Struct, gc=False):
    """A page or a stream line of version 2."""

    data: Tweet | list[Tweet]
    includes: _Included = msgspec.field(default_factory=_Included)
    # Only a record that is no page has these.
    id: Any = None
    text: Any = None


class Includes:
    """What the posts of a page refer to, by id. `own_ids` are those of the posts that it gives as records."""

    __slots__ = ("alt_texts", "own_ids", "posts", "users")

    def __init__(self, included: _Included, own_ids: Container[str]) -> None:
        self.own_ids = own_ids
        posts = included.tweets or included.posts
        self.posts = {str(post.get("id")): post for post in posts} if posts else {}
        self.users = {str(user.id): user for user in included.users}
        self.alt_texts = {str(one.media_key): one.alt_text for one in included.media} if included.media else {}

    @classmethod
    def of(cls, page: Object) -> "Includes":
        """Those of a page that is already decoded."""
        return cls(msgspec.convert(page.get("includes") or {}, _Included), set(map(str, each(page.get("data"), "id"))))
