"""A story's posts, and their authors. Those that have gone since a snapshot was made are never shown."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.monitor.corrections import grade_in
from newsecho.monitor.mention import Mention
from newsecho.monitor.people import PeopleOrder, Person, PersonFigures
from newsecho.monitor.story import outlet_of
from newsecho.text.headlines import headline
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Chosen, Context
from newsecho_services.monitor.answers.ranking import rank
from newsecho_services.monitor.answers.requests import PeopleQuery, PostsExport, PostsQuery, StoriesQuery
from newsecho_services.monitor.answers.selection import Narrowing, Selection
from newsecho_services.monitor.views import View

_MARKS = {True: "right", False: "wrong", None: ""}
_MOST_IDS = 200


def posts(context: Context, story_id: str, query: PostsQuery) -> View:
    """A page of a story's posts, or those with the match ids given."""
    chosen = context.choose(story_id, query)
    selection = _selection(context, chosen, query)
    as_of = selection.last_number() if query.as_of is None else query.as_of
    if query.ids:
        listed, following = _with_ids(context, story_id, selection, query.ids.split(",")), None
    else:
        counted = (mention for mention in selection.in_order(query.order) if mention.number <= as_of)
        listed = list(islice(counted, query.offset, query.offset + query.limit))
        following = query.offset + query.limit if next(counted, None) else None
    standing = list(filter(None, map(context.current, listed)))
    posted_by = selection.posted_by(mention.text for mention in standing)
    return {
        "period": chosen.scope.view(),
        "total": len(selection.kept),
        "next": following,
        "as_of": as_of,
        "new": selection.counted_after(as_of),
        "posts": [
            views.post_view(mention, _article(context, mention))
            | {"posted_by": posted_by[mention.text] or 1, "right": _mark(context, mention)}
            for mention in standing
        ],
    }


def post_rows(context: Context, query: PostsExport) -> Iterator[View]:
    """Every post of the view. Each row is made when it is asked for, so none is out of date."""
    selections: Iterable[Selection]
    if query.story:
        if query.search or query.show != "all":
            raise InputError("search and show choose among the stories, so they cannot go with story.")
        selections = [_selection(context, context.choose(query.story, query), query)]
    elif query.article:
        raise InputError("article needs story too.")
    else:
        scope, listed = context.scope(query), StoriesQuery(search=query.search, show=query.show, outlet=query.outlet)
        kept = {key.number: key for key in context.with_kept_posts()}
        keys = [kept[number] for number in rank(context, scope, listed)[0] if number in kept]
        selections = (_selection(context, Chosen(key, scope, {}, {}), query, in_list=True) for key in keys)
    # The top posts are a choice from the others, which follow them.
    mentions = (dict.fromkeys(chain(one.in_order(query.order), one.kept.mentions)) for one in selections)
    return (
        _post_row(context, mention) for mention in filter(None, map(context.current, chain.from_iterable(mentions)))
    )


def people(context: Context, story_id: str, query: PeopleQuery) -> View:
    """A page of the authors of a story's posts."""
    chosen = context.choose(story_id, query)
    selection = context.select_chosen(chosen, Narrowing(query.article, query.outlet))
    authors = selection.people_in_order(query.order)
    rows = people_of(selection, authors[query.offset : query.offset + query.limit], query.order, context.current)
    return {
        "period": chosen.scope.view(),
        **views.paging(query.offset, query.limit, len(authors)),
        "people": list(rows),
    }


def people_rows(context: Context, story_id: str, query: PeopleQuery) -> Iterator[View]:
    """Every author of the view. Each row is made when it is asked for."""
    selection = context.select_chosen(context.choose(story_id, query), Narrowing(query.article, query.outlet))
    return people_of(selection, selection.people_in_order(query.order), query.order, context.current)


def people_of(
    selection: Selection, authors: list[str], order: PeopleOrder, stands: Callable[[Mention], object]
) -> Iterator[View]:
    """The rows of some authors. `stands` says whether a post is still there."""
    return (_person(one, one.first if order == "earliest" else one.best) for one in selection.persons(authors, stands))


def _selection(context: Context, chosen: Chosen, query: PostsQuery, *, in_list: bool = False) -> Selection:
    """In a list of stories, the outlet has chosen the stories, and does not narrow their posts."""
    narrowing = Narrowing(query.article, "" if in_list else query.outlet, query.author, query.via or "")
    return context.set_aside(chosen, narrowing) if query.order == "wrong" else context.select_chosen(chosen, narrowing)


def _with_ids(context: Context, story_id: str, selection: Selection, ids: list[str]) -> list[Mention]:
    if len(ids) > _MOST_IDS:
        raise InputError(f"ids can name {_MOST_IDS} posts at most.")
    set_aside = {mention.id: mention for mention in context.story(story_id).set_aside.values()}
    found = filter(None, (selection.by_id.get(one) or set_aside.get(one) for one in set(ids)))
    return sorted(found, key=lambda mention: (mention.time, mention.number))


def _article(context: Context, mention: Mention) -> Article:
    return context.counts.stories[mention.story_id].articles[mention.article_id]


def _mark(context: Context, mention: Mention) -> bool | None:
    """The post's own mark, on the story that it was matched to."""
    return grade_in(context.counts.corrections.own(mention), context.counts.stories[mention.decided.story_id].articles)


def _post_row(context: Context, mention: Mention) -> View:
    article = _article(context, mention)
    return views.post_fields(mention) | {
        "mark": "moved" if mention.origin else _MARKS[_mark(context, mention)],
        "article_id": article.id,
        "title": headline(article),
        "source": outlet_of(article),
        "url": article.url,
        "extra": article.extra or {},
    }


def _person(person: Person, post: Mention) -> View:
    return {name: getattr(person, name) for name in PersonFigures.__struct_fields__} | {
        "first_post_at": views.post_time(person.first),
        "post_id": post.post_id,
        "permalink": post.permalink,
    }
