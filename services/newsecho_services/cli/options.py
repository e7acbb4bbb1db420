"""What the commands' groups of options are made with."""

from collections.abc import Callable, Sequence
from typing import Any

import click

Command = Callable[..., None]
Option = Callable[[Command], Command]


def setting(flag: str, *names: str, **attributes: Any) -> Option:
    """An option that can also come from the environment: `--kafka-tls` from NEWSECHO_KAFKA_TLS."""
    variable = f"NEWSECHO_{flag.upper().replace('-', '_')}"
    return click.option(f"--{flag}", *names, envvar=variable, show_envvar=True, show_default=True, **attributes)


def with_options(options: Sequence[Option], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
