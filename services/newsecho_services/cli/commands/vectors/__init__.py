"""`newsecho vectors`."""

import click

from newsecho_services.cli.commands.vectors.analogies import analogies
from newsecho_services.cli.commands.vectors.distil import distil
from newsecho_services.cli.commands.vectors.sweep import sweep
from newsecho_services.cli.commands.vectors.train import train


@click.group(commands=[train, distil, analogies, sweep])
def vectors() -> None:
    """Make and judge word vector models."""
