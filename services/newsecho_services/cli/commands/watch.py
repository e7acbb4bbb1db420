"""`newsecho watch`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.monitor_options import MonitorOptions, monitor_options, page_options
from newsecho_services.cli.source_options import source_options
from newsecho_services.infra.console.file_options import FilesCommand, files_option
from newsecho_services.monitor.web.address import PageAddress

if TYPE_CHECKING:
    from newsecho_services.sources.config import SourcesConfig


@click.command(cls=FilesCommand, short_help="Follow spreading stories, with alerts and a live page.")
@files_option("news")
@files_option("posts")
@click.option("--once", is_flag=True, help="Replay the files, print the alerts that they raise, and exit.")
@click.option("--http", is_flag=True, help="Go live, and wait for programs to POST the news or the posts to the page.")
@source_options
@page_options
@monitor_options
@matcher_options(without=("include-text",))
def watch(
    news: tuple[str, ...],
    posts: tuple[str, ...],
    once: bool,
    http: bool,
    sources: "SourcesConfig",
    page: PageAddress,
    monitoring: MonitorOptions,
    matching: MatcherOptions,
) -> None:
    """Follow which stories are spreading, with alerts and a live page, in one process.

    To go live: newsecho watch --feeds FILE --bluesky

    To take records from your own program: newsecho watch --http

    Alerts are printed as JSON Lines. Given only files, it replays them in the order of their times.
    Given only --state, it shows that state and changes nothing in it.
    """
    if once and (sources or http):
        raise click.UsageError("--once replays files, and a live source has no end.")
    # Between small batches, a pool of maths threads would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    from newsecho_services.infra.console.files import is_named_pipe

    if once or not (sources or http or any(path == "-" or is_named_pipe(path) for path in (*news, *posts))):
        _replay(news, posts, None if once else page, monitoring, matching)
        return

    from newsecho.stages.pipeline import Mode
    from newsecho_services.drivers.watch import session
    from newsecho_services.drivers.watch.live import Live
    from newsecho_services.sources.running import check_sources

    live = Live(sources, news, posts, page)
    if "news" in live.awaited and not http:
        raise click.UsageError("Give news too: --feeds, --news or --http.")
    if "posts" in live.awaited and not http:
        raise click.UsageError("Give posts too: --bluesky, --mastodon, --x, --posts or --http.")
    check_sources(sources)
    settings = session.printing_alerts(monitoring.settings("watch"))
    session.run(matching.load(), settings, monitoring.engine(Mode.LIVE), live.run)


def _replay(
    news: tuple[str, ...],
    posts: tuple[str, ...],
    page: PageAddress | None,
    monitoring: MonitorOptions,
    matching: MatcherOptions,
) -> None:
    from newsecho.core.records import stable_id
    from newsecho.stages.pipeline import Mode
    from newsecho_services.drivers.watch import session
    from newsecho_services.drivers.watch.replay import Replay

    # A preview must not reach the channel, or the state, that the environment sets up for the live run.
    source = click.get_current_context().get_parameter_source
    unasked = {"webhook": (), "slack_webhook": (), "mail": (), "state": None}
    unasked = {name: value for name, value in unasked.items() if source(name) != ParameterSource.COMMANDLINE}
    if source("report_every") == ParameterSource.COMMANDLINE:
        raise click.UsageError("--report-every is for a live run. Replay with --state, then run `newsecho report`.")
    unasked |= {"report_every": None, "report_mail": (), "report_webhook": ()}
    monitoring = replace(monitoring, **unasked)  # type: ignore[arg-type]
    if not (monitoring.state or (news and posts)):
        raise click.UsageError(
            "Give news (--feeds or --news) and posts (--bluesky, --posts or another source), or --http."
        )
    name = stable_id(*(str(Path(path).resolve()) for path in (*news, *posts)))[:12]
    settings = monitoring.settings(f"replay-{name}" if page else None, None)
    settings = replace(settings, durable=bool(monitoring.state), read_only=not (news or posts))
    replay = Replay(news, posts, page)
    finished = session.run(
        matching.load(), session.printing_alerts(settings), monitoring.engine(Mode.REPLAY), replay.run
    )
    replay.files.exit_if_any_bad()
    if not (finished or page):
        sys.exit("Stopped before the end of the files.")
