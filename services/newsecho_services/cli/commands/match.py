"""`newsecho match`."""

import sys

import click

from newsecho_services.cli.file_options import FilesCommand, files_option
from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options


@click.command(cls=FilesCommand)
@files_option("news", required=True)
@files_option("posts", required=True)
@matcher_options
@click.option(
    "--format",
    "output",
    type=click.Choice(["table", "jsonl"]),
    help="[default: a table on a terminal, JSON Lines otherwise]",
)
@click.option("--unmatched", is_flag=True, help="Also list each post that has no match, with the reason.")
def match(
    news: tuple[str, ...], posts: tuple[str, ...], matching: MatcherOptions, output: str | None, unmatched: bool
) -> None:
    """Match files of posts to files of news."""
    from newsecho_services.cli import match_output
    from newsecho_services.cli.match_files import match_files

    setup = matching.load()
    writers = {"table": match_output.table, "jsonl": match_output.json_lines}
    write = writers[output or ("table" if sys.stdout.isatty() else "jsonl")](unmatched=unmatched)
    match_files(setup, news, posts, write)
