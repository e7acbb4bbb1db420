"""`newsecho align words`."""

import json
from pathlib import Path

import click

from newsecho.core.errors import InputError
from newsecho_services.cli.matcher_options import model_option, refreshed_option
from newsecho_services.infra.console.terminal import complain, show_progress


@click.command(short_help="Print the live refreshed version's new words.")
@refreshed_option
@model_option
def words(refreshed: Path | None, model: str) -> None:
    """Print the live refreshed version's new words and their meanings as JSON Lines, commonest first."""
    if refreshed is None:
        raise click.UsageError("Give --refreshed FOLDER.")

    from newsecho.lexicon.store import LiveLexicon, Store
    from newsecho.vectors.loading import load_model

    lexicon = LiveLexicon(Store(refreshed), load_model(model, progress=show_progress), complain).current()
    if lexicon is None:
        raise InputError("`newsecho align refresh` publishes one.")
    for word, meaning in lexicon.meanings.items():
        click.echo(json.dumps({"word": word, "meaning": meaning}, ensure_ascii=False))
