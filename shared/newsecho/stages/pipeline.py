"""The stages in order. Every driver runs them through this, and so slices, meters and isolates failures alike."""

import contextlib
import enum
import traceback
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from newsecho.batches.kinds import Decisions, EmbeddedPosts, Failure, ShortlistedPosts, TokenizedPosts
from newsecho.core.errors import NewsechoError
from newsecho.core.records import Post
from newsecho.stages.embed import Embed
from newsecho.stages.prefilter import Prefilter
from newsecho.stages.score import Score
from newsecho.stages.setup import Setup
from newsecho.stages.slicing import joined, slice_shortlisted, slices
from newsecho.stages.tokenize import Tokenize
from newsecho.window.window import Window

# What a stage reads.
Batch = list[Post] | TokenizedPosts | EmbeddedPosts | ShortlistedPosts


class Stage(enum.StrEnum):
    """The stages that a post passes through, in order."""

    TOKENIZE = "tokenize"
    EMBED = "embed"
    PREFILTER = "prefilter"
    SCORE = "score"


class Mode(enum.Enum):
    """Whether news can still come after the posts."""

    # All the news is there from the start, and stays.
    REPLAY = enum.auto()
    # News comes and expires, so decisions carry the term keys by which the look-back finds their posts again.
    LIVE = enum.auto()


class Meter(Protocol):
    """Told of each stage's work. The library reads no clock, so timing it is the driver's part."""

    def working(self, stage: str, records: int) -> contextlib.AbstractContextManager[None]:
        """Encloses a stage's work on that many records."""


class Pipeline:
    """Runs any batch through the stages that it has yet to pass. It remembers nothing of a post.

    A stage is made when it is first needed. So `tokenize` alone needs no setup, and only `prefilter` a window.
    """

    def __init__(
        self, setup: Setup | None, window: Window | None = None, mode: Mode = Mode.REPLAY, meter: Meter | None = None
    ) -> None:
        self.window = window
        self.tokenize = Tokenize()
        self._setup, self._mode, self._meter = setup, mode, meter

    @property
    def setup(self) -> Setup:
        """The model, calibration and settings."""
        if self._setup is None:
            raise RuntimeError("This pipeline was made to tokenize only.")
        return self._setup

    @cached_property
    def embed(self) -> Embed:
        """The `embed` stage."""
        return self.setup.embed()

    @property
    def prefilter(self) -> Prefilter:
        """The `prefilter` stage, on whichever window is now in use."""
        if self.window is None:
            raise RuntimeError("This pipeline has no window.")
        return self.setup.prefilter(self.window)

    @cached_property
    def score(self) -> Score:
        """The `score` stage."""
        return self.setup.score()

    def decide(self, posts: Sequence[Post], only: int | None = None) -> Decisions:
        """The posts' decisions as one batch. Given `only`, the article in that slot is the sole candidate."""
        results = list(self.run(list(posts), Stage.SCORE, only))
        parts = [result for result in results if isinstance(result, Decisions)]
        if len(results) == len(parts) == 1:
            return parts[0]
        return joined(parts, [result for result in results if isinstance(result, Failure)])

    def embedded(self, posts: Sequence[Post]) -> EmbeddedPosts:
        """The posts' words and vectors as one batch, for a caller that weighs them itself."""
        return self.embed.run(self.tokenize.run(posts))

    def run(self, batch: Batch, last: Stage, only: int | None = None) -> Iterator[Batch | Decisions | Failure]:
        """What `last` makes of the batch, in order and in as many parts as memory needs.

        A post that makes a stage raise an error comes out alone, as a `Failure`, and costs no other post its result.
        """
        stage, posts = _stage_for(batch), batch if isinstance(batch, list) else batch.posts
        if stage == Stage.EMBED and isinstance(batch, TokenizedPosts):
            parts = slices(batch, self.setup.settings)
            if len(parts) > 1:
                for some in parts:
                    yield from self.run(posts[some], last, only)
                return
        try:
            with self._meter.working(stage, len(posts)) if self._meter else contextlib.nullcontext():
                result = self._step(batch, only)
        except (NewsechoError, OSError, MemoryError):
            raise
        except Exception as error:
            if not posts:
                raise
            yield from self._isolate(batch, posts, last, only, _cause(stage, error))
            return
        if stage == last or isinstance(result, Decisions):
            yield result
        else:
            yield from self.run(result, last, only)

    def _step(self, batch: Batch, only: int | None) -> Batch | Decisions:
        match batch:
            case ShortlistedPosts():
                decisions = self.score.run(batch)
                decisions.keys = batch.keys
                return decisions
            case EmbeddedPosts():
                shortlisted = self.prefilter.run(batch, only)
                shortlisted.keys = batch.term_keys(batch.terms) if self._mode is Mode.LIVE else []
                return shortlisted
            case TokenizedPosts():
                return self.embed.run(batch)
        return self.tokenize.run(batch)

    def _isolate(
        self, batch: Batch, posts: list[Post], last: Stage, only: int | None, cause: str
    ) -> Iterator[Batch | Decisions | Failure]:
        """The batch is halved until the culprit is alone."""
        if len(posts) == 1:
            yield Failure(posts[0], cause)
            return
        for half in slice(len(posts) // 2), slice(len(posts) // 2, None):
            # Until `prefilter`, a batch's posts share its words, so the earlier stages are run again.
            part = slice_shortlisted(batch, half) if isinstance(batch, ShortlistedPosts) else posts[half]
            yield from self.run(part, last, only)


def _stage_for(batch: Batch) -> Stage:
    readers: dict[type, Stage] = {
        TokenizedPosts: Stage.EMBED,
        EmbeddedPosts: Stage.PREFILTER,
        ShortlistedPosts: Stage.SCORE,
    }
    return readers.get(type(batch), Stage.TOKENIZE)


def _cause(stage: Stage, error: Exception) -> str:
    # The error's own words could quote the post.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{stage} failed with {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
