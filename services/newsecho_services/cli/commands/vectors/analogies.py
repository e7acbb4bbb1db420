"""`newsecho vectors analogies`."""

import json
from pathlib import Path

import click

from newsecho_services.cli.commands.vectors.tables import percent, print_table


@click.command()
@click.argument("questions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", default="default", show_default=True, metavar="NAME_OR_PATH")
@click.option(
    "--words",
    type=click.IntRange(min=4),
    default=300_000,
    show_default=True,
    help="Use only this many of the commonest words.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def analogies(questions: Path, model: str, words: int, as_json: bool) -> None:
    """Accuracy and coverage on word analogies, by section.

    QUESTIONS is in word2vec's format: lines such as "Athens Greece Oslo Norway", under ": section" headings.
    Accuracy is over the questions whose four words the model knows. Coverage is the share of those.
    """
    from newsecho.alignment.space import Space
    from newsecho.offline.training.analogies import read_questions, score_analogies
    from newsecho.vectors.loading import load_model
    from newsecho_services.infra.console.terminal import show_progress

    asked = read_questions(questions)
    scores = score_analogies(Space.of(load_model(model, progress=show_progress), words), asked)
    if as_json:
        *sections, total = [vars(score) | {"accuracy": score.accuracy, "coverage": score.coverage} for score in scores]
        del total["section"]
        click.echo(json.dumps(total | {"sections": sections}))
        return
    rows = [
        (
            each.section,
            each.questions,
            each.answered,
            each.correct,
            percent(each.coverage),
            percent(each.accuracy),
        )
        for each in scores
    ]
    print_table(("section", "questions", "answered", "correct", "coverage", "accuracy"), rows)
