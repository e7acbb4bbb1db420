"""What to do about a fault in the records, in the words of the interface that they came through."""

from collections.abc import Callable
from typing import NamedTuple


class Remedies(NamedTuple):
    """Each but `rounding` follows the word "give". `column` and `nested` take a `noun`, post or news, and a `field`."""

    column: str
    nested: str
    date_order: str
    zone: str
    rounding: str

    def name_column(self, noun: str, field: str, *, nested: bool = False) -> str:
        """How to say which column holds the field, and if `nested` also how to reach one inside another."""
        return (self.column + self.nested * nested).format(noun=noun, field=field)


FOR_COMMANDS = Remedies(
    column="--{noun}-column {field}=NAME",
    nested=", or {field}=OUTER.INNER for one inside another",
    date_order="--date-order dmy or mdy",
    zone="--timezone ZONE",
    rounding="as spreadsheets do to long numbers; export that column as text",
)
FOR_PYTHON = Remedies(
    column="options=ReadOptions(columns={{'{field}': NAME}})",
    nested="",
    date_order="options=ReadOptions(date_order='dmy'), or 'mdy'",
    zone="options=ReadOptions(zone=ZONE)",
    rounding="as pandas does when a column has an empty cell; load it as text, as with dtype=str",
)
# For a sender who can give no option, and must change the records.
WITHOUT_OPTIONS = FOR_COMMANDS._replace(
    column="it the key {field}", nested="", date_order="the year first, as in 2026-03-02", zone="each time its offset"
)


class RemediableError(ValueError):
    """A fault whose message depends on the interface. As a string, it is worded for the commands."""

    def __init__(self, word: Callable[[Remedies], str]) -> None:
        super().__init__(word(FOR_COMMANDS))
        self.word = word


def worded(error: ValueError, remedies: Remedies) -> str:
    """Any error's message, with those remedies if it has one."""
    return error.word(remedies) if isinstance(error, RemediableError) else str(error)
