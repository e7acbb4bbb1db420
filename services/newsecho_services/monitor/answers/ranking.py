"""Which stories a list has, and in what order."""

from functools import partial
from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Longs
from newsecho.core.errors import InputError
from newsecho.monitor.search import search_terms
from newsecho_services.monitor.answers.cache import ALWAYS_FRESH
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.requests import StoriesQuery
from newsecho_services.monitor.answers.scope import Scope
from newsecho_services.monitor.answers.topics import leading, under_way


class Totals(NamedTuple):
    """Some stories by number, with their posts in a period."""

    stories: Longs
    posts: Longs

    def among(self, stories: Longs, *, invert: bool = False) -> "Totals":
        """Those that are among some stories, or that are not."""
        kept = np.isin(self.stories, stories, invert=invert, kind="table")
        return Totals(self.stories[kept], self.posts[kept])

    def with_others(self, stories: Longs) -> "Totals":
        """These, and with no posts those of some stories that are not among them."""
        others = Totals(stories, np.zeros_like(stories)).among(self.stories, invert=True)
        return Totals(*map(np.concatenate, zip(self, others, strict=True)))


def totals_of(context: Context, scope: Scope) -> Totals:
    """The stories that have posts in the period."""
    if scope.chosen:
        counts, read = context.counts, partial(context.archive.totals, scope.period, "posts")
        return Totals(*context.cache.get(("totals", scope.period), counts.revision, len(counts), read))
    pairs = [(key.number, len(context.story(key.id).timeline)) for key in context.with_kept_posts()]
    return Totals(*np.array(pairs, np.int64).reshape(-1, 2).T)


def split_by_ours(context: Context, scope: Scope, totals: Totals) -> dict[str, Totals]:
    """The stories of each `show` but `all`. Raises InputError if the user has named no outlet of their own."""
    if not context.ours:
        raise InputError("Say which outlets are yours first: on the page, or with --ours.")
    carried = _our_stories(context)
    published = np.unique(context.archive.carried_by(context.our_outlets(), scope.period))
    silent = Totals(published, np.zeros_like(published)).among(totals.stories, invert=True)
    both = totals.among(carried).with_others(silent.stories)
    return {"ours": both, "silent": silent, "missed": totals.among(carried, invert=True)}


def shared_twice(context: Context, scope: Scope) -> int:
    """By how much the sum of our outlets' ambiguous posts overstates them, since they carry the same stories."""
    if len(context.our_outlets()) < 2:
        return 0
    stories, posts = context.archive.totals(scope.period, "ambiguous")
    carriers = np.bincount(_our_stories(context), minlength=stories.max(initial=0) + 1)
    return int(posts @ np.maximum(carriers[stories] - 1, 0))


def _our_stories(context: Context) -> Longs:
    """Each once for every outlet of ours that carries it."""
    read = partial(context.archive.carried_by, context.our_outlets())
    return context.cache.get("our stories", context.counts.revision, 0, read)


def rank(context: Context, scope: Scope, query: StoriesQuery, count: int | None = None) -> tuple[list[int], int]:
    """The numbers of the first `count` stories that a query asks for, and how many there are in all."""
    found = totals_of(context, scope)
    talked_of = _talked_of(context, scope) if query.show == "all" else ()
    if query.show == "all":
        found = found.with_others(np.array(talked_of, np.int64))
    else:
        found = split_by_ours(context, scope, found)[query.show]
    if query.outlet:
        found = found.among(context.archive.carried_by([context.outlet(query.outlet)]))
    if terms := search_terms(query.search):
        key, counts = (scope.period, query.show, query.outlet, talked_of, *terms), context.counts
        search = partial(context.archive.containing, terms, found.stories)
        found = found.among(context.cache.get(key, counts.revision, len(counts) * scope.chosen, search))
    # Of equals the older comes first, but of those with no posts the newer.
    keys = -(found.posts << 32) + np.where(found.posts, found.stories, -found.stories)
    first = np.argpartition(keys, count)[:count] if count and count < len(keys) else np.arange(len(keys))
    ranked: list[int] = found.stories[first[np.argsort(keys[first])]].tolist()
    if query.order == "now":
        ranked = list(dict.fromkeys([*_spreading(context, scope, found), *ranked]))[:count]
    return ranked, len(keys)


def _talked_of(context: Context, scope: Scope) -> tuple[int, ...]:
    """The stories that a topic has joined. Its posts may all be too early to be matched to them."""
    return tuple(found[0] for found in map(context.archive.story, leading(under_way(context, scope))) if found)


def _spreading(context: Context, scope: Scope, found: Totals) -> list[int]:
    """Those of the stories that have kept posts, by their present repercussion."""
    kept, now = context.with_kept_posts(), scope.limits.now
    wanted = np.isin([key.number for key in kept], found.stories[found.posts > 0]).tolist()
    standings = []
    for key, is_wanted in zip(kept, wanted, strict=True):
        if is_wanted and len(timeline := context.story(key.id).timeline):
            if len(timeline) > ALWAYS_FRESH:
                timeline = context.select(key, scope._replace(chosen=False)).present
            standings.append((-timeline.standing(now), key.number))
    return [number for _, number in sorted(standings)]
