"""Progress on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import rich.progress

_Step = TypeVar("_Step")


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
    """A `Progress`: a bar on a terminal, one line elsewhere."""
    if not sys.stderr.isatty():
        sys.stderr.write(f"{description}...\n")
    with progress_bar() as bar:
        yield from bar.track(steps, description=description)
