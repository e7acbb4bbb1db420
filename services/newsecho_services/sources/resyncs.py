"""Finding the posts that a Jetstream `sync` event takes away.

A sync voids all of an account's records, and each that still exists is then sent again. A deleted post never comes
back, so the sync cannot be passed on as it comes. Only the posts that are not sent again are deleted, afterwards.
"""

from collections.abc import Iterable

from newsecho.core.records import Post
from newsecho.formats.bluesky import record_uri
from newsecho_services.sources.outbox import Outbox
from newsecho_services.sources.state import Changes

# Nothing marks the end of the records, but the server writes them in one go, straight after the sync.
_QUIET_US = 60 * 1_000_000
# Of each account. They share one row, which is rewritten with each post.
_MOST_POSTS = 500


class Resyncs:
    """Times are the stream's own, so reading a backlog or waiting for the sink hurries nothing.

    Each method adds what must be saved with the cursor to `changes`.
    """

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        # By account: the record keys of delivered posts and reposts that have not come again since its sync.
        self._missing = {
            did: outbox.recall("bluesky_resyncs", did, _keys) or [] for did in outbox.saved_keys("bluesky_resyncs")
        }
        # When each of those accounts was last heard of on this connection, the earliest first.
        self._heard_at: dict[str, int] = {}

    def start(self, did: str, time_us: int, changes: Changes) -> None:
        """Take in a sync."""
        if keys := self._outbox.recall("bluesky_posts", did, _keys):
            self._set_missing(did, keys, changes)
            self._hear(did, time_us)

    def note_commit(self, did: str, key: str, time_us: int, changes: Changes) -> bool:
        """Take in any commit on a post. Returns whether a sync had voided that post."""
        if did not in self._missing:
            return False
        self._hear(did, time_us)
        if voided := key in self._missing[did]:
            self._set_missing(did, [other for other in self._missing[did] if other != key], changes)
        return voided

    def note_delivery(self, did: str, key: str, deleted: bool, changes: Changes) -> None:
        """Take in a post, or a deletion, that is being delivered."""
        # As bytes, since a busy account's keys would otherwise be split and joined for every post.
        saved, entry = self._outbox.recall("bluesky_posts", did, bytes) or b"", f"{key} ".encode()
        keys = (b" " + saved).replace(b" " + entry, b" ")[1:] + (b"" if deleted else entry)
        changes["bluesky_posts", did] = (keys.partition(b" ")[2] if keys.count(b" ") > _MOST_POSTS else keys) or None

    def restart_waits(self, time_us: int) -> None:
        """For a connection's first event: the time that the server was down is not quiet."""
        self._heard_at = dict.fromkeys(self._missing, time_us)

    def abandon(self, changes: Changes) -> None:
        """For when events were missed, and so a post that did not come again may still exist."""
        for did in list(self._missing):
            self._set_missing(did, [], changes)

    def finish_due(self, time_us: int, changes: Changes) -> list[Post]:
        """The deletions for the accounts whose records have all come by now."""
        deletions = []
        while self._heard_at and time_us - next(iter(self._heard_at.values())) > _QUIET_US:
            did = next(iter(self._heard_at))
            gone = self._missing[did]
            deletions += [Post(record_uri(did, key), author=did, deleted=True) for key in gone]
            kept = [key for key in self._outbox.recall("bluesky_posts", did, _keys) or () if key not in gone]
            changes["bluesky_posts", did] = _joined(kept)
            self._set_missing(did, [], changes)
        return deletions

    def _hear(self, did: str, time_us: int) -> None:
        self._heard_at.pop(did, None)
        self._heard_at[did] = time_us

    def _set_missing(self, did: str, keys: list[str], changes: Changes) -> None:
        changes["bluesky_resyncs", did] = _joined(keys)
        self._missing[did] = keys
        if not keys:
            del self._missing[did]
            self._heard_at.pop(did, None)


def _keys(saved: bytes) -> list[str]:
    return saved.decode().split()


def _joined(keys: Iterable[str]) -> bytes | None:
    """Each key is followed by a space, which no record key holds."""
    return "".join(f"{key} " for key in keys).encode() or None
