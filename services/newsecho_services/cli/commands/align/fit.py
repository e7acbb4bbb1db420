"""`newsecho align fit`."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from newsecho.core.errors import NewsechoError
from newsecho.offline.settings import LEAST_PRECISION, REFINEMENTS, UnsupervisedSettings
from newsecho_services.cli.options import OutputPath, refuse_to_replace
from newsecho_services.infra.console.terminal import complain, show_progress

if TYPE_CHECKING:
    from newsecho.alignment.matrix_file import Alignment
    from newsecho.alignment.space import Space
    from newsecho.core.arrays import Longs

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _unsupervised_option(name: str, kind: Any, text: str) -> Callable[[_Command], _Command]:
    default = getattr(UnsupervisedSettings, name)
    return click.option(f"--{name}", type=kind, default=default, help=f"Unsupervised: {text}")


@click.command(context_settings={"show_default": True}, short_help="Fit the matrix that maps one space into the other.")
@click.option("--source", required=True, metavar="NAME_OR_PATH", help="The model of the posts.")
@click.option("--target", required=True, metavar="NAME_OR_PATH", help="The model of the news.")
@click.option(
    "--dictionary",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A source word and a target word on each line. With --method unsupervised, it only measures.",
)
@click.option("--out", type=OutputPath(), required=True, help="Written only if the matrix passes its test.")
@click.option(
    "--method",
    type=click.Choice(["auto", "dictionary", "identical", "unsupervised"]),
    default="auto",
    help="auto takes the dictionary, or else identically spelled words if there are enough.",
)
@click.option("--centre/--no-centre", default=True, help="Subtract each space's mean vector first.")
@click.option("--min-precision", type=click.FloatRange(0, 1), default=LEAST_PRECISION, help="The least held-out P@1.")
@click.option(
    "--refinements", type=click.IntRange(min=0), default=REFINEMENTS, help="The most rounds of CSLS refinement."
)
@_unsupervised_option("start", click.Choice(["self-learning", "identity", "random"]), "the first matrix.")
@_unsupervised_option("direction", click.Choice(["forward", "backward"]), "learn from source or from target.")
@_unsupervised_option("beta", click.FloatRange(0, 0.5), "the strength of the orthogonality update.")
@_unsupervised_option("epochs", click.IntRange(min=0), "the most adversarial epochs in a run.")
@_unsupervised_option("steps", click.IntRange(min=1), "updates of the matrix in an epoch.")
@_unsupervised_option("runs", click.IntRange(2, 1000), "the most runs in search of two that agree.")
@_unsupervised_option("seed", click.IntRange(min=0), "for all that is random.")
def fit(
    source: str,
    target: str,
    dictionary: Path | None,
    out: Path,
    method: str,
    centre: bool,
    min_precision: float,
    refinements: int,
    **options: Any,
) -> None:
    """Fit the matrix that maps source vectors into the target space, and print its quality as JSON."""
    method = _chosen_method(method, dictionary, list(options))
    refuse_to_replace(out, source, target, dictionary)

    import dataclasses

    import msgspec

    from newsecho.alignment.matrix_file import save_alignment
    from newsecho.alignment.space import Space
    from newsecho.offline.alignment.dictionary import dictionary_rows, read_dictionary
    from newsecho.offline.alignment.fitting import objection
    from newsecho.vectors.loading import load_model

    word_pairs = read_dictionary(dictionary, complain) if dictionary else None
    left, right = (Space.of(load_model(name, progress=show_progress)) for name in (source, target))
    pairs = None if word_pairs is None else dictionary_rows(word_pairs, left, right, complain)
    settings = UnsupervisedSettings(refinements=refinements, **options)
    alignment = _fit(left, right, pairs, method, centre, settings)
    problem = objection(alignment.quality, min_precision)
    if not problem:
        save_alignment(dataclasses.replace(alignment, created_at=datetime.now(UTC)), out)
    identity = {"version": alignment.version, "source": left.fingerprint, "target": right.fingerprint}
    click.echo(json.dumps({"accepted": not problem, **msgspec.structs.asdict(alignment.quality), **identity}))
    if problem:
        raise NewsechoError(f"{problem} {out} was not written.")


def _chosen_method(method: str, dictionary: Path | None, unsupervised_options: list[str]) -> str:
    origin = click.get_current_context().get_parameter_source
    given = [name for name in unsupervised_options if origin(name) is not ParameterSource.DEFAULT]
    if given and method != "unsupervised":
        raise click.UsageError(f"--{given[0]} needs --method unsupervised.")
    if method == "dictionary" and not dictionary:
        raise click.UsageError("--method dictionary needs --dictionary.")
    if method == "identical" and dictionary:
        raise click.UsageError("--method identical takes no --dictionary.")
    return "dictionary" if method == "auto" and dictionary else method


def _fit(
    source: "Space",
    target: "Space",
    pairs: "Longs | None",
    method: str,
    centre: bool,
    settings: UnsupervisedSettings,
) -> "Alignment":
    from newsecho.offline.alignment.dictionary import identical_pairs
    from newsecho.offline.alignment.fitting import FEWEST_PAIRS, fit_supervised, fit_unsupervised

    supervised = partial(fit_supervised, source, target, centring=centre, refinements=settings.refinements)
    if method == "dictionary" and pairs is not None:
        return supervised(pairs, "dictionary")
    if method != "unsupervised":
        shared = identical_pairs(source, target)
        if method == "identical" or len(shared) >= FEWEST_PAIRS:
            return supervised(shared, "identical")
        complain(f"The models share only {len(shared)} spellings, so the alignment is unsupervised.")
    return fit_unsupervised(source, target, settings, centring=centre, test_pairs=pairs, progress=show_progress)
