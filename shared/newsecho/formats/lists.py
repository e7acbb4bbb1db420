"""Reading a list of objects, where a bad one does not cost the others."""

from collections.abc import Callable
from typing import Any

from newsecho.formats.dates import AmbiguousDateError
from newsecho.formats.entries import PartlyReadError, whole_or_partly
from newsecho.formats.remedies import RemediableError, worded


def read_all(items: list[Any], read: Callable[[Any], list[Any]]) -> list[Any]:
    """The records of a list of objects. Raises PartlyReadError if some are bad."""
    records, errors = [], []
    for number, item in enumerate(items, 1):
        try:
            if type(item) is not dict:
                raise ValueError("it is not a JSON object")
            records += read(item)
        except PartlyReadError as error:
            records += error.records
            errors += error.errors
        except ValueError as error:
            errors.append(_of_item(number, error) if len(items) > 1 else error)
    return whole_or_partly(records, errors)


def _of_item(number: int, error: ValueError) -> ValueError:
    kind = AmbiguousDateError if isinstance(error, AmbiguousDateError) else RemediableError
    return kind(lambda remedies: f"item {number}: {worded(error, remedies)}")
