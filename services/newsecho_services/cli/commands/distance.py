"""`newsecho distance`."""

import click

from newsecho.core.settings import Weighting
from newsecho_services.cli.matcher_options import model_option, weights_option
from newsecho_services.infra.console.terminal import printable, show_progress

_SHOWN_MOVES = 20


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--json", "as_json", is_flag=True, help="Print wmd, rwmd and the whole plan as JSON.")
@weights_option
@model_option
@click.option("--unit/--no-unit", default=True, show_default=True, help="Scale word vectors to length 1.")
def distance(first: str, second: str, as_json: bool, weights: Weighting, model: str, unit: bool) -> None:
    """The Word Mover's Distance between two texts, and its plan."""
    import msgspec

    import newsecho

    result = newsecho.distance(first, second, newsecho.load_model(model, unit=unit, progress=show_progress), weights)
    if as_json:
        click.echo(msgspec.json.encode(result))
        return
    click.echo(f"WMD  {result.wmd:.4f}\nRWMD {result.rwmd:.4f}\n\n mass   cost  move")
    for move in result.plan[:_SHOWN_MOVES]:
        click.echo(printable(f"{move.mass:.3f}  {move.cost:.3f}  {move.post_word} -> {move.article_word}"))
    if len(result.plan) > _SHOWN_MOVES:
        click.echo(f"...and {len(result.plan) - _SHOWN_MOVES} lighter moves; --json lists all.")
    if result.dropped:
        click.echo(printable(f"\nLeft out, with no vector: {' '.join(result.dropped)}"))
