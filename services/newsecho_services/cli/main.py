"""The entry point: finds the commands, and turns failures into messages and exit codes."""

import importlib
import io
import pkgutil
import sys

import click

from newsecho.core.errors import NewsechoError
from newsecho_services.cli import commands
from newsecho_services.infra.console.terminal import complain


class _Commands(click.Group):
    """Each module of `commands` holds the command of its own name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (NewsechoError, OSError) as error:
            complain(f"Error: {error}")
            sys.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="newsecho")
def newsecho() -> None:
    """Say which news article each post is about, or none, and why."""


def main() -> None:
    """Run the command line."""
    # A table holds users' text, which a console or a redirect in a legacy encoding may have no characters for.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    newsecho()
