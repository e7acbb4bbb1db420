"""The `tokenize` stage."""

from collections.abc import Sequence

import numpy as np

from newsecho.batches.kinds import TokenizedPosts
from newsecho.core.records import Post, check_records
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.links import links_of
from newsecho.text.passages import LONG_POST, Passage, context_passages, message_passages
from newsecho.text.tokenizer import Tokenizer

# Later words of a longer post are left out.
MAX_POST_WORDS = 500


class Tokenize:
    """Cuts posts into passages and words, and finds their links. It needs no model."""

    def __init__(self) -> None:
        self._tokenize = Tokenizer()

    def run(self, posts: Sequence[Post], *, passages: bool = True) -> TokenizedPosts:
        """A deletion has no words. Raises InputError for a record that is no valid `Post`."""
        check_records(posts, Post)
        texts = ["" if post.deleted else post.text for post in posts]
        numbered, cases = tokenize_all(texts, MAX_POST_WORDS)
        further = self._passages(posts, np.diff(numbered.offsets).tolist()) if passages else []
        if further:
            more, more_cases = tokenize_all([one.text for one in further], MAX_POST_WORDS)
            numbered, cases = numbered.followed_by(more), np.append(cases, more_cases)
        links = {
            place: found
            for place, post in enumerate(posts)
            if (post.urls or "/" in post.text) and not post.deleted and (found := links_of(post))
        }
        return TokenizedPosts(list(posts), numbered.words, numbered.tokens, cases, numbered.offsets, links, further)

    def _passages(self, posts: Sequence[Post], lengths: list[int]) -> list[Passage]:
        found: list[Passage] = []
        for place, post in enumerate(posts):
            if post.context and not post.deleted:
                found += context_passages(place, post.context)
            if lengths[place] > LONG_POST:
                found += message_passages(place, post.text, self._tokenize)
        return found
