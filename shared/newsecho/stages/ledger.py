"""The rules of a post's life: the one place where edits, repeats, deletions and closed accounts are interpreted."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.events import Closing, Deletion, Version, digest_of, event_of, fingerprint
from newsecho.core.records import Match, Post, Retraction, epoch_seconds, stable_id
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.stages.facts import Facts

# How many posts, matched posts, edited posts, deleted posts and closed accounts are remembered, each.
CAPACITY = 1_000_000
# Mastodon and X allow a few edits. A bot that edits without end must not grow its fact without end.
_VERSIONS_REMEMBERED = 32
_REASONS = tuple(Reason)


class Settled(NamedTuple):
    """What a batch of decisions comes to."""

    # As given, but a post that is deleted, or an outdated version of one, has no match.
    decisions: Decisions
    # For subscribers, in order.
    records: list[Match | Retraction]
    # For the monitor and the look-back, in order.
    changes: list[Change]


class Ledger:
    """A fold over decisions.

    A post stands under its latest version, with the matches last decided for that version. A version that has been
    replaced is ignored if it comes again. A deleted post never comes back. A closing deletes all of the account's
    posts that were read before it; later ones stand only if they are dated after it. One that is out of order goes by
    the dates alone.

    With `journal`, its `facts` can be stored piecemeal and restored.
    """

    def __init__(self, capacity: int = CAPACITY, *, journal: bool = False) -> None:
        self.facts = Facts(capacity, journal=journal)

    def settle(self, decisions: Decisions) -> Settled:
        """Take in a batch, and say what it changes."""
        decisions = copy.copy(decisions)
        decisions.matches, decisions.reasons = dict(decisions.matches), decisions.reasons.copy()
        settled, facts, posts = Settled(decisions, [], []), self.facts, decisions.posts
        seen = facts.seen.end
        numbers, is_new, first_digests = facts.seen.add([fingerprint(p.id) for p in posts], list(map(digest_of, posts)))
        matches, matched, edited = decisions.matches, facts.matched, facts.edited
        deleted, closed, changes = facts.deleted, facts.closed, settled.changes
        rows = zip(
            posts, is_new.tolist(), decisions.reasons.tolist(), decisions.keys or [b""] * len(posts), strict=True
        )
        for place, (post, new, reason, keys) in enumerate(rows):
            seen += new
            known = not new or post.id in matched or post.id in deleted or post.id in edited or post.author in closed
            # Most posts are new and match nothing, and are spared the rest.
            if not (known or post.deleted or post.edited_at or place in matches):
                changes.append(Unmatched(post, _REASONS[reason], False, keys))
                continue
            match event_of(post):
                case Deletion() as deletion:
                    self._delete(deletion, settled)
                case Closing() as closing:
                    self._close(closing, seen, settled)
                case Version() if post.id in deleted or self._went_with_its_account(post, numbers[place]):
                    self._ignore(place, Reason.DELETED, decisions)
                    # An earlier version may stand, if it had the date that this one lacks.
                    if not new or post.id in matched:
                        self._delete(Deletion(post.id, None), settled)
                case Version() as version:
                    self._revise(version, None if new else f"{first_digests[place]:x}", place, keys, settled)
        return settled

    def follow(self, posts: Sequence[Post]) -> list[Change]:
        """The changes that records make, for a caller that does not match them: each standing post is `Unmatched`."""
        reasons = np.full(len(posts), Reason.NO_CANDIDATE, np.uint8)
        return self.settle(Decisions(list(posts), reasons, {}, Tally())).changes

    def assume_sent(self, post_id: str, article_id: str) -> None:
        """Subscribers may hold this match, from a write that was cut short. It is retracted unless it is made again."""
        author, digest, date, *articles = self.facts.matched.get(post_id, ("", "", "nan"))
        self.facts.set("matched", post_id, (author, digest, date, *dict.fromkeys([*articles, article_id])))

    def _revise(self, version: Version, first_digest: str | None, place: int, keys: bytes, settled: Settled) -> None:
        post, digest, decisions = version.post, f"{version.digest:x}", settled.decisions
        edited, *digests = self._versions_of(post.id, first_digest)
        is_repeat = digests[-1:] == [digest]
        if not is_repeat and (digest in digests or version.edited < float(edited)):
            self._ignore(place, Reason.SUPERSEDED, decisions)
            return
        if not is_repeat and (digests or version.edited):
            self.facts.set("edited", post.id, (repr(version.edited), *digests[1 - _VERSIONS_REMEMBERED :], digest))
        # A repeat that comes after its articles have expired says nothing against the earlier match.
        if is_repeat and decisions.reason(place) == Reason.TOO_OLD and post.id in self.facts.matched:
            return
        matches, is_edit = decisions.matches.get(place, []), bool(digests) and not is_repeat
        self._replace(post.id, matches, settled, (post.author or "", digest, repr(epoch_seconds(post.created_at))))
        settled.changes.append(
            Matched(post, matches, is_edit, keys)
            if matches
            else Unmatched(post, decisions.reason(place), is_edit, keys)
        )

    def _versions_of(self, post_id: str, first_digest: str | None) -> tuple[str, ...]:
        """As in an `edited` fact. A matched post's digest outlasts its place among the posts seen."""
        if versions := self.facts.edited.get(post_id):
            return versions
        digest = self.facts.matched.get(post_id, ("", ""))[1] or first_digest
        return ("0", digest) if digest else ("0",)

    def _went_with_its_account(self, post: Post, number: int) -> bool:
        if (closing := self.facts.closed.get(post.author or "")) is None:
            return False
        # NaN, for a post with no time, is never later.
        return number < float(closing[1]) or not epoch_seconds(post.created_at) > float(closing[0])

    def _delete(self, deletion: Deletion, settled: Settled) -> None:
        post_id = deletion.post_id
        if post_id not in self.facts.deleted or post_id in self.facts.matched:
            self.facts.set("deleted", post_id, ())
            self.facts.set("edited", post_id, None)
            self._replace(post_id, [], settled)
            settled.changes.append(Deleted(*deletion))

    def _close(self, closing: Closing, seen: int, settled: Settled) -> None:
        author, at = closing.author, math.inf if closing.at is None else closing.at
        at_before, seen_before = self.facts.closed.get(author, ("-inf", "0"))
        # A repeat must spare what the account has posted since it reopened.
        if not author or at <= float(at_before):
            return
        for post_id in self.facts.matched_by(author):
            if closing.in_order or not float(self.facts.matched[post_id][2]) > at:
                self._delete(Deletion(post_id, closing.at), settled)
        self.facts.set("closed", author, (repr(at), str(seen) if closing.in_order else seen_before))
        settled.changes.append(Closed(author, at, closing.in_order))

    def _replace(self, post_id: str, matches: list[Match], settled: Settled, about: tuple[str, ...] = ()) -> None:
        """`about` is the post's author, digest and date."""
        articles = [match.article_id for match in matches]
        for article in self.facts.matched.get(post_id, ())[3:]:
            if article not in articles:
                settled.records.append(Retraction(stable_id(post_id, article), post_id, article))
        settled.records.extend(matches)
        self.facts.set("matched", post_id, (*about, *articles) if matches else None)

    @staticmethod
    def _ignore(place: int, reason: Reason, decisions: Decisions) -> None:
        decisions.matches.pop(place, None)
        decisions.reasons[place] = reason
