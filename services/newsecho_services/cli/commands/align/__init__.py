"""`newsecho align`."""

import click

from newsecho_services.cli.commands.align.fit import fit


@click.group(commands=[fit])
def align() -> None:
    """Join a space of post vectors to a space of news vectors."""
