"""The rules of a post's life: the one place where edits, repeats, deletions and closed accounts are interpreted."""

import copy
import math
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.events import Closing, Deletion, Version, digest_of, event_of, fingerprint, version_of
from newsecho.core.records import Match, Post, Retraction, epoch_seconds, stable_id
from newsecho.core.settings import HISTORY, HOLD_FOR
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.stages.facts import Facts
from newsecho.stages.inheritance import Inheritance, Move, Offer, next_offer
from newsecho.stages.threads import Reply

# How many posts, matched posts, edited posts, deleted posts and closed accounts are remembered, each.
CAPACITY = 1_000_000
# Mastodon and X allow a few edits. A bot that edits without end must not grow its fact without end.
_VERSIONS_REMEMBERED = 32
_REASONS = tuple(Reason)
# It remembers this many times fewer of each kind of fact about threads, since those are larger.
_THREADS_FEWER = 4


class Settled(NamedTuple):
    """What a batch of decisions comes to."""

    # As given, but a post that is deleted, or an outdated version of one, has no match, and a reply may have its
    # parent's.
    decisions: Decisions
    # For subscribers, in order.
    records: list[Match | Retraction]
    # For the monitor and the look-back, in order.
    changes: list[Change]
    # The places of the posts that are read for the first time, and whose matches a parent may yet change.
    provisional: list[int]


