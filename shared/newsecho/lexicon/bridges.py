"""Which bridge each post takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.iteration import Progress, silent
from newsecho.core.settings import Bridging
from newsecho.lexicon.foreign_words import ForeignWords, news_language
from newsecho.lexicon.post_space import PostSpace
from newsecho.lexicon.store import LiveLexicon, Store
from newsecho.lexicon.translations import beside_words, in_place_of_words
from newsecho.text.languages import primary_language
from newsecho.vectors.loading import load_model
from newsecho.vectors.model import Model


@dataclass(frozen=True)
class Bridges:
    """The ways in which posts' words are read as the news's: by a matrix, by translation, or as refreshed."""

    # By the posts' language. The one under None takes every post that no other does.
    post_spaces: Mapping[str | None, PostSpace] = field(default_factory=dict)
    # For the posts that no post space takes.
    foreign_words: ForeignWords | None = None
    refreshed: LiveLexicon | None = None

    @classmethod
    def load(cls, bridging: Bridging, model: Model, progress: Progress = silent) -> Self | None:
        """None if every word is taken as it is spelled."""
        spaces = {
            primary_language(language): PostSpace(load_model(post_model, progress=progress), model, Path(matrix))
            for language, (post_model, matrix) in bridging.post_models.items()
        }
        language = news_language(model.name, bridging.news_lang)
        foreign = ForeignWords(model, language) if language else None
        folder = bridging.refreshed
        refreshed = LiveLexicon(Store(Path(folder)), model, bridging.notify) if folder else None
        return cls(spaces, foreign, refreshed) if spaces or foreign or refreshed else None

    def describe(self) -> dict[str, str]:
        """What replicas must share, by the name of its option. The refreshed version is meant to change."""
        matrices = sorted(f"{language or '*'}={space.version}" for language, space in self.post_spaces.items())
        language = self.foreign_words.language if self.foreign_words else "none"
        return {"matrix": " ".join(matrices) or "none", "news-lang": language}

    def reread(self, batch: EmbeddedPosts, table_rows: int) -> EmbeddedPosts:
        """The batch with its words as the news has them. `table_rows` is the length of the model's table."""
        tags = [post.lang for post in batch.posts]
        primary = {tag: primary_language(tag) or "" for tag in set(tags)}
        languages = np.array(list(map(primary.__getitem__, tags)), np.object_)
        left, versions = np.ones(len(tags), np.bool_), dict[int, str]()
        for language, space in sorted(self.post_spaces.items(), key=lambda pair: pair[0] is None):
            posts = left if language is None else languages == language
            batch, left = in_place_of_words(batch, posts, space, table_rows), left & ~posts
            versions |= dict.fromkeys(np.flatnonzero(posts).tolist(), space.version)
        # Asked once, so that the whole batch has one version.
        if self.refreshed and (lexicon := self.refreshed.current()):
            batch = beside_words(batch, left, lexicon, table_rows)
            versions |= dict.fromkeys(np.flatnonzero(left).tolist(), lexicon.version)
        if self.foreign_words:
            posts = left & (languages != self.foreign_words.language)
            batch = beside_words(batch, posts, self.foreign_words, table_rows)
        return replace(batch, alignments=versions)
