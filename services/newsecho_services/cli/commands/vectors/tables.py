"""Small tables on standard output."""

from collections.abc import Iterable, Sequence

from newsecho_services.infra.console.terminal import printable


def percent(share: float | None) -> str:
    """A share for a table's cell, or a dash for none."""
    return "-" if share is None else f"{share:.1%}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is aligned left, and the others right."""
    import rich.console
    import rich.table

    first, *others = headings
    table = rich.table.Table(first, *(rich.table.Column(name, justify="right") for name in others), box=None)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    rich.console.Console(markup=False, emoji=False, highlight=False).print(table)
