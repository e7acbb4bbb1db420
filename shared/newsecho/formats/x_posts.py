"""Posts of X (Twitter): API v2, v1.1, and the notices that delete them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import LostFieldError, PartlyReadError
from newsecho.formats.plain import identifier
from newsecho.formats.x_edits import EditChains
from newsecho.text.languages import primary_language

_SHORT_LINK = re.compile(r"https?://t\.co/\w+")
_MEDIA_PAGE = re.compile(r"https?://(?:twitter|x)\.com/\w+/status/\d+/(?:photo|video)/\d")
_ACCOUNT_GONE = ("user_delete", "user_protect", "user_suspend")
_POST_GONE = ("delete", "drop")
# Notices that take nothing away everywhere, or that carry no text to match.
_OTHER_NOTICES = frozenset(
    "withheld undrop user_undelete user_unprotect user_unsuspend user_withheld scrub_geo "  # noqa: SIM905
    "user_profile_modification limit status_withheld disconnect warning".split()
)
NOTICES = _OTHER_NOTICES | {*_ACCOUNT_GONE, *_POST_GONE, "tweet_edit"}
_ID_EPOCH = datetime.fromtimestamp(1288834974.657, UTC)
# Before that, posts and accounts were each counted from 1, and the accounts had not yet reached this number.
_ACCOUNTS_BY_EPOCH = 300_000_000
_DIGITS_OF_OLD_ID = 11
_read_date = DateReader(learns=False).read


class _Unwound(msgspec.Struct):
    url: str | None = None


class _Link(msgspec.Struct):
    url: str = ""
    expanded_url: str | None = None
    unwound_url: str | None = None
    unwound: _Unwound | None = None
    media_key: str | None = None


class _Entities(msgspec.Struct):
    urls: list[_Link] | None = None
    media: list[_Link] | None = None


class _Body(msgspec.Struct):
    text: str | None = None
    full_text: str | None = None
    entities: _Entities | None = None


class _User(msgspec.Struct):
    id_str: str | None = None
    id: Any = None


class _Edits(msgspec.Struct):
    initial_tweet_id: str | int | None = None
    edit_tweet_ids: list[str | int] | None = None


class _Tweet(_Body):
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
    retweeted_status: dict[str, Any] | None = None
    referenced_tweets: list[dict[str, Any]] | None = None
    referenced_posts: list[dict[str, Any]] | None = None
    edit_history_tweet_ids: list[str] | None = None
    edit_history_post_ids: list[str] | None = None
    edit_history: _Edits | None = None


class _Includes(msgspec.Struct):
    tweets: list[dict[str, Any]] = []
    posts: list[dict[str, Any]] = []


def included_posts(page: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The posts that a version 2 page or stream line refers to, by id."""
    includes = msgspec.convert(page.get("includes") or {}, _Includes)
    return {str(post.get("id")): post for post in (*includes.tweets, *includes.posts)}


def read_tweet(
    value: dict[str, Any], included: Mapping[str, dict[str, Any]] | None = None, *, edits: EditChains | None = None
) -> list[Post]:
    """A retweet keeps its own id, author and time, and takes the original's whole text and links."""
    tweet = msgspec.convert(value, _Tweet)
    shown = _original(tweet, included or {}) or tweet
    text, links = _text_and_links(shown.note_tweet or shown.note_post or shown.extended_tweet or shown, shown)
    # Every edit gets a new id, so the first one stands for them all.
    versions = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    first_id = versions[0] if versions else tweet.edit_history and tweet.edit_history.initial_tweet_id
    author = tweet.author_id or (tweet.user and (tweet.user.id_str or tweet.user.id))
    created_at = _read_date(tweet.created_at) if tweet.created_at else None
    own_id = tweet.id_str or tweet.id
    is_edit = first_id and own_id and str(first_id) != str(own_id)
    deletions = []
    if edits and first_id and (is_edit or tweet.edit_history or len(versions or ()) > 1):
        listed = versions or (tweet.edit_history and tweet.edit_history.edit_tweet_ids) or ()
        deletions = edits.link(identifier(first_id), [str(own_id), *map(str, listed)])
    elif edits and len(str(own_id)) <= _DIGITS_OF_OLD_ID:
        edits.note_old_id(str(own_id))
    flaw = None
    try:
        author = identifier(author, "author's id") if author else None
    except ValueError as error:
        author, flaw = None, LostFieldError(error)
    posts = [
        Post(
            identifier(first_id or own_id),
            text,
            created_at,
            primary_language(shown.lang or tweet.lang),
            author,
            links,
            edited_at=(created_at or _time_in(str(own_id))) if is_edit else None,
        ),
        *deletions,
    ]
    if flaw:
        raise PartlyReadError(posts, [flaw])
    return posts


class _WebNote(msgspec.Struct):
    text: str | None = None
    entity_set: dict[str, Any] | None = None


class _WebTweet(msgspec.Struct):
    legacy: dict[str, Any]
    rest_id: str | None = None
    note_tweet: dict[str, dict[str, _WebNote] | bool] = {}
    edit_control: dict[str, Any] = {}


