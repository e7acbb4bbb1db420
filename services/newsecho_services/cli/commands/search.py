"""`newsecho search`."""

import click

from newsecho_services.cli.matcher_options import MatcherOptions, format_option, matcher_options
from newsecho_services.infra.console.file_options import FilesCommand, files_option

_TYPED_ID = "typed"


@click.command(cls=FilesCommand)
@click.option("--article", metavar="ID_OR_URL", help="An article of the news files.")
@click.option("--text", help="Or a headline or text of your own, set among the news files if any are given.")
@files_option("news")
@files_option("posts", required=True)
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True, help="The most posts listed.")
@click.option(
    "--min-score",
    "least",
    type=click.FloatRange(0, 1),
    default=0.1,
    show_default=True,
    metavar="P",
    help="The least probability of a listed post.",
)
@matcher_options(without=("min-score", "top", "inherit"))
@format_option
def search(
    article: str | None,
    text: str | None,
    news: tuple[str, ...],
    posts: tuple[str, ...],
    limit: int,
    least: float,
    matching: MatcherOptions,
    output: str | None,
) -> None:
    """List the posts about one article, best first."""
    if (article is None) == (text is None) or (article and not news):
        raise click.UsageError("Give either --article with --news, or --text.")

    from newsecho.core.errors import InputError
    from newsecho.core.records import Article, Post
    from newsecho.stages.search import Search
    from newsecho_services.drivers.files.match import load_news
    from newsecho_services.drivers.files.output import make_writer
    from newsecho_services.drivers.files.workers import default_jobs
    from newsecho_services.infra.console.files import InputFiles
    from newsecho_services.infra.console.terminal import complain

    setup, files = matching.load().with_settings(min_score=least), InputFiles()
    matcher = load_news(setup, files, news, default_jobs() if text is None else 1)
    if text is not None:
        title, _, body = text.encode(errors="replace").decode().partition("\n")
        matcher.add_news([Article(_TYPED_ID, title, body)])
    slot = matcher.window.slot_of(article or _TYPED_ID)
    if slot is None:
        slot = min(matcher.window.urls.find(article or ""), default=None)
    if slot is None:
        raise InputError(f"No article in the news has the id or the URL {article!r}.")
    if not (matcher.window.leads.means[slot].any() or matcher.window[slot].article.url):
        raise InputError("The article has nothing to compare: only stop words, symbols or words the model lacks.")
    found = Search(setup, matcher.window).best_posts(slot, files.batches(posts, Post), limit)
    make_writer(output, files.extra_names)([post for post, _ in found], [match for _, match in found])
    if not found:
        complain(f"No post scores {least} or more. --min-score 0 lists the nearest; --window none ignores times.")
    files.exit_if_any_bad()
