"""What the commands' groups of options are made with."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]
Option = Callable[[Command], Command]

jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), help="Processes for large files, on Linux. [default: the cores, up to 4]"
)


def setting(flag: str, *names: str, **attributes: Any) -> Option:
    """An option that can also come from the environment: `--kafka-tls` from NEWSECHO_KAFKA_TLS."""
    variable = f"NEWSECHO_{flag.partition('/')[0].upper().replace('-', '_')}"
    return click.option(f"--{flag}", *names, envvar=variable, show_envvar=True, show_default=True, **attributes)


def with_options(options: Sequence[Option], command: Command) -> Command:
    """The command with these options, listed in this order in its help."""
    for option in reversed(options):
        command = option(command)
    return command


class OutputPath(click.Path):
    """A file that can be written, checked before the work starts."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        """The path, or a usage error if no file can be written there."""
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            self.fail(f"{path.parent} is not a folder that can be written to.", param, ctx)
        # The finished file is renamed into place, which would replace a device or a pipe.
        if path.exists() and not path.is_file():
            self.fail(f"{path} is not an ordinary file.", param, ctx)
        return path


def refuse_to_replace(out: Path, *inputs: str | Path | None) -> None:
    """Raise a usage error if the output is one of the inputs."""
    if out.exists() and any(Path(name).exists() and out.samefile(name) for name in filter(None, inputs)):
        raise click.UsageError(f"--out {out} is also an input, and would be replaced.")
