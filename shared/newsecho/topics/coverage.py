"""Finding the article that a topic is about."""

from collections import Counter
from collections.abc import Collection, Iterable

from newsecho.core.records import epoch_seconds, last_moment
from newsecho.text.headlines import headline
from newsecho.topics.topic import Coverage, Topic
from newsecho.topics.words import key_of, keys_of
from newsecho.window.log import Entry, Upsert

# An article can be a topic's from this many seconds before its first post to as many after its last.
_REACH = 48 * 3600.0
# The matcher has put this many of its authors, and this share of its posts, in one story.
_MATCHED_AUTHORS, _MATCHED_SHARE = 3, 0.25
# Or the article's headline and opening have this many of its words, and this share of them by use.
_SHARED_WORDS, _WORDS_SHARE, _OPENING_TERMS = 3, 0.6, 50


class News:
    """The window's dated articles. `fresh` has the ids of those that have come or changed."""

    def __init__(self) -> None:
        self.fresh: set[str] = set()
        self._articles: dict[str, tuple[Coverage, float, tuple[int, ...]]] = {}

    def apply(self, entries: Iterable[Entry]) -> None:
        """Follow the window's log."""
        for entry in entries:
            if isinstance(entry, Upsert) and (article := entry.article).published:
                coverage = Coverage(entry.story_id, entry.id, headline(article), epoch_seconds(article.published))
                keys = tuple(keys_of(f"{article.title} {article.text[:1000]}", _OPENING_TERMS))
                self._articles[entry.id] = coverage, last_moment(article), keys
                self.fresh.add(entry.id)
            else:
                self._articles.pop(entry.id, None)
                self.fresh.discard(entry.id)

    def is_outdated(self, coverage: Coverage) -> bool:
        """Whether the article has since been edited."""
        return coverage.article_id in self.fresh and self._articles[coverage.article_id][0] != coverage

    def covering(self, topic: Topic, among: Collection[str] | None = None) -> Coverage | None:
        """The earliest article about the topic, of all or of those with some ids.

        The matcher takes posts only up to two hours before an article, so a longer lead is found by the words alone.
        """
        if not (articles := self._articles.values() if among is None else [self._articles[one] for one in among]):
            return None
        weights = {key_of(word): share for word, share in topic.summary().words.items()}
        keys, needed, story_id = set(weights), _WORDS_SHARE * sum(weights.values()), _matched_story(topic)
        start, end, least = topic.first_post_at - _REACH, topic.record.active + _REACH, min(_SHARED_WORDS, len(keys))

        def has_words(own: tuple[int, ...]) -> bool:
            shared = keys.intersection(own)
            return len(shared) >= max(least, 2) and sum(map(weights.__getitem__, shared)) >= needed

        found = (
            coverage
            for coverage, last, own in articles
            if start <= last and coverage.published <= end and (coverage.story_id == story_id or has_words(own))
        )
        return min(found, key=lambda one: (one.published, one.article_id), default=None)


def _matched_story(topic: Topic) -> str | None:
    pairs = {(talk.story_id, talk.author_key) for talk in topic.posts.values() if talk.story_id}
    counts = Counter(sorted(story_id for story_id, _ in pairs)).most_common(1)
    enough = max(_MATCHED_AUTHORS, _MATCHED_SHARE * len(topic.authors))
    return next((story_id for story_id, count in counts if count >= enough), None)
