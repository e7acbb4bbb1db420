"""Relevance labels: post, article and grade, or TREC's post, iteration, article and grade."""

import csv
import re
from collections.abc import Container
from pathlib import Path

from newsecho.errors import InputError

# Grade by article id, by post id.
Grades = dict[str, dict[str, int]]

_GRADE = re.compile(r"-?\d{1,3}(?=(?:[.,]0+)?$)")
_HEADING_LINES = 5


def read_qrels(path: Path, posts: Container[str], articles: Container[str]) -> Grades:
    grades: Grades = {}
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start:,} is not UTF-8. Save the file as UTF-8.") from error
    for number, line in enumerate(lines, start=1):
        fields = _fields(line)
        grade = _GRADE.match(fields[-1]) if len(fields) in (3, 4) else None
        is_heading = not (grades or grade) and number <= _HEADING_LINES and not (fields and fields[0] in posts)
        if not fields or is_heading:
            continue
        if grade is None:
            raise InputError(f"{path}:{number}: expected a post id, an article id and a whole-number grade.")
        post, article = fields[0], fields[-2]
        for name, value, known in (("post", post, posts), ("article", article, articles)):
            if value not in known:
                raise InputError(f"{path}:{number}: no {name} has the id {value[:80]!r}.")
        grades.setdefault(post, {})[article] = int(grade[0])
    if not any(grade > 0 for labels in grades.values() for grade in labels.values()):
        raise InputError(f"{path}: no pair has a grade above 0.")
    return grades


def _fields(line: str) -> list[str]:
    separator = next((mark for mark in "\t;,|" if line.count(mark) >= 2), " ")
    return [field.strip() for field in next(csv.reader([line], delimiter=separator), []) if field.strip()]
