"""`--news F...` and `--posts F...`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

_FILE_FLAGS = ("--news", "--posts")


class FilesCommand(click.Command):
    """Lets a file option take several values, as a shell gives them for `--news *.jsonl`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        flag = None
        for argument in args:
            if argument.startswith("-") and argument != "-":
                flag = argument if argument in _FILE_FLAGS else None
            elif flag and spelled_out[-1] != flag:
                spelled_out.append(flag)
            spelled_out.append(argument)
        rest = super().parse_args(ctx, spelled_out)
        if [*ctx.params.get("news", ()), *ctx.params.get("posts", ())].count("-") > 1:
            raise click.UsageError("Standard input (-) can be read only once.", ctx)
        return rest


def files_option(name: str, *, required: bool = False) -> Callable[[_Command], _Command]:
    """`--news` or `--posts`, for a command whose class is `FilesCommand`."""
    return click.option(
        f"--{name}",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
        multiple=True,
        required=required,
        metavar="FILE...",
        help=f"Files of {name}, gzipped or not; - is standard input.",
    )
