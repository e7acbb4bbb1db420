"""What a press on Right, Wrong, Move or Undo means for a post's marks."""

from collections import ChainMap
from collections.abc import Container
from typing import NamedTuple

from newsecho.core.errors import InputError
from newsecho.monitor.mention import Mention
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.story import Story
from newsecho_services.monitor.answers.requests import NotFoundError


class Marking(NamedTuple):
    """The marks that a post is to have."""

    mention: Mention
    # Each a story, the id of one of its articles, and whether the post is about it.
    grades: list[tuple[Story, str, bool]]
    # The articles of the post's other stories, whose marks stay.
    spared: Container[str]


def marking(counts: Monitor, post_id: str, article_id: str, right: bool | None, move_to: str | None) -> Marking:
    """The article stands for its story: the one that the post was matched to, or the one that it has moved to.

    Raises `NotFoundError` if the post or an article is gone, and InputError if a post that is not wrong is to move.
    """
    if move_to is not None and right is not False:
        raise InputError("move_to goes with right: false.")
    stories, mentions = counts.stories, counts.mentions_of(post_id)
    for mention in mentions:
        matched, present = stories[mention.decided.story_id], stories[mention.story_id]
        if article_id in matched.articles or article_id in present.articles:
            break
    else:
        raise NotFoundError("That post is not matched to that article any more.")
    spared = ChainMap(*(stories[other.decided.story_id].articles for other in mentions if other is not mention))
    if right is None:
        return Marking(mention, [], spared)
    if move_to is None:
        story, meant = (matched, mention.decided) if article_id in matched.articles else (present, mention)
        grade = story, meant.article_id, right
    elif target := counts.story_of(move_to):
        grade = target, move_to, True
    else:
        raise NotFoundError("There is no such article, or it is too old to take posts.")
    left = [] if grade[0] is matched else [(matched, mention.decided.article_id, False)]
    return Marking(mention, [*left, grade], spared)
