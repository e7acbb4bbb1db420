"""`newsecho vectors train`."""

import sys
from pathlib import Path
from typing import Any

import click

from newsecho_services.cli.commands.vectors import training_options as shared
from newsecho_services.cli.options import OutputPath, refuse_to_replace
from newsecho_services.infra.console.file_options import FilesCommand


@click.command(cls=FilesCommand, context_settings={"show_default": True})
@click.option("--out", type=OutputPath(), required=True, help="A fastText .bin, or words alone as a .vec.")
@click.option("--dim", type=shared.DIMENSIONS, default=shared.DEFAULTS.dim)
@click.option("--window", type=shared.WINDOWS, default=shared.DEFAULTS.window, help="Words on each side.")
@click.option("--epochs", type=shared.EPOCHS, default=shared.DEFAULTS.epochs)
@click.option("--learning-rate", type=shared.RATES, default=shared.DEFAULTS.learning_rate, help="Decays linearly to 0.")
@shared.training_options
def train(out: Path, **options: Any) -> None:
    """Train fastText or word2vec vectors.

    TEXT is a file with a document on each line (plain, .gz, .bz2 or .xz), or WikiExtractor's output.
    """
    sources, settings = shared.split_options(options)
    refuse_to_replace(out, *sources.texts, *sources.posts, *sources.news)

    from newsecho.offline.training.trainer import save_model, train_on
    from newsecho_services.infra.console.files import InputFiles
    from newsecho_services.infra.console.terminal import complain

    files = InputFiles()
    with sources.corpus(files) as corpus:
        model = train_on(corpus, settings, verbose=sys.stderr.isatty())
    save_model(model, out)
    complain(f"Wrote {out}: {len(model.words):,} words in {settings.dim} dimensions.")
    files.exit_if_any_bad()
