"""`newsecho evaluate`."""

import functools
import gc
import json
import os
from pathlib import Path

import click

from newsecho.core.errors import require
from newsecho.offline.settings import RANKERS, EvaluationOptions
from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.options import OutputPath, jobs_option
from newsecho_services.infra.console.file_options import FilesCommand
from newsecho_services.infra.console.terminal import complain, printable, show_progress

_DEFAULTS = EvaluationOptions()
# Each worker loads the solver and the kernels anew, which takes as long as ranking so many.
_POSTS_WORTH_WORKERS = 500
_COLUMNS = {
    "average_precision": "AP",
    "recall_at_90_precision": "R@90P",
    "hit_at_1": "hit@1",
    "mrr": "MRR",
    "precision": "prec.",
    "recall": "recall",
    "false_alarms_chatter": "chatter",
    "false_alarms_news_like": "newsy",
    "p_at_5": "P@5",
    "p_at_10": "P@10",
}
_LEGEND = """
AP to MRR: articles for each post. P@5, P@10: posts for each article.
prec. to newsy: at the threshold for score ({threshold:.2f}), and at 90% precision for the others.
chatter, newsy: the share of chatter, and of other posts with no article, that was matched."""


@click.command(cls=FilesCommand)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--ranker",
    "rankers",
    type=click.Choice([*RANKERS, "all"]),
    multiple=True,
    default=_DEFAULTS.rankers,
    show_default=True,
    help="Repeat it to compare several.",
)
@click.option("--least-grade", type=click.IntRange(1), default=1, show_default=True, help="Lower grades are wrong.")
@click.option("--chatter-prefix", default=_DEFAULTS.chatter_prefix, show_default=True, help="How chatter's ids start.")
@click.option("--judged-only", is_flag=True, help="For P@k, rank only the posts judged for each article.")
@click.option(
    "--pool",
    type=click.IntRange(10),
    default=_DEFAULTS.pool,
    show_default=True,
    help="For P@k, how many of the most promising posts each ranker orders.",
)
@click.option("--plot", type=OutputPath(), help="Draw the curves to a PNG, SVG or PDF.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@jobs_option
@matcher_options(without=("top", "include-text"))
def evaluate(
    folder: Path,
    rankers: tuple[str, ...],
    least_grade: int,
    chatter_prefix: str,
    judged_only: bool,
    pool: int,
    plot: Path | None,
    as_json: bool,
    jobs: int | None,
    matching: MatcherOptions,
) -> None:
    """Measure matching, or grouping, on a labelled folder.

    FOLDER has news.*, posts.* and qrels.* (post id, article id, grade), or BEIR's layout.
    With events.tsv (article id, event id) its stories are measured, and it needs only news.* beside that.
    """
    # The workers take all the cores, so the maths libraries' threads would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from newsecho.offline.evaluation import report
    from newsecho.offline.evaluation.grouping import EVENTS_FILE
    from newsecho.offline.evaluation.labelled import has_posts
    from newsecho_services.cli.labelled_folders import read_labelled
    from newsecho_services.drivers.files.workers import default_jobs, map_in_workers

    if plot:
        require("matplotlib", extra="plots", purpose="--plot")
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise click.BadParameter("name a .png, .svg or .pdf file.", param_hint="--plot")
    # Ranking makes many short-lived objects and no cycles.
    gc.set_threshold(100_000)
    grouping = _measure_grouping(folder, matching, as_json) if (folder / EVENTS_FILE).is_file() else {}
    if grouping and not has_posts(folder):
        if as_json:
            click.echo(json.dumps(grouping))
        if plot:
            complain("Note: --plot draws the curves of matching, and this folder has no posts.")
        return
    stream, setup = read_labelled(folder, matching.settings), matching.load()
    chosen = RANKERS if "all" in rankers else tuple(dict.fromkeys(rankers))
    options = EvaluationOptions(chosen, least_grade, chatter_prefix, judged_only, pool)
    jobs = jobs or (default_jobs() if len(stream.posts) >= _POSTS_WORTH_WORKERS else 1)
    results = report.evaluate(stream, setup, options, show_progress, functools.partial(map_in_workers, jobs=jobs))
    if as_json:
        click.echo(json.dumps({ranker: result.figures for ranker, result in results.items()} | grouping))
    else:
        counts = f"{len(stream.news):,} articles, {len(stream.posts):,} posts"
        click.echo(printable(f"{stream.name}: {counts}, {len(stream.relevant(least_grade)):,} with an article"))
        click.echo(_row("ranker", list(_COLUMNS.values())))
        for ranker, result in results.items():
            click.echo(_row(ranker, [_cell(name, result.figures[name]) for name in _COLUMNS]))
        click.echo(_LEGEND.format(threshold=setup.threshold))
    if plot:
        from newsecho.offline.evaluation.plots import plot_results

        plot_results(results, stream.name, plot)
        complain(f"Wrote {plot}.")


def _measure_grouping(folder: Path, matching: MatcherOptions, as_json: bool) -> dict[str, dict[str, float]]:
    """The figures under the key that the JSON gives them. Unless that is wanted, they are printed."""
    from newsecho.core.records import Article
    from newsecho.offline.evaluation.grouping import b_cubed, load_events
    from newsecho.stages.grouping import last_entries, load_translation
    from newsecho_services.infra.console.files import InputFiles

    news, events = load_events(folder, InputFiles().options(Article))
    translate = load_translation(matching.model, matching.bridging.news_lang, show_progress)
    story_of = {entry.id: entry.story_id for entry in last_entries(news, translate)}
    stories = [story_of[article] for article in events]
    score = b_cubed(list(events.values()), stories)
    if not as_json:
        counts = f"{len(events):,} articles, {len(set(events.values())):,} events, {len(set(stories)):,} stories"
        click.echo(printable(f"{folder.resolve().name}: {counts}"))
        click.echo(f"B-cubed F1 {score.f1:.3f}, precision {score.precision:.3f}, recall {score.recall:.3f}")
    return {"stories": score._asdict()}


def _row(name: str, cells: list[str]) -> str:
    return f"{name:<14}" + "".join(f"{cell:>8}" for cell in cells)


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.2%}" if name.startswith("false_alarms") else f"{value:.3f}"
