"""`newsecho align refresh`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from newsecho.core.errors import NewsechoError
from newsecho.offline.settings import RefreshSettings
from newsecho_services.cli.matcher_options import Duration, MatcherOptions, matcher_options
from newsecho_services.cli.service_options import kafka_options, metrics_options
from newsecho_services.infra.console.file_options import FilesCommand, files_option
from newsecho_services.infra.console.terminal import complain
from newsecho_services.infra.kafka.cluster import Cluster

if TYPE_CHECKING:
    from newsecho.offline.refresh.verdict import Verdict

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NOT_TAKEN = ("min-score", "top", "window", "rank", "verify", "include-text", "post-model", "matrix", "news-lang")


def _setting(name: str, kind: Any, text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(f"--{name}", type=kind, default=getattr(RefreshSettings, name.replace("-", "_")), help=text)


@click.command(
    cls=FilesCommand, context_settings={"show_default": True}, short_help="Learn new words from recent posts."
)
@files_option("posts")
@files_option("news")
@click.option("--every", type=Duration(), help="Keep running, and refresh this often.")
@_setting("max-posts", click.IntRange(1000, 10_000_000), "Learn from this many of the last posts.")
@_setting("min-count", click.IntRange(1), "Leave out words used less often.")
@_setting("epochs", click.IntRange(1, 1000), "Passes over the posts. [default: 6 to 15, more for fewer posts]")
@_setting("threads", click.IntRange(1, 256), "For training.")
@_setting("min-found", click.FloatRange(0, 1), "The least share of held-out anchor words that the matrix must find.")
@click.option("--dictionary", type=_FILE, help="Anchor on these word pairs, and not on shared words.")
@click.option("--source", metavar="NAME_OR_PATH", help="Train nothing: take this model of the posts.")
@click.option("--matrix", "fitted", type=_FILE, help="Fit nothing: test this matrix for --source.")
@matcher_options(without=(*_NOT_TAKEN, "inherit"))
@kafka_options
@metrics_options
def refresh(
    posts: tuple[str, ...],
    news: tuple[str, ...],
    every: timedelta | None,
    dictionary: Path | None,
    source: str | None,
    fitted: Path | None,
    matching: MatcherOptions,
    cluster: Cluster,
    metrics_host: str,
    metrics_port: int,
    **settings: Any,
) -> None:
    """Learn new words from recent posts, and publish them to --refreshed if they test no worse than the live version.

    Posts and news come from the files, or else from Kafka. Words that the news writes are left alone, and posts that
    link to it are used in the test.
    """
    folder = matching.bridging.refreshed
    if folder is None:
        raise click.UsageError("Give --refreshed FOLDER, the same as for match, watch or serve.")
    if fitted and not source:
        raise click.UsageError("--matrix needs --source, the post model that it was fitted for.")
    if news and not posts:
        raise click.UsageError("--news needs --posts. With neither, both come from Kafka.")
    if every is not None and (every < timedelta(seconds=1) or "-" in (*posts, *news)):
        raise click.UsageError("--every must be at least 1s, and cannot read standard input.")

    from newsecho.core.settings import Bridging
    from newsecho.lexicon.store import LiveLexicon, Store
    from newsecho.offline.alignment.dictionary import read_dictionary
    from newsecho_services.drivers.refresh.job import Refresh
    from newsecho_services.drivers.refresh.material import FromFiles, FromKafka
    from newsecho_services.drivers.refresh.schedule import run_every
    from newsecho_services.infra.console.files import InputFiles

    files, word_pairs = InputFiles(), read_dictionary(dictionary, complain) if dictionary else None
    setup = replace(matching, bridging=Bridging(news_lang="none")).load(note=False)
    live = LiveLexicon(Store(Path(folder)), setup.model, complain)
    material = FromFiles(files, posts, news) if posts or (source and not every) else FromKafka(cluster)
    job = Refresh(setup, live, material, RefreshSettings(**settings), word_pairs, source, fitted)
    if every:
        run_every(every, job, _show, metrics_host, metrics_port)
    _show(verdict := job.run())
    if not verdict.accepted:
        raise NewsechoError(f"{verdict.objection} Nothing was published.")
    files.exit_if_any_bad()


def _show(verdict: "Verdict") -> None:
    import msgspec

    click.echo(msgspec.json.encode(verdict))
