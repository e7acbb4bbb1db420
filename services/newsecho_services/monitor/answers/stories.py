"""The list of stories, and the figures of one."""

from collections.abc import Iterable, Iterator, Mapping

from newsecho.core.records import Article
from newsecho.monitor.counts import Counts, total
from newsecho.monitor.period import HOUR, Steps
from newsecho.text.headlines import published_at, representative
from newsecho.topics.topic import Topic
from newsecho_services.monitor import views
from newsecho_services.monitor.answers.context import Context, StoryKey
from newsecho_services.monitor.answers.ranking import rank
from newsecho_services.monitor.answers.requests import StoriesQuery, StoryQuery
from newsecho_services.monitor.answers.scope import Scope
from newsecho_services.monitor.answers.selection import Narrowing, Selection
from newsecho_services.monitor.answers.topics import leading, topic_row
from newsecho_services.monitor.store.catalogue import Coverage
from newsecho_services.monitor.views import View

_SPARKLINE_SECONDS, _SPARKLINE_STEPS, _TIMELINE_STEPS = 6 * HOUR, 24, 60


def stories(context: Context, query: StoriesQuery) -> View:
    """A page of the stories, each with a sparkline."""
    scope = context.scope(query)
    numbers, count = rank(context, scope, query, query.offset + query.limit)
    steps, rows = _sparkline_steps(context, scope, query), []
    talk = leading(context.topics.values())
    for key in _keys_of(context, numbers[query.offset :]):
        selection = context.select(key, scope)
        sparkline = steps and views.series(steps, posts=selection.posts_in(steps))
        rows.append(_row(context, key, scope, selection) | {"sparkline": sparkline, "topic": _talk(talk, key)})
    return {"period": scope.view(), **views.paging(query.offset, query.limit, count), "stories": rows}


def story_rows(context: Context, query: StoriesQuery) -> Iterator[View]:
    """Every story of the list. Each row is made when it is asked for."""
    scope = context.scope(query)
    keys = _keys_of(context, rank(context, scope, query)[0])
    return (_row(context, key, scope, context.select(key, scope)) for key in keys)


def story(context: Context, story_id: str, query: StoryQuery) -> View:
    """The figures of a story, or of one article or outlet in it."""
    chosen, narrowing = context.choose(story_id, query), Narrowing(query.article, query.outlet)
    key, scope, articles = chosen.key, chosen.scope, chosen.articles
    selection = context.select_chosen(chosen, narrowing)
    row = _row(context, key, scope, selection)
    steps = scope.steps_around([context.select(key, scope), selection], _TIMELINE_STEPS)
    counts = _article_counts(context, key, scope, {article.id: number for number, article in articles.items()})
    headlines = [article.title for article in articles.values()]
    return {
        "period": scope.view(),
        **row | (_named_by(representative(chosen.named.values())) if any(narrowing) else {}),
        "story_title": row["title"],
        "timeline": steps and views.series(steps, posts=selection.posts_in(steps), authors=selection.authors_in(steps)),
        "words": selection.words(context.words, headlines) if context.words else [],
        "articles": _articles(list(articles.values()), counts, set(context.our_outlets().values())),
        "topic": _talk(leading(context.topics.values()), key),
        "wrong": len(context.set_aside(chosen, narrowing).kept),
    }


def _keys_of(context: Context, numbers: Iterable[int]) -> Iterator[StoryKey]:
    """Those of some stories that are still there when their turn comes."""
    return (StoryKey(story_id, number) for number in numbers if (story_id := context.archive.story_id(number)))


def _row(context: Context, key: StoryKey, scope: Scope, selection: Selection) -> View:
    now, coverage = scope.limits.now, context.archive.coverage(key.number)
    first_post, last_post = selection.extent or (None, None)
    return {
        "id": key.id,
        **_named_by(context.archive.headline(key.number)),
        "outlets": list(filter(None, coverage)),
        **views.counts(selection.counts, *selection.authors),
        "posts_last_hour": selection.posts_since(now - HOUR),
        "repercussion": round(selection.present.repercussion(now), 2),
        "first_post_at": views.moment(first_post),
        "last_post_at": views.moment(last_post),
        "published": views.moment(_earliest(coverage.values())),
        "first_outlet": next((name for name, one in coverage.items() if one.first), None),
        "ours": _ours(context, key, scope, list(coverage.values())),
    }


def _talk(by_story: Mapping[str, Topic], key: StoryKey) -> View | None:
    return topic_row(by_story[key.id]) if key.id in by_story else None


def _named_by(article: Article) -> View:
    return {"title": article.title, "url": article.url, "article_id": article.id, "extra": article.extra or {}}


def _ours(context: Context, key: StoryKey, scope: Scope, coverage: list[Coverage]) -> View | None:
    outlets = context.our_outlets()
    if not (own := [one for one in coverage if one.outlet in outlets]):
        return None
    counts = total(_article_counts(context, key, scope, context.archive.articles_from(key.id, outlets)).values())
    published, earliest = _earliest(own), _earliest(coverage)
    return {
        "published": views.moment(published),
        "first": any(one.first for one in own),
        "behind_seconds": None if published is None or earliest is None else published - earliest,
        "posts": counts.posts,
        "by_link": counts.by_link,
    }


def _earliest(coverage: Iterable[Coverage]) -> float | None:
    return min((one.published for one in coverage if one.published is not None), default=None)


def _article_counts(context: Context, key: StoryKey, scope: Scope, numbers: dict[str, int]) -> dict[str, Counts]:
    """The counts of some of a story's articles, by id."""
    if (whole := context.select(key, scope)).is_whole:
        return {article_id: whole.by_article.get(article_id, Counts()) for article_id in numbers}
    stored = context.archive.article_counts(key.number, numbers.values(), scope.period)
    return {article_id: stored.get(number, Counts()) for article_id, number in numbers.items()}


def _articles(articles: list[Article], counts: dict[str, Counts], ours: set[str]) -> list[View]:
    earliest = min((published_at(article) for article in articles if article.published), default=0.0)
    return [
        views.article_view(article)
        | {"posts": counts[article.id].posts, "by_link": counts[article.id].by_link, "ours": article.source in ours}
        | {"behind_seconds": published_at(article) - earliest if article.published else None}
        for article in articles
    ]


def _sparkline_steps(context: Context, scope: Scope, query: StoriesQuery) -> Steps | None:
    if scope.chosen:
        return scope.steps(_SPARKLINE_STEPS)
    now = scope.limits.now
    if not (firsts := [extent[0] for one in context.counts.with_posts() if (extent := one.timeline.extent())]):
        return None
    start = min(now, *firsts) - 60
    return Steps.covering(
        max(start, now - _SPARKLINE_SECONDS) if query.order == "now" else start, now, _SPARKLINE_STEPS
    )
