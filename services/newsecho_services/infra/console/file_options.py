"""`--news F...` and `--posts F...`, and the options that say how to read those files."""

from collections.abc import Callable
from datetime import tzinfo
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])

_FILE_FLAGS = ("--news", "--posts")
_FORMATS = {
    "news": "JSON, CSV, xlsx, Parquet, RSS or Atom",
    "posts": "JSON, CSV, xlsx, Parquet, or as X, Bluesky, Mastodon, Reddit or Telegram give them",
}
_POST_FIELDS = (
    "id text created_at lang author urls deleted edited_at "
    "context reply_to quote_of handle permalink likes reposts followers"
)
_READING = "newsecho.reading"


class FilesCommand(click.Command):
    """Lets a file option take several values, as a shell gives them for `--news *.jsonl`.

    It also adds the reading options. They reach `InputFiles` through the context, not as arguments.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += _reading_options()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Read `--posts A B` as `--posts A --posts B`, so that a shell's wildcards work."""
        spelled_out: list[str] = []
        flag = None
        for argument in args:
            if argument.startswith("-") and argument != "-":
                flag = argument if argument in _FILE_FLAGS else None
            elif flag and spelled_out[-1] != flag:
                spelled_out.append(flag)
            spelled_out.append(argument)
        rest = super().parse_args(ctx, spelled_out)
        if [*ctx.params.get("news", ()), *ctx.params.get("posts", ())].count("-") > 1:
            raise click.UsageError("Standard input (-) can be read only once.", ctx)
        return rest


def files_option(name: str, *, required: bool = False) -> Callable[[_Command], _Command]:
    """`--news` or `--posts`, for a command whose class is `FilesCommand`."""
    return click.option(
        f"--{name}",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
        multiple=True,
        required=required,
        metavar="FILE...",
        help=f"Files of {name}: {_FORMATS[name]}, compressed or not; - is standard input.",
    )


def reading_settings() -> dict[str, Any]:
    """The reading options that the running command was given, by name."""
    context = click.get_current_context(silent=True)
    return dict(context.meta.get(_READING, {})) if context else {}


def _reading_options() -> list[click.Option]:
    def option(flag: str, parse: Callable[[Any], object], **settings: Any) -> click.Option:
        def keep(context: click.Context, parameter: click.Parameter, value: Any) -> None:
            try:
                if value:
                    context.meta.setdefault(_READING, {})[parameter.name] = parse(value)
            except ValueError as error:
                raise click.BadParameter(str(error)) from None

        return click.Option([flag], expose_value=False, callback=keep, **settings)

    column = {"multiple": True, "metavar": "FIELD=NAME"}
    return [
        option(
            "--post-column",
            lambda pairs: _parse_columns(pairs, _POST_FIELDS),
            help="The column or JSON key that holds a field of a post, as in text=Mensagem or text=data.body.",
            **column,
        ),
        option(
            "--news-column",
            lambda pairs: _parse_columns(pairs, "id title text published url source lang deleted"),
            help="The same for articles, as in title=Chamada.",
            **column,
        ),
        option(
            "--date-order",
            str,
            type=click.Choice(["dmy", "mdy"], case_sensitive=False),
            help="How to read 02/01/2027, where the file's other dates do not settle it.",
        ),
        option("--timezone", _parse_zone, metavar="ZONE", help="The zone of times with none.  [default: UTC]"),
        option("--encoding", _parse_encoding, metavar="NAME", help="Such as cp1252.  [default: UTF-8]"),
    ]


def _parse_columns(pairs: tuple[str, ...], fields: str) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        field, _, name = (part.strip() for part in pair.partition("="))
        if field not in fields.split() or not name:
            raise ValueError(f"{pair!r} is not FIELD=NAME with a field among: {fields.replace(' ', ', ')}")
        columns[field] = name
    return columns


def _parse_zone(name: str) -> tzinfo:
    from newsecho.formats.dates import parse_zone

    return parse_zone(name)


def _parse_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding") from None
    return name
