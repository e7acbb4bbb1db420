"""What the posts about a story say: the top posts and the distinctive words."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence

from newsecho.monitor.mention import Mention
from newsecho.text.idf import general_idf
from newsecho.text.terms import term_of
from newsecho.text.tokenizer import Tokenizer
from newsecho.vectors.model import Model

# Both read an even sample of a large story.
_POSTS_COMPARED, _POSTS_READ = 5000, 300
_WORDS_A_POST = 60


def top_posts(mentions: Sequence[Mention], count: int | None = None) -> list[Mention]:
    """One post for each text: the one that most authors posted first, then the most liked and reposted, the surest.

    An author appears once. A bare link, though certain, and a reply come after the posts that say what they are about.
    A repost with no text has nothing to show.
    """
    sample = [one for one in _sample(mentions, _POSTS_COMPARED) if one.text or not one.quote_of]
    authors = authors_by_text(sample)
    firsts: dict[str, Mention] = {}
    for mention in sample:
        if mention.reactions > firsts.setdefault(mention.text, mention).reactions:
            firsts[mention.text] = mention
    top: dict[str, Mention] = {}
    for mention in sorted(
        firsts.values(),
        key=lambda one: (one.parent is not None, -authors[one.text], -one.reactions, one.via == "link", -one.score),
    ):
        top.setdefault(mention.author_key, mention)
    return list(top.values())[:count]


def authors_by_text(mentions: Iterable[Mention]) -> Counter[str]:
    """How many distinct authors posted each text. Posts with none are not copies of one another."""
    return Counter([text for text, _ in {(one.text, one.author_key) for one in mentions if one.text}])


class DistinctiveWords:
    """The words that many authors use of a story and that are rare in general."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tokenize = Tokenizer()

    def choose(self, mentions: Sequence[Mention], count: int, headlines: Iterable[str] = ()) -> list[str]:
        """Up to `count` of them, the most distinctive first, and none that the headlines have."""
        spellings: Counter[str] = Counter()
        authors: dict[str, set[str]] = {}
        for mention in _sample(mentions, _POSTS_READ):
            words = self._tokenize(mention.text)[:_WORDS_A_POST]
            spellings.update(words)
            for word in words:
                authors.setdefault(term_of(word), set()).add(mention.author_key)
        for headline in headlines:
            authors |= {term_of(word): set() for word in self._tokenize(headline)}
        commonest = {term_of(word): word for word, _ in reversed(spellings.most_common())}
        # A word of one author alone is a quotation, which would outlive the post in an alert.
        words = sorted(word for term, word in commonest.items() if len(authors[term]) > 1 and not word.isdigit())
        idf = general_idf(self._model.surprisal(self._model.rows(words))).tolist()
        weights = {word: len(authors[term_of(word)]) * idf for word, idf in zip(words, idf, strict=True)}
        return heapq.nlargest(count, words, key=weights.__getitem__)


def _sample(mentions: Sequence[Mention], size: int) -> Sequence[Mention]:
    return mentions[:: len(mentions) // size + 1]
