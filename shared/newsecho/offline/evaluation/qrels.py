"""Relevance labels: post, article and grade, or TREC's post, iteration, article and grade."""

import csv
import re
from collections.abc import Container, Iterator
from pathlib import Path

from newsecho.core.errors import InputError
from newsecho.formats.field_names import find_fields
from newsecho.formats.text_files import numbered_lines

# Grade by article id, by post id.
Grades = dict[str, dict[str, int]]

# Also as a spreadsheet or NumPy writes a whole number: 2,0 or 2.000e+00.
_GRADE = re.compile(r"-?\d{1,3}(?=(?:[.,]0+)?(?:[eE]\+?0+)?$)")
_OPEN_CELL = re.compile(r'(?:^|[\t;,| ])"(?:[^"]|"")*+\Z')
_LONGEST_ROW = 20_000
HEADING_LINES = 5
_NAMES = {
    "post": "postid post tweetid queryid query qid",
    "article": "articleid article newsid corpusid docid documentid",
    "grade": "grade relevance score label rel",
}


def read_qrels(
    path: Path, posts: Container[str], articles: Container[str], encoding: str | None = None, *, lenient: bool = False
) -> Grades:
    """Under a header that names the three columns, they may come in any order and among others.

    An unknown id raises InputError, or if `lenient` leaves its line out.
    """
    grades: Grades = {}
    columns = None
    for number, cells in label_rows(path, encoding, 3):
        if not grades and (named := named_columns(cells, _NAMES)):
            columns = named
            continue
        fields = fields_of(cells, columns)
        grade = _GRADE.match(fields[-1]) if len(fields) in (3, 4) else None
        if grade is None:
            if not (grades or columns) and number <= HEADING_LINES and not _opens_with(fields, posts):
                continue
            raise InputError(f"{path}:{number}: expected a post id, an article id and a whole-number grade.")
        post, article = fields[0], fields[-2]
        if lenient and not (post in posts and article in articles):
            continue
        for name, value, known in (("post", post, posts), ("article", article, articles)):
            if value not in known:
                raise InputError(f"{path}:{number}: no {name} has the id {value[:80]!r}.")
        if (earlier := grades.setdefault(post, {}).setdefault(article, int(grade[0]))) != int(grade[0]):
            raise InputError(f"{path}:{number}: an earlier line gives this pair the grade {earlier}. Keep one.")
    return grades


def _opens_with(fields: list[str], ids: Container[str]) -> bool:
    """A line with too few separators is one cell."""
    return fields[0] in ids or re.split(r"[\t;,|]", fields[0])[0] in ids


def label_rows(path: Path, encoding: str | None, columns: int) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line that has any, with its number. A line should have at least that many `columns`."""
    lines = numbered_lines(path, encoding)
    for number, line in lines:
        # A spreadsheet puts quotes around a cell with a line break.
        while _OPEN_CELL.search(line) and line.count('"') % 2:
            if len(line) > _LONGEST_ROW or (more := next(lines, None)) is None:
                raise InputError(f"{path}:{number}: a quote is never closed.")
            line += f"\n{more[1]}"
        separator = next((mark for mark in "\t;,|" if line.count(mark) >= columns - 1), " ")
        try:
            row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"{path}:{number}: {error}.") from error
        if any(cells := [cell.strip() for cell in row]) and not line.startswith("```"):
            yield number, cells


def fields_of(cells: list[str], columns: list[int] | None) -> list[str]:
    """The cells in those columns, or with no named columns all that are not empty."""
    return [cells[place] for place in columns if place < len(cells)] if columns else list(filter(None, cells))


def named_columns(cells: list[str], names: dict[str, str]) -> list[int] | None:
    """Each field's place in a header, or None if one is missing. `names` has each field's names, joined by spaces."""
    found = find_fields(cells, names, {})
    return [cells.index(found[field][0]) for field in names] if all(found[field] for field in names) else None
