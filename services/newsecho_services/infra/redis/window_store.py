"""The window's log in Redis: a stream of entries, and a head that says how much of the news it covers."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from newsecho.core.errors import InputError, NewsechoError
from newsecho.window.log import Entry
from newsecho_services.infra.kafka.cluster import Cluster

# A stream id: milliseconds, and a count within them.
Place = tuple[int, int]
START: Place = (0, 0)

_PAGE = 512
_FORMAT = "v1"


class StoreError(Exception):
    """Redis cannot be used just now."""


class Head(msgspec.Struct, frozen=True):
    """What a log covers. It is written in the same transaction as the entries."""

    # New each time that the log is built from nothing.
    epoch: str
    news_id: str
    # Seconds that an article is kept, or None for ever.
    keep: float | None
    # Every message of the news topic before this offset is in the log.
    offset: int = 0
    length: int = 0
    # Removals up to here have been dropped: a reader that has not passed them must start over.
    floor: Place = START
    expired_through: float | None = None


class Page(NamedTuple):
    """Some entries of the log, with its head at that instant."""

    # None if there is no log, or only part of one.
    head: Head | None
    entries: list[tuple[Place, Entry]]
    is_last: bool


class WindowStore:
    """One deployment's log. Its methods raise `StoreError` while Redis cannot be used."""

    def __init__(self, url: str, cluster: Cluster) -> None:
        try:
            self._redis: Any = redis.Redis.from_url(
                url if "://" in url else f"redis://{url}",
                socket_timeout=10,
                socket_connect_timeout=3,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            # The cause could quote the password.
            raise InputError("NEWSECHO_REDIS is not like redis://HOST:PORT/DB or rediss://:PASSWORD@HOST.") from None
        self._head, self._log = (cluster.name(f"newsecho:window:{_FORMAT}:{key}") for key in ("head", "log"))
        self._decode = msgspec.msgpack.Decoder(Entry).decode

    def read(self, after: Place | None = None) -> Page:
        """The head, and the entries that follow a place, as of one instant."""
        with _reaching(), self._redis.pipeline() as commands:
            commands.get(self._head).xlen(self._log)
            if after is not None:
                commands.xrange(self._log, f"({_spell(after)}", count=_PAGE)
            stored, length, *found = commands.execute()
        head = stored and msgspec.json.decode(stored, type=Head)
        if not head or head.length != length:
            return Page(None, [], is_last=True)
        entries = [(_place(place), self._decode(fields[b"entry"])) for page in found for place, fields in page]
        return Page(head, entries, len(entries) < _PAGE)

    def reset(self, head: Head) -> None:
        """Empty the log, and give it this head."""
        with _reaching(), self._redis.pipeline() as commands:
            commands.unlink(self._log).set(self._head, msgspec.json.encode(head)).execute()

    def append(self, old: Head, new: Head, entries: Sequence[Entry], dropped: Sequence[Place]) -> list[Place]:
        """All or nothing, and only if the head is still `old`: a flush or another writer cannot go unnoticed."""
        with _reaching(), self._redis.pipeline() as commands:
            commands.watch(self._head)
            if commands.get(self._head) != msgspec.json.encode(old):
                raise redis.WatchError("the log has changed")
            commands.multi()
            for entry in entries:
                commands.xadd(self._log, {"entry": msgspec.msgpack.encode(entry)})
            if dropped:
                commands.xdel(self._log, *map(_spell, dropped))
            commands.set(self._head, msgspec.json.encode(new))
            return [_place(place) for place in commands.execute()[: len(entries)]]


@contextlib.contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (redis.AuthenticationError, redis.exceptions.NoPermissionError) as error:
        raise NewsechoError(f"Redis (NEWSECHO_REDIS) refused the request: {error}") from error
    except redis.RedisError as error:
        # An error in a transaction quotes its command, article and all, before the cause.
        raise StoreError(f"waiting for Redis: {str(error).rpartition('caused error: ')[2]}") from error


def _spell(place: Place) -> str:
    return f"{place[0]}-{place[1]}"


def _place(spelled: bytes) -> Place:
    milliseconds, count = spelled.split(b"-")
    return int(milliseconds), int(count)
