"""`newsecho topics`."""

import click

from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.infra.console.file_options import FilesCommand, files_option


@click.command(cls=FilesCommand, short_help="Find bursts of posts that no article covers.")
@files_option("posts", required=True)
@files_option("news", required=False)
@click.option(
    "--format",
    "output",
    type=click.Choice(["table", "jsonl"]),
    help="[default: a table on a terminal, and otherwise a JSON line for each topic]",
)
@matcher_options
def topics(posts: tuple[str, ...], news: tuple[str, ...], output: str | None, matching: MatcherOptions) -> None:
    """Replay posts in order of time, and print each burst of talk that no article covered when it began.

    With --news, posts about an earlier article are left out, and a topic names the story that came after it. The
    options for matching apply only then.
    """
    from newsecho.stages.matcher import Matcher
    from newsecho_services.drivers.files.output import write_topics
    from newsecho_services.drivers.files.topics import find_topics
    from newsecho_services.infra.console.files import InputFiles

    files = InputFiles()
    write_topics(find_topics(files, posts, news, Matcher(matching.load()) if news else None), output)
    files.exit_if_any_bad()
