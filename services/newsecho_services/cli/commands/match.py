"""`newsecho match`."""

import sys

import click

from newsecho_services.cli.file_options import FilesCommand, files_option
from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options


@click.command(cls=FilesCommand)
@files_option("news", required=True)
@files_option("posts", required=True)
@matcher_options
def match(news: tuple[str, ...], posts: tuple[str, ...], matching: MatcherOptions) -> None:
    """Match files of posts to files of news."""
    import msgspec

    from newsecho import Article, Matcher, Post
    from newsecho_services.cli.files import InputFiles

    matcher = Matcher(matching.load())
    files = InputFiles()
    for articles in files.batches(news, Article):
        matcher.add_news(articles)
    for batch in files.batches(posts, Post):
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(matcher.match(batch)))
        sys.stdout.flush()
    files.exit_if_any_bad()
