"""`newsecho align rollback`."""

import json
from pathlib import Path

import click

from newsecho_services.cli.matcher_options import refreshed_option


@click.command()
@refreshed_option
@click.option("--to", metavar="VERSION", help="[default: the version before the live one]")
def rollback(refreshed: Path | None, to: str | None) -> None:
    """Withdraw the live refreshed version. Running services go back to the one before, or to none."""
    if refreshed is None:
        raise click.UsageError("Give --refreshed FOLDER.")

    from newsecho.lexicon.store import Store

    withdrawn, live = Store(refreshed).roll_back(to)
    click.echo(json.dumps({"version": live, "withdrawn": withdrawn}))
