"""`newsecho demo`."""

import click

from newsecho_services import sample
from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.terminal import complain


@click.command()
@matcher_options
def demo(matching: MatcherOptions) -> None:
    """Match a small invented sample, in English and Portuguese."""
    from newsecho_services.cli.match_files import match_files

    setup = matching.load()
    complain("These posts and articles are invented. Try your own: newsecho match --news FILE --posts FILE")
    match_files(setup, [str(sample.NEWS)], [str(sample.POSTS)], "table", unmatched=True)
