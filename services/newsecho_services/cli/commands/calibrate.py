"""`newsecho calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.options import OutputPath
from newsecho_services.infra.console.file_options import FilesCommand
from newsecho_services.infra.console.terminal import printable, show_progress

if TYPE_CHECKING:
    from newsecho.offline.evaluation.tuning import Tuned


@click.command(cls=FilesCommand)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.9,
    show_default=True,
    help="The share of matches that must be right.",
)
@click.option(
    "--from-scratch",
    is_flag=True,
    help="Ignore the shipped weights, and always write the file. This needs thousands of labels, of several streams.",
)
@click.option("--out", type=OutputPath(), default="calibration.json", show_default=True)
@matcher_options(without=("min-score", "top", "rank", "include-text", "calibration", "inherit"))
def calibrate(
    folders: tuple[Path, ...], precision: float, from_scratch: bool, out: Path, matching: MatcherOptions
) -> None:
    """Tune the shipped score and its threshold to labelled folders.

    The file is written only if cross-validation shows a gain. Give it to other commands as --calibration.
    """
    from newsecho.offline.evaluation.examples import draw_examples, draw_varied_examples
    from newsecho.offline.evaluation.fitting import fit_calibration
    from newsecho.offline.evaluation.tuning import tune
    from newsecho_services.cli.labelled_folders import read_labelled

    streams = [read_labelled(folder, matching.settings) for folder in folders]
    setup = matching.load(note=False)
    cosines, steps = setup.sentence_cosines(), show_progress(streams, "Describing pairs")
    if from_scratch:
        examples = [one for stream in steps for one in draw_varied_examples(stream, setup)]
        calibration = fit_calibration(examples, setup, precision, cosines)
    else:
        tuned = tune([draw_examples(stream, setup) for stream in steps], setup, precision, cosines)
        _print_figures(tuned)
        if tuned.calibration is None:
            click.echo(printable(f"Tuning is no better than the shipped weights here, so {out} was not written."))
            return
        calibration = tuned.calibration
    calibration.save(out)
    click.echo(printable(f"Threshold {calibration.score.threshold:.3f}. Wrote {out}. Use it with --calibration {out}"))


def _print_figures(tuned: "Tuned") -> None:
    rows = {
        "As shipped": tuned.shipped,
        "Threshold moved, cross-validated": tuned.threshold_moved,
        "Weights refitted, cross-validated": tuned.weights_refitted,
    }
    click.echo(f"{'':34}  Average precision  Precision  Recall")
    for name, (average_precision, precision, recall) in rows.items():
        click.echo(f"{name:34}  {average_precision:17.3f}  {precision:9.3f}  {recall:6.3f}")
