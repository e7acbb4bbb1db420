"""`newsecho calibrate`."""

from dataclasses import replace
from pathlib import Path

import click

from newsecho_services.cli.matcher_options import MatcherOptions, matcher_options
from newsecho_services.cli.options import OutputPath
from newsecho_services.infra.console.file_options import FilesCommand
from newsecho_services.infra.console.terminal import printable, show_progress


@click.command(cls=FilesCommand)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.9,
    show_default=True,
    help="The share of matches that must be right.",
)
@click.option("--out", type=OutputPath(), default="calibration.json", show_default=True)
@matcher_options(without=("min-score", "top", "rank", "include-text", "inherit", "calibration"))
def calibrate(folders: tuple[Path, ...], precision: float, out: Path, matching: MatcherOptions) -> None:
    """Refit the score and its threshold on labelled folders.

    Give the result to other commands as --calibration. With --verify, the verifier is fitted too.
    """
    from newsecho.offline.evaluation.examples import draw_examples
    from newsecho.offline.evaluation.fitting import fit_calibration, precision_and_recall
    from newsecho.vectors.encoder import MINILM
    from newsecho_services.cli.labelled_folders import read_labelled

    streams = [read_labelled(folder, matching.settings) for folder in folders]
    setup = replace(matching, settings=replace(matching.settings, verify=False)).load(note=False)
    examples = [draw_examples(stream, setup) for stream in show_progress(streams, "Describing pairs")]
    encoder = MINILM if matching.settings.verify else None
    calibration = fit_calibration([one for drawn in examples for one in drawn], setup, precision, encoder)
    calibration.save(out)
    click.echo(f"Threshold {calibration.score.threshold:.3f}. On the labels it was fitted on, which flatters it:")
    for stream, drawn in zip(streams, examples, strict=True):
        right, found = precision_and_recall(drawn, calibration.score)
        click.echo(printable(f"  {stream.name}: precision {right:.3f}, recall {found:.3f}"))
    click.echo(printable(f"Wrote {out}. Use it with --calibration {out}"))
