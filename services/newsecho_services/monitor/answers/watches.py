"""The list of watches, and the figures, posts and authors of one."""

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain

import msgspec

from newsecho.monitor.counts import Counts
from newsecho.monitor.mention import UNDATED, Mention
from newsecho.monitor.period import HOUR, Steps, hour_of
from newsecho.monitor.phrases import cues_of
from newsecho.monitor.watching.watch import Watch
from newsecho.monitor.watching.watches import Watches
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context
from newsecho_services.monitor.answers.posts import people_of
from newsecho_services.monitor.answers.requests import NotFoundError, PeriodQuery, WatchPeopleQuery, WatchPostsQuery
from newsecho_services.monitor.answers.scope import Scope, scope_of
from newsecho_services.monitor.answers.selection import Narrowing, Selection
from newsecho_services.monitor.store.archive import Hour
from newsecho_services.monitor.views import View

_SPARKLINE_STEPS, _TIMELINE_STEPS, _STORIES = 24, 60, 5
_POST_FIELDS = (
    *("post_id", "created_at", "author", "text", "handle", "permalink"),
    *("likes", "reposts", "followers", "reply_to", "quote_of"),
)


def watch_in(among: Watches, watch_id: str) -> Watch:
    """Raises `NotFoundError` if there is none with that id."""
    if watch_id not in among.by_id:
        raise NotFoundError("There is no such watch.")
    return among.by_id[watch_id]


def watches(context: Context, query: PeriodQuery) -> View:
    """Every watch, in the order in which they were added, each with a sparkline."""
    chosen = [_choose(context, watch_id, query) for watch_id in context.watches.by_id]
    # The sparklines share the steps of the watch that goes back furthest.
    scopes = (scope for _, scope, _ in chosen if scope.limits.counts_from)
    longest = min(scopes, key=lambda one: (one.period.start, one.limits.counts_from), default=context.scope(query))
    steps = longest.steps(_SPARKLINE_STEPS, hourly=not all(selection.is_whole for _, _, selection in chosen))
    return {
        "period": longest.view(),
        "watches": [_row(*one) | {"sparkline": steps and _posts_in(one[2], steps)} for one in chosen],
    }


def watch(context: Context, watch_id: str, query: PeriodQuery) -> View:
    """The figures of a watch, and the stories that its posts were matched to."""
    found, scope, selection = _choose(context, watch_id, query)
    steps, subject = scope.steps_around([selection], _TIMELINE_STEPS), found.record.subject
    sought = [subject.sentence, *subject.words, *subject.all_words]
    key, revision = (watch_id, "stories", scope.period), found.timeline.revision + context.counts.revision
    return {
        "period": scope.view(),
        **_row(found, scope, selection),
        "timeline": steps and _posts_in(selection, steps) | {"authors": selection.authors_in(steps)},
        "people_say": selection.words(context.words, sought) if context.words else [],
        **context.cache.get(key, revision, len(selection.kept), partial(_stories, context, selection)),
    }


def posts(context: Context, watch_id: str, query: WatchPostsQuery) -> View:
    """A page of a watch's posts, with the words that it looks for marked."""
    found, scope, selection = _choose(context, watch_id, query, query.author)
    ordered = selection.in_order(query.order)
    standing = filter(
        None, map(partial(_current, context, watch_id), ordered[query.offset : query.offset + query.limit])
    )

    def sought(chunk: str) -> list[str]:
        return [chunk] if not found.filter.sought.isdisjoint(cues_of(chunk)) else []

    rows = [_post(context, mention) for mention in standing]
    return {
        "period": scope.view(),
        **views.paging(query.offset, query.limit, len(ordered)),
        "posts": [row | {"pieces": views.pieces(row["text"], sought)} for row in rows],
    }


def post_rows(context: Context, watch_id: str, query: WatchPostsQuery) -> Iterator[View]:
    """Every post of the view. Each row is made when it is asked for, so none is out of date."""
    _, _, selection = _choose(context, watch_id, query, query.author)
    # The top posts are a choice from the others, which follow them.
    mentions = dict.fromkeys(chain(selection.in_order(query.order), selection.kept.mentions))
    return (_post(context, mention) for mention in filter(None, map(partial(_current, context, watch_id), mentions)))


