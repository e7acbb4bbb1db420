"""`newsecho match`."""

import click

from newsecho_services.cli.matcher_options import MatcherOptions, format_option, matcher_options
from newsecho_services.cli.options import jobs_option
from newsecho_services.infra.console.file_options import FilesCommand, files_option


@click.command(cls=FilesCommand)
@files_option("news", required=True)
@files_option("posts", required=True)
@matcher_options
@format_option
@click.option("--unmatched", is_flag=True, help="Also list each post that has no match, with the reason.")
@jobs_option
def match(
    news: tuple[str, ...],
    posts: tuple[str, ...],
    matching: MatcherOptions,
    output: str | None,
    unmatched: bool,
    jobs: int | None,
) -> None:
    """Match files of posts to files of news."""
    if unmatched and output == "csv":
        raise click.UsageError("--unmatched lists reasons, which the CSV has no column for. Use jsonl or table.")

    from newsecho_services.drivers.files.match import match_files
    from newsecho_services.drivers.files.workers import default_jobs

    match_files(matching.load(), news, posts, output, unmatched=unmatched, jobs=jobs or default_jobs())
