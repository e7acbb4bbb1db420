"""`newsecho vectors distil`."""

from pathlib import Path

import click

from newsecho.text.languages import primary_language
from newsecho_services.cli.commands.vectors.training_options import DIMENSIONS
from newsecho_services.cli.options import OutputPath

_WORDS_A_LANGUAGE = 50_000


def _vocabulary_sizes(ctx: click.Context, param: click.Parameter, value: str) -> dict[str, int]:
    sizes = {}
    for entry in value.split(","):
        language, _, size = entry.strip().partition(":")
        if size and not (size.isdecimal() and int(size)):
            raise click.BadParameter(f"{entry}: the number of words must be above 0.")
        sizes[primary_language(language) or language] = int(size or _WORDS_A_LANGUAGE)
    return sizes


@click.command(context_settings={"show_default": True})
@click.option(
    "--teacher",
    default="Xenova/all-MiniLM-L6-v2",
    metavar="REPOSITORY_OR_FOLDER",
    help="A sentence encoder on the Hugging Face hub, or a folder laid out like one.",
)
@click.option(
    "--languages",
    default="en",
    callback=_vocabulary_sizes,
    metavar="CODE[:WORDS],...",
    help=f"Such as en:60000,de,it. Each gives its {_WORDS_A_LANGUAGE:,} commonest words by default.",
)
@click.option("--out", type=OutputPath(), required=True, help="A fastText .bin, or words alone as a .vec.")
@click.option("--dim", type=DIMENSIONS, default=256, help="At most the teacher's own.")
@click.option(
    "--runtime",
    type=click.Choice(["auto", "onnx", "torch"]),
    default="auto",
    help="auto takes ONNX weights where the teacher has them.",
)
def distil(teacher: str, languages: dict[str, int], out: Path, dim: int, runtime: str) -> None:
    """Make a fastText model from a sentence encoder, with no corpus."""
    from newsecho.offline.training.trainer import save_model
    from newsecho.vectors import distil as distilling
    from newsecho.vectors.encoder import load_encoder
    from newsecho_services.infra.console.terminal import complain, show_progress

    words = distilling.common_words(languages)
    model = distilling.distil(load_encoder(teacher, runtime).encode, words, dim=dim, progress=show_progress)
    save_model(model, out)
    complain(f"Wrote {out}: {len(model.words):,} words in {model.matrix.shape[1]} dimensions.")