def people(context: Context, watch_id: str, query: WatchPeopleQuery) -> View:
    """A page of the authors of a watch's posts."""
    _, scope, selection = _choose(context, watch_id, query)
    authors, stands = selection.people_in_order(query.order), partial(_current, context, watch_id)
    rows = people_of(selection, authors[query.offset : query.offset + query.limit], query.order, stands)
    return {"period": scope.view(), **views.paging(query.offset, query.limit, len(authors)), "people": list(rows)}


def people_rows(context: Context, watch_id: str, query: WatchPeopleQuery) -> Iterator[View]:
    """Every author of the view. Each row is made when it is asked for."""
    _, _, selection = _choose(context, watch_id, query)
    stands = partial(_current, context, watch_id)
    return people_of(selection, selection.people_in_order(query.order), query.order, stands)


def _current(context: Context, watch_id: str, mention: Mention) -> Mention | None:
    """A post of a snapshot as it is now, or None if it or its watch has gone."""
    found = context.watches.by_id.get(watch_id)
    return None if found is None else next(iter(found.mentions_of(mention.post_id)), None)


def _choose(context: Context, watch_id: str, query: PeriodQuery, author: str = "") -> tuple[Watch, Scope, Selection]:
    found = watch_in(context.watches, watch_id)
    scope = scope_of(query, context.watch_limits(found))
    return found, scope, _select(context, found, scope, author)


def _select(context: Context, watch: Watch, scope: Scope, author: str = "") -> Selection:
    period = scope.period if scope.chosen else None

    def make() -> Selection:
        timeline = Narrowing(author=author).of(watch.timeline)
        if not (period and scope.has_expired) or author:
            return Selection(timeline, period)
        kept = Counter(map(hour_of, timeline.times[timeline.between(*period)]))
        hours = [Hour(hour, Counts(posts), b"") for hour, posts in kept.items()]
        return Selection(timeline, period, [*context.watch_state.expired_hours(watch.id, period), *hours])

    return context.cache.get((watch.id, period, author), watch.timeline.revision, len(watch), make)


def _posts_in(selection: Selection, steps: Steps) -> View:
    return views.series(steps, posts=selection.posts_in(steps))


def _row(watch: Watch, scope: Scope, selection: Selection) -> View:
    record, (first_post, last_post) = watch.record, selection.extent or (None, None)
    return {
        "id": watch.id,
        "name": record.name,
        **msgspec.structs.asdict(record.subject),
        "sentence_words": watch.filter.sentence.words,
        "sentence_names": [" ".join(name.words) for name in watch.filter.sentence.names],
        "since": views.moment(record.since) if record.since > UNDATED else None,
        "posts": selection.counts.posts,
        "authors": selection.authors.number,
        "authors_estimated": selection.authors.estimated,
        "posts_last_hour": selection.posts_since(scope.limits.now - HOUR),
        "first_post_at": views.moment(first_post),
        "last_post_at": views.moment(last_post),
    }


def _stories(context: Context, selection: Selection) -> View:
    matched = Counter(_story_of(context, mention) for mention in selection.kept.mentions)
    unmatched = matched.pop("", 0)
    largest = heapq.nlargest(_STORIES, matched.items(), key=lambda pair: pair[1])
    return {
        "unmatched": unmatched,
        "stories": [{"id": key, "title": _title(context, key), "posts": posts} for key, posts in largest],
    }


def _story_of(context: Context, mention: Mention) -> str:
    return next((one.story_id for one in context.counts.mentions_of(mention.post_id) if not one.wrong), "")


def _title(context: Context, story_id: str) -> str | None:
    found = context.archive.story(story_id) if story_id else None
    return context.archive.headline(found[0]).title if found else None


def _post(context: Context, mention: Mention) -> View:
    fields, story_id = views.post_fields(mention), _story_of(context, mention)
    return {name: fields[name] for name in _POST_FIELDS} | {
        "story_id": story_id or None,
        "title": _title(context, story_id),
    }
