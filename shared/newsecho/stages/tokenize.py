"""The `tokenize` stage."""

from collections.abc import Sequence

from newsecho.batches.kinds import TokenizedPosts
from newsecho.core.records import Post, check_records
from newsecho.text.links import links_of
from newsecho.text.numbering import number_words
from newsecho.text.tokenizer import Tokenizer

# Later words of a longer post are left out.
MAX_POST_WORDS = 500


class Tokenize:
    """Cuts posts into words and finds their links. It needs no model."""

    def __init__(self) -> None:
        self._tokenize = Tokenizer()

    def run(self, posts: Sequence[Post]) -> TokenizedPosts:
        """A deletion has no words. Raises InputError for a record that is no valid `Post`."""
        check_records(posts, Post)
        tokenize = self._tokenize
        texts = [[] if post.deleted else tokenize(post.text)[:MAX_POST_WORDS] for post in posts]
        links = {
            place: found
            for place, post in enumerate(posts)
            if (post.urls or "/" in post.text) and not post.deleted and (found := links_of(post))
        }
        return TokenizedPosts(list(posts), *number_words(texts), links)
