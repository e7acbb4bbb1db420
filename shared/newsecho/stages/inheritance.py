"""Which matches a reply or a quote takes from its parent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from newsecho.core.records import Match, Post, stable_id
from newsecho.core.times import is_within, lead_of, span_of
from newsecho.stages.setup import Setup

Via = Literal["reply", "quote"]

# A match is passed down this many times at most. The deeper a thread goes, the less it is about its first post.
LEVELS = 4
# A repeat scores a little differently as the news changes. Its replies are not all sent again for that.
_SCORE_DRIFT = 0.05
# The fields of a match that describe its post.
_IMPERSONAL = {"id": "", "post_id": "", "via": "text", "explanation": ()} | dict.fromkeys(
    ("wmd", "led_by", "alignment", "text")
)


class Move(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The edit or deletion by which a post's matches changed."""

    # Seconds since 1970, if the record said.
    at: float | None


class Inherited(NamedTuple):
    """What a post has taken, and from which parent."""

    via: Via
    parent: str
    matches: tuple[Match, ...]
    # How often they have been passed down.
    level: int


class Offer(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What a post gives to its replies and quotes."""

    # Best first, with nothing of the post in them. None at all if the post has lost its matches.
    matches: tuple[Match, ...]
    # How often they have been passed down: 0 for the post's own.
    level: int = 0
    move: Move | None = None

    @classmethod
    def of(cls, own: Iterable[Match], inherited: Inherited | None, move: Move | None) -> Self:
        """The offer of a post that stands with these."""
        if inherited:
            return cls(inherited.matches if inherited.level < LEVELS else (), inherited.level, move)
        return cls(tuple([replace(match, **_IMPERSONAL) for match in own]), 0, move)


def next_offer(before: Offer | None, offer: Offer, *, was_matched: bool) -> Offer | None:
    """What to tell a post's replies, if anything. `before` may have been forgotten."""
    if not offer.matches:
        has_lost = bool(before.matches) if before else was_matched
        return replace(offer, level=before.level if before else offer.level) if has_lost else None
    if before is None or before.level != offer.level or len(before.matches) != len(offer.matches):
        return offer
    drift = 0 if offer.move or offer.level else _SCORE_DRIFT
    pairs = zip(before.matches, offer.matches, strict=True)
    is_same = all(abs(old.score - new.score) <= drift and replace(new, score=old.score) == old for old, new in pairs)
    return None if is_same else offer


def parents_of(post: Post) -> list[tuple[Via, str]]:
    """The posts that it quotes and answers, in that order."""
    parents: list[tuple[Via, str]] = [("quote", post.quote_of)] if post.quote_of and post.quote_of != post.id else []
    if post.reply_to and post.reply_to != post.id:
        parents.append(("reply", post.reply_to))
    return parents


def is_inherited(match: Match) -> bool:
    """Whether the post took this match from a parent."""
    return match.via in ("reply", "quote")


@dataclass(frozen=True)
class Inheritance:
    """The rule. It never reads `min_score`, so that a lower one gives the same matches and more."""

    window: timedelta | None
    # A match of the post's own that scores this much always wins. A weaker one gives way to a parent's better one.
    firm_score: float
    include_text: bool = False

    @classmethod
    def of(cls, setup: Setup) -> Self | None:
        """The rule that the settings ask for, if any."""
        settings, firm_score = setup.settings, setup.with_settings(min_score=None).threshold
        return cls(settings.window, firm_score, settings.include_text) if settings.inherit else None

    def depends_on_parent(self, post: Post, own: Sequence[Match]) -> bool:
        """Whether a parent could decide the matches of this post, given those of its own."""
        return bool(parents_of(post)) and not (own and _best(own) >= self.firm_score)

    def choose(self, post: Post, own: Sequence[Match], offered: Iterable[Inherited]) -> Inherited | None:
        """The best of what the parents offer within the post's time window, if that beats its own."""
        choices = []
        for one in offered:
            matches = tuple(match for match in one.matches if is_within(post, span_of(match, self.window)))
            if matches and not (own and _best(own) >= _best(matches)):
                # A thread shares one tuple.
                choices.append(one if len(matches) == len(one.matches) else one._replace(matches=matches))
        # Each step down is strictly worse by this order, so posts that answer each other come to rest.
        return max(choices, key=lambda one: (_best(one.matches), -one.level)) if choices else None

    def matches_of(self, post: Post, inherited: Inherited) -> list[Match]:
        """The post's records. They have the parent's scores, and no distance or explanation."""
        return [
            replace(
                one,
                id=stable_id(post.id, one.article_id),
                post_id=post.id,
                via=inherited.via,
                led_by=lead_of(post, one),
                text=post.text if self.include_text else None,
            )
            for one in inherited.matches
        ]


def _best(matches: Sequence[Match]) -> float:
    return max([match.score for match in matches])
