"""Messages and progress bars, on standard error."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator

import click

from newsecho.core.progress import progress_bar, show_progress

__all__ = ["complain", "file_progress", "printable", "progress_bar", "show_progress"]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """Text that cannot move the cursor, recolour the terminal or reverse what follows it."""
    return _CONTROL.sub(" ", text)


@contextlib.contextmanager
def file_progress(name: str, *, shown: bool) -> Iterator[Callable[[int | None, int | None], object]]:
    """Gives a function that takes the bytes read and the file's size. The library is loaded only to draw a bar."""
    if not (shown and sys.stderr.isatty()):
        yield lambda done, size: None
        return
    with progress_bar() as progress:
        task = progress.add_task(printable(name), total=None)
        yield lambda done, size: progress.update(task, completed=done, total=size)


def complain(message: object) -> None:
    """Write one harmless line to standard error."""
    click.echo(printable(str(message)), file=sys.stderr)
