"""Running the matcher over files."""

import sys
from collections.abc import Sequence

from newsecho.errors import SolveError
from newsecho.matcher import Matcher
from newsecho.matching.setup import Setup
from newsecho.records import Article, Post
from newsecho_services.cli.files import InputFiles
from newsecho_services.cli.match_output import make_writer, with_misses
from newsecho_services.cli.terminal import complain


def load_news(setup: Setup, files: InputFiles, news: Sequence[str]) -> Matcher:
    matcher = Matcher(setup)
    for articles in files.batches(news, Article):
        matcher.add_news(articles)
    return matcher


def match_files(
    setup: Setup, news: Sequence[str], posts: Sequence[str], output: str | None, *, unmatched: bool
) -> None:
    """Hold all the news, then stream the posts past it."""
    files = InputFiles()
    matcher = load_news(setup, files, news)
    write = make_writer(output)
    if not len(matcher.window):
        complain("Note: the news holds no article, so no post can match.")
    failed_solves = 0
    # A bar would be drawn among the rows on a terminal.
    for batch in files.batches(posts, Post, bar=not sys.stdout.isatty()):
        decisions = matcher.decide(batch)
        failed_solves += decisions.tally.failed_solves
        settled = matcher.ledger(decisions)
        write(batch, with_misses(settled) if unmatched else settled.records)
    files.exit_if_any_bad()
    if failed_solves:
        raise SolveError(f"The transport solver failed on {failed_solves:,} pairs, which were not matched.")
