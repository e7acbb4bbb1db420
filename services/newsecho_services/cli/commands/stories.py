"""`newsecho stories`."""

import click

from newsecho_services.cli.matcher_options import model_option, news_lang_option
from newsecho_services.infra.console.file_options import FilesCommand, files_option


@click.command(cls=FilesCommand, short_help="Group news into stories, one for each event.")
@files_option("news", required=True)
@model_option
@news_lang_option
@click.option(
    "--format",
    "output",
    type=click.Choice(["table", "jsonl"]),
    help="[default: a table of stories on a terminal, and otherwise a JSON line for each article]",
)
def stories(news: tuple[str, ...], model: str, news_lang: str | None, output: str | None) -> None:
    """Group news into stories, one for each event, as `match`, `watch` and `serve` do.

    The model matters only across languages: give --model multilingual.
    """
    from newsecho.core.records import Article
    from newsecho.stages.grouping import last_entries, load_translation
    from newsecho_services.cli.compile_notice import announce_compiling
    from newsecho_services.drivers.files.output import write_stories
    from newsecho_services.infra.console.files import InputFiles
    from newsecho_services.infra.console.terminal import show_progress

    announce_compiling()
    files, translate = InputFiles(), load_translation(model, news_lang, show_progress)
    articles = (article for batch in files.batches(news, Article) for article in batch)
    write_stories(last_entries(articles, translate), output)
    files.exit_if_any_bad()
