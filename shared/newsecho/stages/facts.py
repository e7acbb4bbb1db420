"""What a ledger remembers, in bounded tables that can be stored one fact at a time."""

from collections import OrderedDict
from collections.abc import Iterator

from newsecho.stages.seen import SeenPosts
from newsecho.stages.threads import Threads

# A fact's kind and name. The kinds, with their names and values:
#   matched, a post's id: its author, the digest of its text, its date (NaN if unknown), and its articles' ids
#   edited, a post's id: when it was edited, and the digests of its versions, the latest last
#   deleted, a post's id: nothing
#   closed, an author: when the account closed (infinity if that is unknown), and how many posts had been seen by then
#   seen, a page's number: a page of `SeenPosts`
#   reply, a post's id: a `threads.Reply` in JSON, which has the post's text
#   offer, a post's id: an `inheritance.Offer` in JSON
Fact = tuple[str, str]
Value = tuple[str, ...]


class Facts:
    """Keeps the latest `capacity` facts of each kind. With `journal`, it notes each change for a store."""

    def __init__(self, capacity: int, thread_capacity: int, *, journal: bool) -> None:
        self.seen, self.threads = SeenPosts(capacity), Threads(thread_capacity, journal=journal)
        self._tables = {kind: OrderedDict[str, Value]() for kind in ("matched", "edited", "deleted", "closed")}
        self.matched, self.edited, self.deleted, self.closed = self._tables.values()
        self._matched_by: dict[str, dict[str, None]] = {}
        self._capacity = capacity
        self._journal: dict[Fact, Value | None] | None = {} if journal else None

    def set(self, kind: str, name: str, value: Value | None) -> None:
        """Remember a fact as the latest of its kind, or with None forget it."""
        table = self._tables[kind]
        if self._put(kind, name, value) != value and self._journal is not None:
            self._journal.pop((kind, name), None)
            self._journal[kind, name] = value
        if len(table) > self._capacity:
            self.set(kind, next(iter(table)), None)

    def matched_by(self, author: str) -> list[str]:
        """The ids of the author's matched posts."""
        return list(self._matched_by.get(author, ()))

    def take_journal(self) -> Iterator[tuple[Fact, Value | None]]:
        """The facts that changed since the last call, the latest last. A forgotten one's value is None."""
        journal, self._journal = self._journal or {}, {}
        yield from journal.items()
        yield from self.threads.take_journal()
        for name, page in self.seen.take_pages():
            yield ("seen", name), page

    def restore(self, fact: Fact, value: Value | None) -> None:
        """Take up one stored change. Give them in the order in which they were taken."""
        if fact[0] in ("reply", "offer"):
            self.threads.restore(*fact, value)
        elif fact[0] != "seen":
            self._put(*fact, value)
        elif value:
            self.seen.restore(value)

    def _put(self, kind: str, name: str, value: Value | None) -> Value | None:
        """Returns the value before."""
        table = self._tables[kind]
        before = table.get(name)
        # An unchanged fact keeps its place, as it does in the store.
        if before == value:
            return before
        table.pop(name, None)
        if value is not None:
            table[name] = value
        if kind == "matched":
            if before and (author := before[0]):
                del self._matched_by[author][name]
                if not self._matched_by[author]:
                    del self._matched_by[author]
            if value and value[0]:
                self._matched_by.setdefault(value[0], {})[name] = None
        return before


def from_version_1(kind: str, value: Value | None) -> Value | None:
    """A stored value of format 1, which had no digests or dates, and counted no posts."""
    if value is None or kind == "deleted":
        return value
    return (value[0], "", "nan", *value[1:]) if kind == "matched" else (value[0].replace("nan", "inf"), "0")


def check_fact(kind: str, value: Value) -> Value:
    """The value, if a stored fact of that kind can have it. Raises ValueError if not, so that no later post fails."""
    least = {"matched": 4, "edited": 2, "deleted": 0, "closed": 2, "seen": 2, "reply": 1, "offer": 1}
    if len(value) < least.get(kind, len(value) + 1):
        raise ValueError(f"{len(value)} values make no fact of the kind {kind!r:.20}")
    for number in {"matched": value[2:3], "edited": value[:1], "closed": value[:2]}.get(kind, ()):
        float(number)
    return value
