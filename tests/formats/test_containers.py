"""Parquet, xlsx and zstd."""

import io
import sys
import zipfile
from datetime import UTC, date, datetime, time

import openpyxl
import pyarrow
import pytest
import zstandard
from pyarrow import parquet

from newsecho.core.records import Post
from tests.formats.harness import json_lines, notes_on, read, read_clean

WHEN = datetime(2027, 1, 20, 15, 7, tzinfo=UTC)
POST = Post("1440716895355764743", "Enchente em\nSão Paulo", WHEN, None, "42", ("https://daily.example/1",))
LINE = json_lines(
    {"id": POST.id, "text": POST.text, "date": "2027-01-20 15:07", "user": 42, "urls": POST.urls}
).encode()


def parquet_file(**columns):
    parquet.write_table(pyarrow.table(columns), file := io.BytesIO(), compression="zstd")
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def with_sheet_changed(old, new):
    source = zipfile.ZipFile(io.BytesIO(workbook(posts=[["id", "text"], [1, "a"]])))
    return zipped({name: source.read(name).replace(old, new) for name in source.namelist()})


def long_window():
    packer = zstandard.ZstdCompressor(
        compression_params=zstandard.ZstdCompressionParameters(window_log=28)
    ).compressobj()
    return packer.compress(LINE) + packer.flush()


FILES = {
    "parquet": parquet_file(
        id=[int(POST.id)],
        text=[POST.text.encode()],
        created_at=pyarrow.array([1_800_457_620_000_000_001], pyarrow.timestamp("ns", "America/Sao_Paulo")),
        user=[{"id": 42.0}],
        urls=[POST.urls],
        picture=[b"\xff"],
    ),
    "xlsx": workbook(
        cover=[["Mentions of floods"]],
        posts=[
            ["Export"],
            [],
            ["ID", "Text", "Date", "Time", "Author", "Links"],
            [POST.id, POST.text, date(2027, 1, 20), time(15, 7), 42, *POST.urls],
        ],
    ),
    "zstd in two frames": zstandard.compress(LINE[:9]) + zstandard.compress(LINE[9:]),
    "zstd with a long window": long_window(),
}


@pytest.mark.parametrize("piece", [None, 100])
@pytest.mark.parametrize("name", FILES)
def test_each_gives_the_same_post_from_a_file_or_a_pipe(name, piece):
    assert read_clean(FILES[name], piece=piece) == [POST]


@pytest.mark.parametrize("name", FILES)
def test_one_that_is_cut_short_says_so(name):
    assert "cut short" in read(FILES[name][:-5])[1][-1][1]


def test_a_column_of_dates_is_whole_days_and_a_long_number_in_a_float_is_reported():
    rows = {"id": [1.0, 1.44e18], "text": ["a", "b"], "date": [date(2027, 1, 20)] * 2}
    for content, row in (
        (parquet_file(**rows), 2),
        (workbook(posts=[list(rows), *zip(*rows.values(), strict=True)]), 3),
    ):
        [post], [(line, cause)] = read(content)
        assert (post.id, post.created_until.hour, line) == ("1", 23, row) and "rounded" in cause


def test_sheets_with_one_header_are_read_and_another_is_named():
    header = ["id", "text", "author"]
    content = workbook(keys=[["id", "text"], [9, "z"]], may=[header, [1, "a"]], june=[header, [2, "b"]])
    assert [post.id for post in read_clean(content)] == ["1", "2"]
    assert ["'keys'" in note for note in notes_on(content)] == [True]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zstandard.compress(bytes(1 << 25)) * 100, "compression bomb"),
        (lambda: parquet_file(id=["1"], text=["a" * (1 << 23)]), "compression bomb"),
        (lambda: parquet_file(id=["1"] * 2000, text=["a" * 10_000] * 2000), "compression bomb"),
        (lambda: with_sheet_changed(b"<sheetData>", b"<sheetData>" + b" " * (1 << 23)), "compression bomb"),
        (lambda: with_sheet_changed(b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet'), "damaged"),
        (lambda: zipped({"posts.csv": "id,text"}), "unpack it"),
        (lambda: workbook(posts=[["id", "words"]]), "--post-column text=NAME"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_with_the_cause(make, cause):
    assert cause in read(make())[1][-1][1]


def test_parquet_without_its_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert ".[parquet]" in read(FILES["parquet"])[1][0][1]