class Ledger:
    """A fold over decisions.

    A post stands under its latest version, with the matches last decided for that version. A version that has been
    replaced is ignored if it comes again. A deleted post never comes back. A closing deletes all of the account's
    posts that were read before it; later ones stand only if they are dated after it. One that is out of order goes by
    the dates alone.

    With `inheritance`, a reply or a quote also stands with what its parent gives it, whichever was read first.
    With `journal`, its `facts` can be stored piecemeal and restored.
    """

    def __init__(
        self, capacity: int = CAPACITY, *, journal: bool = False, inheritance: Inheritance | None = None
    ) -> None:
        # Without inheritance, stored replies are dropped as they are restored.
        self.facts = Facts(capacity, capacity // _THREADS_FEWER if inheritance else 0, journal=journal)
        self.threads, self._inheritance = self.facts.threads, inheritance
        # Replies whose records must be sent again even if they have not changed.
        self._in_doubt: set[str] = set()

    def settle(self, decisions: Decisions, most: float = math.inf) -> Settled:
        """Take in a batch, and say what it changes.

        At most so many earlier replies follow a parent's change. The rest stay in `threads.due` for later calls.
        """
        decisions = copy.copy(decisions)
        decisions.matches, decisions.reasons = dict(decisions.matches), decisions.reasons.copy()
        settled, facts, posts = Settled(decisions, [], [], []), self.facts, decisions.posts
        most = self._pass_down(settled, most)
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
            # Most posts are new and have no parent, and are spared the rest.
            if not (known or post.deleted or post.edited_at or post.reply_to or post.quote_of):
                if own := matches.get(place):
                    self._begin(Matched(post, own, False, keys), f"{first_digests.item(place):x}", settled)
                    most = self._pass_down(settled, most) if self.threads.due else most
                else:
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
            most = self._pass_down(settled, most)
        return settled

    def catch_up(self, most: float = math.inf) -> Settled:
        """What comes of the offers that other ledgers have made, or of those left over. `most` is as in `settle`."""
        return self.settle(_unmatched([]), most)

    def follow(self, posts: Sequence[Post]) -> list[Change]:
        """The changes that records make, for a caller that does not match them: each standing post is `Unmatched`."""
        return self.settle(_unmatched(posts)).changes

    def expire(self, now: float, hold: timedelta) -> None:
        """In a stream, call this before each batch and now and then, so that no reply's text is kept for ever.

        A reply waits for a match for as long as the look-back may find one for its parent, which is `hold`.
        """
        self.threads.expire(now, max(hold, HOLD_FOR).total_seconds(), max(hold, HISTORY).total_seconds())

    def assume_sent(self, post_id: str, article_id: str) -> None:
        """Subscribers may hold this match, from a write that was cut short. It is retracted unless it is made again."""
        author, digest, date, *articles = self.facts.matched.get(post_id, ("", "", "nan"))
        self.facts.set("matched", post_id, (author, digest, date, *dict.fromkeys([*articles, article_id])))
        # The write may have been for its parent's sake, and then the post itself does not come again.
        if self.threads.reply(post_id):
            self._in_doubt.add(post_id)
            self.threads.due.setdefault(post_id)

    def _begin(self, change: Matched, digest: str, settled: Settled) -> None:
        """What `_revise` comes to for a post with no past and no parent."""
        post, matches = change.post, change.matches
        if self._inheritance:
            self.threads.set_reply(post.id, None)
            self._offer(post.id, Offer.of(matches, None, None))
        self._replace(post.id, matches, settled, _about(post, digest))
        settled.changes.append(change)

    def _revise(self, version: Version, first_digest: str | None, place: int, keys: bytes, settled: Settled) -> None:
        post, digest, decisions = version.post, f"{version.digest:x}", settled.decisions
        edited, *digests = self._versions_of(post.id, first_digest)
        texts, text = [version_of(int(one, 16)) for one in digests], version_of(version.digest)
        is_repeat, reason = texts[-1:] == [text], decisions.reason(place)
        # A repeat is outdated if it lacks the link card or the parent that the post is known to have.
        if version.digest < int(digests[-1], 16) if is_repeat else text in texts or version.edited < float(edited):
            self._ignore(place, Reason.SUPERSEDED, decisions)
            return
        if digests[-1:] != [digest] and (digests or version.edited):
            self.facts.set("edited", post.id, (repr(version.edited), *digests[1 - _VERSIONS_REMEMBERED :], digest))
        # A repeat that comes after its articles have expired says nothing against the earlier match.
        if is_repeat and reason == Reason.TOO_OLD and post.id in self.facts.matched:
            return
        matches, is_edit = decisions.matches.get(place, []), bool(digests) and not is_repeat
        if self._inheritance:
            if not (digests or post.id in self.facts.matched) and self._inheritance.depends_on_parent(post, matches):
                settled.provisional.append(place)
            move = Move(version.edited or None) if is_edit else None
            if matches := self._inherit(self._inheritance, Reply(post, digest, reason, matches, None), move):
                decisions.matches[place], decisions.reasons[place] = matches, Reason.MATCHED
        self._replace(post.id, matches, settled, _about(post, digest))
        settled.changes.append(
            Matched(post, matches, is_edit, keys) if matches else Unmatched(post, reason, is_edit, keys)
        )

    def _inherit(self, rule: Inheritance, reply: Reply, move: Move | None) -> list[Match]:
        """The matches that any post now stands with. It is remembered if they depend on a parent, and offers them."""
        post, threads = reply.post, self.threads
        depends = rule.depends_on_parent(post, reply.own)
        inherited = rule.choose(post, reply.own, threads.offered_to(post)) if depends else None
        threads.set_reply(post.id, replace(reply, inherited=inherited) if depends else None)
        self._offer(post.id, Offer.of(reply.own, inherited, move))
        return rule.matches_of(post, inherited) if inherited else reply.own

    def _offer(self, post_id: str, offer: Offer) -> None:
        if news := next_offer(self.threads.offers.get(post_id), offer, was_matched=post_id in self.facts.matched):
            self.threads.set_offer(post_id, news)

    def _pass_down(self, settled: Settled, most: float) -> float:
        """Let the replies that are due follow their parents. Returns what is left of `most`."""
        threads, rule = self.threads, self._inheritance
        while threads.due and rule and most > 0:
            post_id, move = threads.due.popitem(last=False)
            if (reply := threads.reply(post_id)) is None:
                continue
            post, before = reply.post, reply.inherited
            if rule.choose(post, reply.own, threads.offered_to(post)) == before and post_id not in self._in_doubt:
                continue
            # A reply made after its parent changed never had the earlier match.
            move = None if move and move.at is not None and epoch_seconds(post.time) > move.at else move
            matches, cause = self._inherit(rule, reply, move), (bool(move), b"", True, move.at if move else None)
            self._replace(post_id, matches, settled, _about(post, reply.digest))
            settled.changes.append(Matched(post, matches, *cause) if matches else Unmatched(post, reply.reason, *cause))
            self._in_doubt.discard(post_id)
            most -= 1
        return most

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
            if self._inheritance:
                self.threads.set_reply(post_id, None)
                self._offer(post_id, Offer((), move=Move(deletion.at)))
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
        settled.changes.append(closed := Closed(author, at, closing.in_order))
        for post in filter(closed.takes, self.threads.replies_by(author)):
            self.threads.set_reply(post.id, None)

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


def _about(post: Post, digest: str) -> tuple[str, ...]:
    return post.author or "", digest, repr(epoch_seconds(post.created_at))


def _unmatched(posts: Sequence[Post]) -> Decisions:
    return Decisions(list(posts), np.full(len(posts), Reason.NO_CANDIDATE, np.uint8), {}, Tally())
