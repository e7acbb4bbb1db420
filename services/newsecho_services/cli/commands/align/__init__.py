"""`newsecho align`."""

import click

from newsecho_services.cli.commands.align.fit import fit
from newsecho_services.cli.commands.align.refresh import refresh
from newsecho_services.cli.commands.align.rollback import rollback
from newsecho_services.cli.commands.align.words import words


@click.group(commands=[fit, refresh, rollback, words])
def align() -> None:
    """Join a space of post vectors to a space of news vectors."""
