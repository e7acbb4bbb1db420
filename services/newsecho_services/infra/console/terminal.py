"""Messages and progress bars, on standard error."""

import re
import sys

import click

from newsecho.core.progress import progress_bar, show_progress

__all__ = ["complain", "printable", "progress_bar", "show_progress"]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """Text that cannot move the cursor, recolour the terminal or reverse what follows it."""
    return _CONTROL.sub(" ", text)


def complain(message: object) -> None:
    """Write one harmless line to standard error."""
    click.echo(printable(str(message)), file=sys.stderr)
