"""`newsecho vectors sweep`."""

import sys
from pathlib import Path
from typing import Any

import click

from newsecho_services.cli.commands.vectors import training_options as shared
from newsecho_services.cli.commands.vectors.tables import percent, print_table
from newsecho_services.infra.console.file_options import FilesCommand


class _Values(click.ParamType):  # type: ignore[type-arg]
    """An axis of the grid, as `2,4,6`."""

    name = "N,N,..."

    def __init__(self, each: Any) -> None:
        self._each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[Any]:
        return sorted({self._each.convert(part, param, ctx) for part in value.split(",")})


@click.command(
    cls=FilesCommand,
    context_settings={"show_default": True},
    short_help="Train models over a grid, and compare them on analogies.",
)
@click.option(
    "--questions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    required=True,
    help="Analogies, in word2vec's format.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A folder for sweep.csv and sweep.png.",
)
@click.option("--window", type=_Values(shared.WINDOWS), default="2,4,6,8,10")
@click.option("--dim", type=_Values(shared.DIMENSIONS), default="100,200,300,400")
@click.option("--epochs", type=_Values(shared.EPOCHS), default="5,10")
@click.option("--learning-rate", type=_Values(shared.RATES), default="0.025")
@click.option("--plot/--no-plot", default=True, help="The plot needs the plots extra.")
@shared.training_options
def sweep(questions: Path, out: Path, plot: bool, **options: Any) -> None:
    """Train a model at each point of a grid, and compare them on analogies.

    TEXT is as for `train`. Each result is saved as it comes, and the same command again goes on from there.
    """
    from newsecho.core.errors import require
    from newsecho.offline.training.analogies import read_questions
    from newsecho.offline.training.sweep import AXES, grid, plot_sweep, run_sweep
    from newsecho_services.infra.console.files import InputFiles
    from newsecho_services.infra.console.terminal import complain

    axes = {name: options.pop(name) for name in AXES}
    sources, base = shared.split_options(options)
    if plot:
        require("matplotlib", extra="plots", purpose="The plot (which --no-plot leaves out)")
    asked, points, files = read_questions(questions), grid(base, axes), InputFiles()
    out.mkdir(parents=True, exist_ok=True)
    results = []
    with sources.corpus(files) as corpus:
        for result in run_sweep(corpus, points, asked, out / "sweep.csv", verbose=sys.stderr.isatty()):
            results.append(result)
            complain(f"{len(results)} of {len(points)}: {result.point}: {percent(result.accuracy)}")
    rows = [
        (*(getattr(result, axis) for axis in AXES), percent(result.coverage), percent(result.accuracy))
        for result in sorted(results, key=lambda result: -result.accuracy)
    ]
    print_table((*AXES, "coverage", "accuracy"), rows)
    if plot:
        plot_sweep(results, out / "sweep.png")
    files.exit_if_any_bad()
