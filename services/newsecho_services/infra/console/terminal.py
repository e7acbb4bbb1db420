"""Messages and progress bars, on standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    import rich.progress

_Step = TypeVar("_Step")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """Text that cannot move the cursor, recolour the terminal or reverse what follows it."""
    return _CONTROL.sub(" ", text)


def complain(message: object) -> None:
    click.echo(printable(str(message)), file=sys.stderr)


def progress_bar(*, shown: bool = True) -> "rich.progress.Progress":
    """A bar that draws only on a terminal, and leaves nothing behind."""
    import rich.console
    import rich.progress

    return rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        disable=not (shown and sys.stderr.isatty()),
        transient=True,
        redirect_stdout=False,
    )


def show_progress(steps: Sequence[_Step], description: str, /) -> Iterable[_Step]:
    """The library's `Progress`: a bar on a terminal, one line elsewhere."""
    if not sys.stderr.isatty():
        complain(f"{description}...")
    with progress_bar() as bar:
        yield from bar.track(steps, description=description)
