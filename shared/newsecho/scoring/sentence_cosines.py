"""How near a post is to an article's opening, as a sentence encoder reads them."""

import functools
import html
import os
from importlib.util import find_spec

import regex

from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError, NewsechoError
from newsecho.core.records import Article
from newsecho.text.english import is_english
from newsecho.text.links import LINK
from newsecho.text.outlets import headline_of
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.tokenizer import without_address
from newsecho.vectors.encoder import MULTILINGUAL_MINILM, Encoder, OnnxEncoder, TorchEncoder

# The cost grows with the tokens, and an article's next 80 measured no better.
_MAX_TOKENS = 48
_MAX_CHARACTERS = 400
# An opening is read whole for about a headline's length, and then only for its new content words, up to so many in all.
# That takes a third fewer tokens, and measured as well.
_WHOLE_WORDS, _OPENING_WORDS = 12, 24
# Each vector takes 1.5 kB. Articles have a cache of their own, or a burst of posts would push them out.
_CACHED_POSTS, _CACHED_ARTICLES = 20_000, 50_000
# Each mark would be a token, and says little of the subject.
_MARKS = regex.compile(r"[^\w\s%$'’.,-]+|(?<!\d)[.,-]+|[.,-]+(?!\d)")


def can_run(repository: str) -> bool:
    """Whether what runs that encoder is installed. The multilingual one needs the `torch` extra."""
    return repository != MULTILINGUAL_MINILM or all(map(find_spec, ("torch", "transformers")))


class SentenceCosines:
    """Encodes texts as they are needed, and remembers the recent ones. Raises ModelError if the encoder cannot be had.

    The multilingual MiniLM reads any language. Any other encoder is taken to read English alone.
    """

    def __init__(self, repository: str) -> None:
        self.repository, self._reads_all = repository, repository == MULTILINGUAL_MINILM
        # By process id: a forked worker cannot share the pipe to an encoder's own process.
        self._encoders: dict[int, Encoder] = {}
        self._encoder()
        self._post_vector = functools.lru_cache(_CACHED_POSTS)(self._encode)
        self._article_vector = functools.lru_cache(_CACHED_ARTICLES)(self._encode)
        self._post_text = functools.lru_cache(_CACHED_POSTS)(self._readable)
        self._opening = functools.lru_cache(_CACHED_ARTICLES)(self._readable_opening)

    def can_read(self, text: str) -> bool:
        """Whether the encoder knows the language of a post."""
        return self._post_text(text[:_MAX_CHARACTERS]) is not None

    def can_read_article(self, article: Article) -> bool:
        """The same for an article."""
        return self._opening_of(article) is not None

    def between(self, text: str, article: Article) -> float:
        """The cosine of a post and an article that can both be read."""
        post = self._post_vector(self._post_text(text[:_MAX_CHARACTERS]))
        return float(post @ self._article_vector(self._opening_of(article)))

    def _readable(self, text: str) -> str | None:
        plain = _plain(text)
        return plain if self._reads_all or is_english(plain) else None

    def _opening_of(self, article: Article) -> str | None:
        return self._opening(article.title, article.text, article.source, article.url)

    def _readable_opening(self, title: str, text: str, source: str | None, url: str | None) -> str | None:
        opening = self._readable(f"{headline_of(Article('', title, source=source, url=url))} {text}")
        return opening and _condensed(opening)

    def _encode(self, text: str) -> Floats:
        # One at a time: 8-bit activations are scaled by batch, so neighbours would change a post's score.
        return self._encoder().encode([text])[0]

    def _encoder(self) -> Encoder:
        if os.getpid() not in self._encoders:
            try:
                self._encoders[os.getpid()] = (
                    TorchEncoder(self.repository, max_tokens=_MAX_TOKENS)
                    if self._reads_all
                    else OnnxEncoder(self.repository, max_tokens=_MAX_TOKENS, threads=1)
                )
            except NewsechoError as error:
                raise ModelError(f"{error} With --no-verify, matching needs no sentence encoder.") from error
        return self._encoders[os.getpid()]


def _plain(text: str) -> str:
    return " ".join(_MARKS.sub(" ", LINK.sub(" ", html.unescape(without_address(text[:_MAX_CHARACTERS])))).split())


def _condensed(opening: str) -> str:
    kept, seen = list[str](), set[str]()
    for word in opening.split():
        # In capitals, "US" and "WHO" are no stop words.
        is_content = word.lower() not in STOP_WORDS or (word.isupper() and len(word) > 1)
        if len(kept) < _WHOLE_WORDS or (is_content and word.lower() not in seen):
            kept.append(word)
        seen.add(word.lower())
    return " ".join(kept[:_OPENING_WORDS])
