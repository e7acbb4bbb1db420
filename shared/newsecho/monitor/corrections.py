"""What a user's marks mean for the counts: a post marked Wrong leaves its story, and so do its copies."""

import re
from collections.abc import Container, Iterable, Mapping

from newsecho.core.records import Post
from newsecho.monitor.mention import Mention
from newsecho.text.links import LINK

# Whether a post is about an article, by the article's id.
Grades = Mapping[str, bool]

_REPOST = re.compile(r"\s*rt @[\w.@-]+:")


class Corrections:
    """A mark on an article holds for its whole story. A post that is also right for another story moves there.

    A marked post has a `reply_to` or `quote_of` only if it inherited its match.
    """

    def __init__(self, marks: Iterable[tuple[Post, Grades]] = ()) -> None:
        self._by_post = {post.id: (post, grades) for post, grades in marks}
        self._by_copy: dict[tuple[str, str | None], list[Grades]] = {}
        # Those of any mark, and those that a post was marked wrong for.
        self.articles = {article for _, grades in self._by_post.values() for article in grades}
        self.wrong_articles: set[str] = set()
        # Copies follow a post that has moved, rather than one that has only left.
        for post, grades in sorted(self._by_post.values(), key=lambda mark: (not any(mark[1].values()), mark[0].id)):
            if wrong := [article for article, right in grades.items() if not right]:
                self.wrong_articles.update(wrong)
                if words := _words(post.text):
                    self._by_copy.setdefault((words, post.reply_to or post.quote_of), []).append(grades)

    def differences(self, other: "Corrections") -> set[str]:
        """The articles of the marks that only one of the two has."""
        pairs = ((self._by_post.get(key), other._by_post.get(key)) for key in self._by_post | other._by_post)
        return {article for pair in pairs if pair[0] != pair[1] for mark in pair if mark for article in mark[1]}

    def own(self, mention: Mention) -> Grades:
        """The marks on the post itself, unless it has been edited since."""
        post, grades = self._by_post.get(mention.post_id, (None, {}))
        return grades if post and post.text == mention.text else {}

    def of_post(self, post_id: str) -> Grades:
        """The marks on a post, which outlast its place in the history."""
        return self._by_post[post_id][1] if post_id in self._by_post else {}

    def deciding(self, mention: Mention, story: Container[str]) -> Grades | None:
        """The marks that say whether a post belongs with these articles: its own, or else those on a copy."""
        if grade_in(own := self.own(mention), story) is not None:
            return own
        copied = self._by_copy.get((_words(mention.text), mention.parent), ())
        return next((grades for grades in copied if grade_in(grades, story) is False), None)

    def grade(self, mention: Mention, story: Container[str]) -> bool | None:
        """What those marks say."""
        return grade_in(self.deciding(mention, story) or {}, story)


def grade_in(grades: Grades, story: Container[str]) -> bool | None:
    """Whether the marks call a post right for a story, given as its articles' ids. None if they do not say."""
    found = [right for article, right in grades.items() if article in story]
    return any(found) if found else None


def _words(text: str) -> str:
    """Copies differ in case, spacing, a repost's prefix and shortened links."""
    text = text.casefold()
    if prefix := _REPOST.match(text):
        text = text[prefix.end() :]
    return " ".join((LINK.sub(" ", text) if "/" in text else text).split())
