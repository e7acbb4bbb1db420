"""`newsecho demo`."""

import sys

import click

from newsecho_services import sample
from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.monitor_options import page_options
from newsecho_services.infra.console.terminal import complain
from newsecho_services.monitor.web.address import PageAddress


@click.command()
@click.option("--web", is_flag=True, help="Replay an invented day into the monitor's page.")
@page_options
@matcher_options
def demo(web: bool, page: PageAddress, matching: MatcherOptions) -> None:
    """Match a small invented sample, in English and Portuguese."""
    if web:
        _show_page(page, matching)
        return

    from newsecho_services.drivers.files.match import match_files

    setup = matching.load()
    complain("These posts and articles are invented. Try your own: newsecho match --news FILE --posts FILE")
    match_files(setup, [str(sample.NEWS)], [str(sample.POSTS)], "table", unmatched=True)


def _show_page(page: PageAddress, matching: MatcherOptions) -> None:
    from newsecho.stages.pipeline import Mode
    from newsecho_services.drivers.watch import session
    from newsecho_services.drivers.watch.engine import EngineSettings
    from newsecho_services.drivers.watch.replay import Replay
    from newsecho_services.monitor.settings import MonitorSettings

    def open_browser(url: str) -> None:
        if sys.stdout.isatty():
            click.launch(url)

    setup = matching.load()
    complain("These posts and articles are invented. Try your own: newsecho watch --news FILE --posts FILE")
    news, posts = [str(sample.NEWS), str(sample.DAY_NEWS)], [str(sample.POSTS), str(sample.DAY_POSTS)]
    session.run(
        setup,
        MonitorSettings(ours=[sample.OUR_OUTLET]),
        EngineSettings(Mode.REPLAY),
        Replay(news, posts, page, open_browser).run,
    )
