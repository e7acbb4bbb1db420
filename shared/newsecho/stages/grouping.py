"""The stories of some news, with no posts to match."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from newsecho.core.iteration import Progress, batched, silent
from newsecho.core.records import Article
from newsecho.formats.entry_reader import ARTICLES_A_BATCH
from newsecho.formats.options import ReadOptions
from newsecho.formats.rows import Given, OnBad, read_given
from newsecho.lexicon.foreign_words import ForeignWords, news_language
from newsecho.text.headlines import headline, representative
from newsecho.vectors.loading import DEFAULT_MODEL, load_model
from newsecho.vectors.model import Model
from newsecho.window.indexer import Indexer
from newsecho.window.log import Upsert
from newsecho.window.profiles import Translate


class Story(msgspec.Struct, frozen=True):
    """The reports of one event.

    Attributes:
        id: The `story_id` of their matches.
        headline: The most representative of their titles, or of their first words if none has a title.
        articles: In order of arrival, each with its text cut to the opening.
    """

    id: str
    headline: str
    articles: tuple[Article, ...]


def load_translation(model: str | Path | Model, news_lang: str | None, progress: Progress = silent) -> Translate | None:
    """What lets reports in different languages share a story, or None. Only that needs the model to be loaded."""
    language = news_language(model.name if isinstance(model, Model) else str(model), news_lang)
    if language is None:
        return None
    return ForeignWords(model if isinstance(model, Model) else load_model(model, progress=progress), language).translate


def last_entries(articles: Iterable[Article], translate: Translate | None = None) -> list[Upsert]:
    """The entry of each article that is left after edits and deletions, in order of arrival and without its words."""
    indexer, held = Indexer(translate=translate), dict[str, Upsert]()
    for batch in batched(articles, ARTICLES_A_BATCH):
        for entry in indexer.index(batch):
            if isinstance(entry, Upsert):
                held[entry.id] = msgspec.structs.replace(entry, words="")
            else:
                del held[entry.id]
    return list(held.values())


def stories_of(entries: Iterable[Upsert]) -> list[Story]:
    """The entries' stories, in the order of their first articles."""
    members: dict[str, list[Article]] = {}
    for entry in entries:
        members.setdefault(entry.story_id, []).append(entry.article)
    return [Story(story_id, headline(representative(own)), tuple(own)) for story_id, own in members.items()]


def group_news(
    articles: Given[Article],
    model: str | Path | Model = DEFAULT_MODEL,
    *,
    news_lang: str | None = None,
    options: ReadOptions | None = None,
    on_bad: OnBad | None = None,
) -> list[Story]:
    """Group articles into the stories that a `Matcher` makes of them, given in this order.

    Args:
        articles: As in `Matcher.add_news`. Edits and deletions are applied.
        model: Matters only across languages. With "multilingual", or another model of several languages and a
            `news_lang`, reports in different languages can share a story.
        news_lang: The language that such a model translates into, such as "en".
        options: As in `Matcher.add_news`.
        on_bad: As in `Matcher.add_news`.

    Returns:
        The stories, in the order of their first articles.

    Raises:
        InputError: If an `Article` has a field of the wrong type, or a table has no column for a title or a text.
    """
    records = (article for rows in read_given(articles, Article, options, on_bad) for article in rows.records)
    return stories_of(last_entries(records, load_translation(model, news_lang)))
