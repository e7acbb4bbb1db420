"""Whether two records with one id are versions of one post or article."""

from enum import IntEnum
from typing import Any

from newsecho.core.records import Article, Post
from newsecho.text.links import same_page
from newsecho.text.subjects import same_article, same_words


class Likeness(IntEnum):
    """How a record compares with an earlier one that has its id."""

    # By another author, or at another address.
    OTHER = 0
    # Its words are unrelated, and there is nothing else to go by.
    UNRELATED = 1
    # It has the other's author or time but not its words, or its words at another time.
    DOUBTFUL = 2
    SIMILAR = 3
    SAME = 4


def likeness_of(earlier: Any, record: Post | Article, *, by_words: bool = True) -> Likeness:
    """Without `by_words`, two posts' words are not compared, which is the costly part."""
    if earlier == record:
        return Likeness.SAME
    return _post_likeness(earlier, record, by_words) if isinstance(record, Post) else _article_likeness(earlier, record)


def _post_likeness(earlier: Post, post: Post, by_words: bool) -> Likeness:
    same_author, same_time = _agree(_handle(earlier), _handle(post)), _agree(earlier.created_at, post.created_at)
    if same_time and post.created_until:
        # Sharing a day shows nothing.
        same_time = None
    is_repeat = earlier.text == post.text and (post.text or earlier.context == post.context) and same_time is not False
    # One export may give an author's number, and another the name.
    if same_author is False and not (is_repeat and same_time):
        return Likeness.OTHER
    is_edit = (post.edited_at or earlier.edited_at) and (same_author or same_time is not False)
    if is_repeat or is_edit or post.deleted or (same_author and same_time):
        return Likeness.SAME
    if by_words and same_words(earlier.text, post.text):
        return Likeness.SIMILAR if same_author or same_time is not False else Likeness.DOUBTFUL
    # One account's exports have only the author in common.
    return Likeness.DOUBTFUL if same_time or (same_author and same_time is None) else Likeness.UNRELATED


def _handle(post: Post) -> str | None:
    return post.author and post.author.removeprefix("@").casefold()


def _article_likeness(earlier: Article, article: Article) -> Likeness:
    if article.deleted:
        return Likeness.SAME
    on_one_page = are_on_one_page(earlier, article)
    if same_article(earlier, article):
        return Likeness.SAME if on_one_page or _agree(earlier.title, article.title) else Likeness.SIMILAR
    if on_one_page is not None or _agree(earlier.source, article.source) is False:
        return Likeness.OTHER
    return Likeness.UNRELATED


def are_on_one_page(one: Article, other: Article) -> bool | None:
    """None unless both have a link."""
    return same_page(one.url, other.url) if one.url and other.url else None


def _agree(one: object, other: object) -> bool | None:
    """None unless both are known."""
    return one == other if one and other else None
