"""The `tokenize` stage."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from newsecho.arrays import offsets_of
from newsecho.matching.batches import TokenizedPosts
from newsecho.record_checks import check_records
from newsecho.records import Post
from newsecho.text.links import find_links
from newsecho.text.tokenizer import Tokenizer

# Later words of a longer post are left out.
MAX_POST_WORDS = 500


class Tokenize:
    def __init__(self) -> None:
        self._tokenize = Tokenizer()

    def __call__(self, posts: Sequence[Post]) -> TokenizedPosts:
        check_records(posts, Post)
        tokenize = self._tokenize
        texts = [[] if post.deleted else tokenize(post.text)[:MAX_POST_WORDS] for post in posts]
        places: defaultdict[str, int] = defaultdict(count().__next__)
        offsets = offsets_of(texts)
        tokens = np.fromiter(map(places.__getitem__, chain.from_iterable(texts)), np.int32, offsets[-1])
        links = {
            place: found
            for place, post in enumerate(posts)
            if (post.urls or "/" in post.text) and not post.deleted and (found := [*post.urls, *find_links(post.text)])
        }
        return TokenizedPosts(list(posts), list(places), tokens, offsets, links)
