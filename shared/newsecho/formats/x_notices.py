"""The notices by which X deletes posts and accounts, or tells of an edit."""

from typing import Any

import msgspec

from newsecho.core.records import Post
from newsecho.formats.dates import DateReader
from newsecho.formats.entries import identifier
from newsecho.formats.x_edits import DIGITS_OF_OLD_ID, ID_EPOCH, EditChains, Edits

_ACCOUNT_GONE = ("user_delete", "user_protect", "user_suspend")
_POST_GONE = ("delete", "drop")
# Notices that take nothing away everywhere, or that carry no text to match.
_OTHER_NOTICES = frozenset(
    "withheld undrop user_undelete user_unprotect user_unsuspend user_withheld scrub_geo "  # noqa: SIM905
    "user_profile_modification limit status_withheld disconnect warning".split()
)
NOTICES = _OTHER_NOTICES | {*_ACCOUNT_GONE, *_POST_GONE, "tweet_edit"}
# Before the epoch of its ids, posts and accounts were counted from 1, and the accounts had not reached this number.
_ACCOUNTS_BY_EPOCH = 300_000_000
_read_date = DateReader(learns=False).read


class _Subject(msgspec.Struct):
    id_str: str | None = None
    id: Any = None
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
        edit = msgspec.convert(value["tweet_edit"], Edits)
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
    is_high = subject_id.isdecimal() and len(subject_id) <= DIGITS_OF_OLD_ID and int(subject_id) > _ACCOUNTS_BY_EPOCH
    return bool(is_high and created_at and _read_date(created_at) < ID_EPOCH)
