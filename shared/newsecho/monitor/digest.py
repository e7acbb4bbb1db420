"""What the posts about a story say: the top posts and the distinctive words."""

import heapq
from collections import Counter
from collections.abc import Sequence

from newsecho.monitor.timeline import Mention
from newsecho.text.idf import general_idf
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.model import Model

# Both read an even sample of a large story.
_POSTS_COMPARED, _POSTS_READ = 5000, 300
_WORDS_A_POST = 60


def top_posts(mentions: Sequence[Mention], count: int) -> list[tuple[Mention, int]]:
    """One post for each text, with how many authors posted it: most repeated first, then by score.

    An author appears once, and a bare link, though certain, comes after the posts that say something.
    """
    firsts: dict[str, Mention] = {}
    authors: dict[str, set[str]] = {}
    for mention in _sample(mentions, _POSTS_COMPARED):
        firsts.setdefault(mention.text, mention)
        authors.setdefault(mention.text, set()).add(mention.author_key)
    order = sorted(firsts.values(), key=lambda one: (-len(authors[one.text]), one.via == "link", -one.score))
    top: dict[str, Mention] = {}
    for mention in order:
        top.setdefault(mention.author_key, mention)
        if len(top) == count:
            break
    if len(mentions) >= _POSTS_COMPARED:
        authors = {mention.text: set() for mention in top.values()}
        for mention in mentions:
            if mention.text in authors:
                authors[mention.text].add(mention.author_key)
    return [(mention, len(authors[mention.text])) for mention in top.values()]


class DistinctiveWords:
    """The words that many authors use of a story and that are rare in general."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tokenize = Tokenizer()

    def choose(self, mentions: Sequence[Mention], count: int) -> list[str]:
        """Up to `count` of them, the most distinctive first."""
        spellings: Counter[str] = Counter()
        authors: dict[str, set[str]] = {}
        for mention in _sample(mentions, _POSTS_READ):
            words = self._tokenize(mention.text)[:_WORDS_A_POST]
            spellings.update(words)
            for word in words:
                authors.setdefault(term_of(word), set()).add(mention.author_key)
        commonest = {term_of(word): word for word, _ in reversed(spellings.most_common())}
        # A word of one author alone is a quotation, which would outlive the post in an alert.
        words = sorted(word for term, word in commonest.items() if len(authors[term]) > 1 and not word.isdigit())
        idf = general_idf(self._model.surprisal(self._model.rows(words))).tolist()
        weights = {word: len(authors[term_of(word)]) * idf for word, idf in zip(words, idf, strict=True)}
        return heapq.nlargest(count, words, key=weights.__getitem__)


def _sample(mentions: Sequence[Mention], size: int) -> Sequence[Mention]:
    return mentions[:: len(mentions) // size + 1]
