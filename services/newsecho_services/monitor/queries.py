"""All that the page can ask of the monitor. Answers are plain values, which do not change afterwards."""

import heapq
from collections.abc import Collection, Iterator
from typing import Literal

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article
from newsecho.monitor.digest import DistinctiveWords, top_posts
from newsecho.monitor.story import Story, outlet_of
from newsecho.monitor.timeline import Mention, Timeline
from newsecho.text.headlines import headline
from newsecho.text.terms import strip_accents
from newsecho_services.infra import source_status
from newsecho_services.monitor import views
from newsecho_services.monitor.service import MonitorService
from newsecho_services.monitor.store.marks import whole_article
from newsecho_services.monitor.views import View

StoryOrder = Literal["now", "total"]
PostOrder = Literal["top", "latest", "earliest", "doubtful"]

_SPARKLINE_SECONDS, _SPARKLINE_STEPS, _TIMELINE_STEPS = 6 * 3600, 24, 60
_WORDS = 10
_MARKS = {True: "right", False: "wrong", None: ""}


class NotFoundError(NewsechoError):
    """What was asked for has expired or never was."""


class Queries:
    """The live figures come from the counts in memory, and `archive` has any period. Use it in the service's thread."""

    def __init__(self, service: MonitorService, words: DistinctiveWords) -> None:
        self.archive = service.store.archive
        self._service, self._words = service, words
        self._counts, self._clock, self._marks = service.counts, service.clock, service.marks

    def status(self) -> View:
        """The time, the totals, and whatever the user should be warned of."""
        return {
            "now": views.moment(self._clock.now()),
            "live": self._clock.running,
            "posts_seen": self._service.posts_seen,
            "posts_matched": len(self._counts),
            "marks": len(self._marks),
            "warning": self._service.store.damage_report() or next(filter(None, self._service.notes.values()), None),
            **source_status.summary(self._service.sources()),
        }

    def stories(self, order: StoryOrder, search: str, limit: int) -> View:
        """The first of the stories whose headlines and outlets have every word of `search`, and how many do."""
        now, stories = self._clock.now(), self._counts.with_posts()
        if wanted := _folded(search).split():
            stories = [story for story in stories if all(map(_searched_text(story).__contains__, wanted))]
        start = min([now, *(story.timeline.times[0] for story in stories)]) - 60
        if order == "now":
            start = max(start, now - _SPARKLINE_SECONDS)
            first = heapq.nlargest(limit, stories, key=lambda story: story.timeline.standing(now))
        else:
            first = heapq.nlargest(limit, stories, key=lambda story: len(story.timeline))
        rows = [
            views.story_view(story, now) | {"sparkline": views.series(story.timeline, start, now, _SPARKLINE_STEPS)}
            for story in first
        ]
        return {"total": len(stories), "stories": rows}

    def story(self, story_id: str, article_id: str = "") -> View:
        """The figures of a story, or of one article in it."""
        story, timeline = self._chosen(story_id, article_id)
        now = self._clock.now()
        start = min([*story.timeline.times[:1], now - 1800])
        # A story that is long over would be squeezed against the left edge.
        end = min([now, *(last + max(last - start, 3600) for last in story.timeline.times[-1:])])
        return {
            **views.story_view(story, now) | views.counts(timeline, now) | views.ways(timeline),
            "timeline": views.series(timeline, start, end, _TIMELINE_STEPS, authors=True),
            "words": self._words.choose(timeline.mentions, _WORDS),
            "articles": views.articles_view(story),
        }

    def posts(self, story_id: str, article_id: str, order: PostOrder, limit: int, ids: Collection[str] = ()) -> View:
        """The first posts of a story or article, or those with the match ids given, and how many it has."""
        _, timeline = self._chosen(story_id, article_id)
        posts = [
            views.post_view(mention, self._article_of(mention))
            | {"posted_by": copies, "right": self._marks.of(mention)}
            for mention, copies in _select(timeline.mentions, order, limit, ids)
        ]
        return {"total": len(timeline), "posts": posts}

    def story_rows(self) -> Iterator[View]:
        """Every story, by repercussion. Each row is made when it is asked for."""
        for story in self._counts.ranked(len(self._counts.stories)):
            yield views.story_view(story, self._clock.now()) | views.ways(story.timeline)

    def post_rows(self, story_id: str = "") -> Iterator[View]:
        """The posts of one story or of all. Each row is made when it is asked for, so none is out of date."""
        stories = [self._chosen(story_id)[0]] if story_id else self._counts.ranked(len(self._counts.stories))
        return (
            self._post_row(mention)
            for story in stories
            for listed in story.timeline.mentions.copy()
            for mention in self._counts.mentions_of(listed.post_id)
            if mention.number == listed.number
        )

    def mark(self, post_id: str, article_id: str, right: bool | None) -> View:
        """Mark a match, or with None take the mark back. Raises `StateError` if it cannot be saved."""
        for mention in self._counts.mentions_of(post_id):
            if mention.article_id == article_id:
                entry = self._service.store.entry_of(article_id)
                self._marks.set(
                    mention,
                    whole_article(entry) if entry and entry.story_id == mention.story_id else self._article_of(mention),
                    right,
                )
                return {"marks": len(self._marks)}
        raise NotFoundError("That post is not matched to that article any more.")

    def zipped_marks(self) -> bytes:
        """The marks' folder as a zip file."""
        return self._marks.zipped()

    def _chosen(self, story_id: str, article_id: str = "") -> tuple[Story, Timeline]:
        story = self._counts.stories.get(story_id)
        if story is None or (article_id and article_id not in story.articles):
            raise NotFoundError("There is no such story or article, or it has expired.")
        return story, story.timeline_of(article_id) if article_id else story.timeline

    def _article_of(self, mention: Mention) -> Article:
        return self._counts.stories[mention.story_id].articles[mention.article_id]

    def _post_row(self, mention: Mention) -> View:
        article = self._article_of(mention)
        return {
            "post_id": mention.post_id,
            "created_at": views.moment(mention.time),
            "author": mention.author,
            "text": mention.text,
            "score": mention.score,
            "via": mention.via,
            "led_by": mention.led_by,
            "explanation": mention.explanation,
            "mark": _MARKS[self._marks.of(mention)],
            "story_id": mention.story_id,
            "article_id": article.id,
            "title": headline(article),
            "source": outlet_of(article),
            "url": article.url,
        }


def _select(
    mentions: list[Mention], order: PostOrder, limit: int, ids: Collection[str]
) -> list[tuple[Mention, int | None]]:
    if ids:
        mentions = [mention for mention in mentions if mention.id in ids]
    elif order == "top":
        return list(top_posts(mentions, limit))
    elif order == "latest":
        mentions = mentions[: -limit - 1 : -1]
    elif order == "doubtful":
        mentions = heapq.nsmallest(limit, mentions, key=lambda mention: mention.score)
    return [(mention, None) for mention in mentions[:limit]]


def _searched_text(story: Story) -> str:
    return _folded(" ".join(f"{headline(article)} {outlet_of(article)}" for article in story.articles.values()))


def _folded(text: str) -> str:
    return strip_accents(text).casefold()
