"""The options of every command that matches."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from newsecho.core.durations import parse_duration
from newsecho.core.errors import InputError
from newsecho.core.settings import MAX_TOP, Bridging, Settings
from newsecho.text.languages import primary_language
from newsecho_services.cli.options import Command, setting, with_options
from newsecho_services.infra.console.terminal import complain, show_progress

if TYPE_CHECKING:
    from newsecho.stages.setup import Setup


class Duration(click.ParamType[timedelta | None]):
    """Such as `90m`, `48h` or `7d`; and `none`, where that is allowed."""

    name = "duration"

    def __init__(self, *, allow_none: bool = False) -> None:
        self._allow_none = allow_none

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> timedelta | None:
        """The duration that the text names, or a usage error."""
        if isinstance(value, timedelta):
            return value
        if self._allow_none and value.lower() == "none":
            return None
        try:
            return parse_duration(value)
        except InputError as error:
            self.fail(f"{error}.", param, ctx)


model_option = setting(
    "model",
    default="default",
    metavar="NAME_OR_PATH",
    help="default, multilingual, a fastText .bin, a .vec or word2vec file, or a hub repository.",
)
weights_option = setting("weights", type=click.Choice(["idf", "tf"]), default="idf", help="Word weights in WMD.")
window_option = setting(
    "window",
    type=Duration(allow_none=True),
    default="48h",
    help="How long after publication an article can be matched; none ignores times.",
)
news_lang_option = setting(
    "news-lang",
    metavar="LANG",
    help="With a model of several languages, also look words up by their translation into this one, or none. "
    "[default: en with multilingual]",
)
refreshed_option = setting(
    "refreshed",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where `newsecho align refresh` keeps the meanings of new words. A new version is taken up between batches.",
)
format_option = click.option(
    "--format",
    "output",
    type=click.Choice(["table", "jsonl", "csv"]),
    help="[default: a table on a terminal, JSON Lines otherwise]",
)
_OPTIONS = {
    "min-score": setting(
        "min-score",
        type=click.FloatRange(0, 1),
        metavar="P",
        help="The least probability of a match; 0 gives every post's best candidate. [default: calibrated]",
    ),
    "top": setting("top", type=click.IntRange(1, MAX_TOP), default=1, metavar="K", help="Matches for each post."),
    "window": window_option,
    "rank": setting(
        "rank", type=click.Choice(["score", "wmd"]), default="score", help="The fitted score, or WMD alone."
    ),
    "weights": weights_option,
    "verify": setting(
        "verify/--no-verify",
        default=True,
        help="Rescore the posts in doubt with a sentence encoder.",
    ),
    "include-text": setting("include-text", is_flag=True, help="Carry each post's text in its matches."),
    "inherit": setting(
        "no-inherit",
        "inherit",
        is_flag=True,
        callback=lambda _context, _option, is_given: not is_given,
        help="Do not give a reply or a quote with no match of its own the match of its parent.",
    ),
    "model": model_option,
    "post-model": setting(
        "post-model",
        multiple=True,
        metavar="[LANG=]NAME_OR_PATH",
        help="Another model for the posts, or for those of one language. It needs a --matrix. Repeat it for several.",
    ),
    "matrix": setting(
        "matrix", multiple=True, metavar="[LANG=]FILE", help="From `newsecho align fit`: joins --post-model to --model."
    ),
    "news-lang": news_lang_option,
    "refreshed": refreshed_option,
    "calibration": setting(
        "calibration",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A file from `newsecho calibrate`.",
    ),
}


@dataclass(frozen=True)
class MatcherOptions:
    """A command's matching options, before anything is loaded."""

    model: str
    calibration: Path | None
    settings: Settings
    bridging: Bridging = field(default_factory=Bridging)

    def load(self, *, note: bool = True) -> "Setup":
        """Load the model and the calibration. With `note`, say if the scores were fitted for another model."""
        from newsecho.stages.setup import Setup
        from newsecho_services.cli.compile_notice import announce_compiling

        announce_compiling()
        setup = Setup.load(self.model, self.settings, self.calibration, show_progress, self.bridging, complain)
        if note and self.calibration is None and setup.calibration.model_name != setup.model.name:
            complain(f"Note: scores were fitted for the default model. `newsecho calibrate` fits {self.model}.")
        elif note and self.calibration is None and self.bridging.post_models:
            complain("Note: scores were fitted without --post-model. `newsecho calibrate` fits them with it.")
        return setup


def matcher_options(command: Command | None = None, *, without: tuple[str, ...] = ()) -> Callable[..., Any]:
    """Adds the options, but for those named, and hands them to the command as its one parameter `matching`."""
    if command is None:
        return functools.partial(matcher_options, without=without)

    @functools.wraps(command)
    def gather(*, model: str, calibration: Path | None = None, **others: Any) -> None:
        try:
            settings = Settings(**{one.name: others.pop(one.name) for one in fields(Settings) if one.name in others})
            post_models = _paired(others.pop("post_model", ()), others.pop("matrix", ()))
            bridging = Bridging(post_models, others.pop("news_lang", None), others.pop("refreshed", None), complain)
        except InputError as error:
            raise click.UsageError(str(error)) from error
        command(matching=MatcherOptions(model, calibration, settings, bridging), **others)

    options = [option for name, option in _OPTIONS.items() if name not in without]
    return with_options(options, gather)


def _paired(post_models: tuple[str, ...], matrices: tuple[str, ...]) -> dict[str | None, tuple[str, str]]:
    """Each post model with its matrix, by language. A lone pair need name its language only once."""
    models, files = _by_language(post_models, "--post-model"), _by_language(matrices, "--matrix")
    if len(models) == len(files) == 1 and None in (*models, *files):
        return {next(iter(models)) or next(iter(files)): (*models.values(), *files.values())}  # type: ignore[dict-item]
    if models.keys() != files.keys():
        raise InputError("Each --post-model needs a --matrix for the same language, and each --matrix a --post-model.")
    return {language: (model, files[language]) for language, model in models.items()}


def _by_language(values: tuple[str, ...], option: str) -> dict[str | None, str]:
    found: dict[str | None, str] = {}
    for value in values:
        tagged = re.fullmatch(r"([A-Za-z]{2,3}(?:[-_]\w{2,8})*)=(.+)", value)
        language = primary_language(tagged[1]) if tagged else None
        if language in found:
            raise InputError(f"{option} is given twice for {language or 'all languages'}. Write LANG= before each.")
        found[language] = tagged[2] if tagged else value
    return found
