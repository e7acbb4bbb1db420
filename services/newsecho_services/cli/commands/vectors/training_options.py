"""What `train` and `sweep` share: the text to learn from, and the settings that are not swept."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from newsecho.offline.settings import TrainingSettings
from newsecho_services.cli.options import Command, with_options
from newsecho_services.infra.console.file_options import files_option, reading_settings
from newsecho_services.infra.console.terminal import complain

if TYPE_CHECKING:
    from newsecho.offline.training.corpus import Corpus
    from newsecho_services.infra.console.files import InputFiles


DEFAULTS = TrainingSettings()
DIMENSIONS = click.IntRange(2, 4096)
WINDOWS = click.IntRange(1, 1000)
EPOCHS = click.IntRange(1, 100_000)
RATES = click.FloatRange(0, 10, min_open=True)

_OPTIONS = [
    click.argument("texts", metavar="[TEXT]...", nargs=-1, type=click.Path(exists=True, path_type=Path)),
    files_option("posts"),
    files_option("news"),
    click.option(
        "--preprocess",
        type=click.Choice(["matcher", "study"]),
        default="matcher",
        help="matcher: the words that matching sees. study: punctuation as tokens, each digit spelled out.",
    ),
    click.option(
        "--digits-in",
        type=click.Choice(["pt", "en", "es", "fr"]),
        default="pt",
        help="The language in which --preprocess study spells digits.",
    ),
    click.option(
        "--stop-words/--no-stop-words",
        default=True,
        help="Keep stop words as context. Matching drops them either way.",
    ),
    click.option("--architecture", type=click.Choice(["skipgram", "cbow"]), default=DEFAULTS.architecture),
    click.option("--subwords/--no-subwords", default=True, help="fastText, or plain word2vec."),
    click.option("--min-n", type=click.IntRange(1, 20), default=DEFAULTS.min_n, help="Shortest subword."),
    click.option("--max-n", type=click.IntRange(1, 20), default=DEFAULTS.max_n, help="Longest subword."),
    click.option("--min-count", type=click.IntRange(1, 10**9), default=DEFAULTS.min_count, help="Rarer words are cut."),
    click.option(
        "--negatives", type=click.IntRange(1, 1000), default=DEFAULTS.negatives, help="Samples for each pair."
    ),
    click.option(
        "--subsample",
        type=click.FloatRange(0, 1, min_open=True),
        default=DEFAULTS.subsample,
        help="Words more frequent than this are sometimes skipped.",
    ),
    click.option(
        "--threads",
        type=click.IntRange(1, 1024),
        default=os.cpu_count() or 1,
        help="One thread gives the same model every time.",
    ),
]


def training_options(command: Command) -> Command:
    """Adds the options that `train` and `sweep` share."""
    return with_options(_OPTIONS, command)


@dataclass(frozen=True)
class TextSources:
    """The files to learn from, and how their text is cut into words."""

    texts: tuple[Path, ...]
    posts: tuple[str, ...]
    news: tuple[str, ...]
    preprocess: str
    digits_in: str
    stop_words: bool

    @contextlib.contextmanager
    def corpus(self, files: "InputFiles") -> Iterator["Corpus"]:
        """Their words, spooled for as long as the block runs."""
        from newsecho.offline.training.corpus import spooled

        with spooled(map(self._tokenizer(), self._documents(files))) as corpus:
            complain(f"Read {corpus.counts.total():,} words, {len(corpus.counts):,} of them distinct.")
            yield corpus

    def _tokenizer(self) -> Callable[[str], list[str]]:
        from newsecho.offline.training.corpus import StudyTokenizer
        from newsecho.text.tokenizer import Tokenizer

        if self.preprocess == "study":
            return StudyTokenizer(self.digits_in).tokenize
        return Tokenizer(frozenset()) if self.stop_words else Tokenizer()

    def _documents(self, files: "InputFiles") -> Iterator[str]:
        from newsecho.core.records import Article, Post
        from newsecho.formats.text_files import read_documents

        for path in self.texts:
            yield from read_documents(path, reading_settings().get("encoding"))
        for articles in files.batches(self.news, Article):
            yield from (f"{article.title} {article.text}" for article in articles)
        for posts in files.batches(self.posts, Post):
            yield from (post.text for post in posts)


def split_options(options: dict[str, Any]) -> tuple[TextSources, TrainingSettings]:
    """A command's options, which are named after the fields of these two."""
    sources = TextSources(**{name: options.pop(name) for name in TextSources.__dataclass_fields__})
    if not (sources.texts or sources.posts or sources.news):
        raise click.UsageError("Give text files, a WikiExtractor folder, --posts or --news.")
    if sources.preprocess == "study" and not sources.stop_words:
        raise click.UsageError("--preprocess study keeps every word, so it cannot take --no-stop-words.")
    settings = TrainingSettings(**options)
    if settings.min_n > settings.max_n:
        raise click.UsageError("--min-n is above --max-n.")
    return sources, settings