def as_version_1(value: Any) -> dict[str, Any]:
    """A post as X's own site is sent it, and as Zeeschuimer saves it, in the shape that `read_tweet` takes."""
    # A post with limited reach is wrapped once more.
    web = msgspec.convert(value.get("tweet", value) if type(value) is dict else value, _WebTweet)
    tweet = {"id_str": web.rest_id, "author_id": web.legacy.get("user_id_str"), **web.legacy}
    if isinstance(results := web.note_tweet.get("note_tweet_results"), dict) and (note := results.get("result")):
        tweet["note_tweet"] = {"text": note.text, "entities": note.entity_set} if note.text else None
    if isinstance(retweeted := web.legacy.get("retweeted_status_result"), dict) and retweeted.get("result"):
        tweet["retweeted_status"] = as_version_1(retweeted["result"])
    return tweet | {"edit_history": {"initial_tweet_id": web.edit_control.get("initial_tweet_id")}}


def _time_in(post_id: str) -> datetime | None:
    """An id's high bits count the milliseconds from X's epoch."""
    is_number = post_id.isdecimal() and len(post_id) < 20
    return _ID_EPOCH + timedelta(milliseconds=int(post_id) >> 22) if is_number else None


def _original(tweet: _Tweet, included: Mapping[str, dict[str, Any]]) -> _Tweet | None:
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
        if reference.get("type") == "retweeted":
            # twarc's flattened form has the original in place of the reference.
            original = reference if "text" in reference else included.get(str(reference.get("id")))
    return msgspec.convert(original, _Tweet) if original else None


def _text_and_links(body: _Body, tweet: _Tweet) -> tuple[str, tuple[str, ...]]:
    text = body.full_text if body.text is None else body.full_text or body.text
    if text is None:
        raise ValueError("the post has no text")
    entities = body.entities or tweet.entities or _Entities()
    targets = {link.url: "" for link in entities.media or ()}
    for link in entities.urls or ():
        target = link.unwound_url or (link.unwound and link.unwound.url) or link.expanded_url or link.url
        targets[link.url] = "" if link.media_key or _MEDIA_PAGE.match(target) else target
    # X escapes these three and no others. Links go in afterwards, since they are not escaped.
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    if not targets:
        return text.strip(), ()
    text = _SHORT_LINK.sub(lambda short: targets.get(short[0], short[0]), text).strip()
    return text, tuple(dict.fromkeys(filter(None, targets.values())))


class _Subject(_User):
    author_id: str | None = None
    user_id_str: str | None = None


class _Notice(_Subject):
    tweet: _Subject | None = None
    status: _Subject | None = None
    user: _Subject | None = None
    event_at: str | None = None


def read_notice(value: dict[str, Any], edits: EditChains) -> list[Post]:
    """An event of a compliance stream, or a control line of a version 1.1 stream."""
    for name in (*_POST_GONE, *_ACCOUNT_GONE):
        if name in value:
            notice = msgspec.convert(value[name], _Notice)
            subject = notice.tweet or notice.status or notice.user or notice
            subject_id = identifier(subject.id_str or subject.id)
            if name in _ACCOUNT_GONE:
                closed = _read_date(notice.event_at) if notice.event_at else None
                return [Post("", created_at=closed, author=subject_id, deleted=True)]
            return [edits.delete(subject_id, subject.author_id or subject.user_id_str)]
    if "tweet_edit" in value:
        edit = msgspec.convert(value["tweet_edit"], _Edits)
        if edit.initial_tweet_id:
            return edits.link(identifier(edit.initial_tweet_id), list(map(str, edit.edit_tweet_ids or ())))
    return []


def read_compliance_result(value: dict[str, Any], edits: EditChains) -> list[Post]:
    """A line from a batch compliance job, on posts or on users.

    The two kinds of line look alike, so the id is deleted both as a post and as an account, unless it is known to
    be a post's. Only an old, short id can be both.
    """
    if value["action"] not in ("delete", "rehydrate", "scrub_geo"):
        raise ValueError("the action of a compliance job's result is not delete, rehydrate or scrub_geo")
    # `scrub_geo` asks only that the place be forgotten.
    if value["action"] != "delete" or value["reason"] == "scrub_geo":
        return []
    subject_id, when = identifier(value["id"]), value.get("redacted_at") or value.get("deleted_at")
    deletion = edits.delete(subject_id)
    if value["reason"] == "bounced" or edits.is_post(subject_id) or _is_old_post(subject_id, value.get("created_at")):
        return [deletion]
    # The time lets an account that is restored post again.
    return [deletion, Post("", created_at=_read_date(when) if when else None, author=subject_id, deleted=True)]


def _is_old_post(subject_id: str, created_at: object) -> bool:
    """Whether no account had so high a number at that time."""
    is_high = subject_id.isdecimal() and len(subject_id) <= _DIGITS_OF_OLD_ID and int(subject_id) > _ACCOUNTS_BY_EPOCH
    return bool(is_high and created_at and _read_date(created_at) < _ID_EPOCH)
