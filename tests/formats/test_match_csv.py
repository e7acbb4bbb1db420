import csv
import io

import pytest

from newsecho.core.records import Match, Retraction, WordPair
from newsecho.formats.match_csv import MatchCsvWriter


def rows(*records):
    stream = io.BytesIO()
    MatchCsvWriter(stream).write(records)
    assert stream.getvalue().startswith(b"\xef\xbb\xbf")
    return stream.getvalue().decode("utf-8-sig")


def match(title, post_id="p"):
    pairs = (WordPair("enchente", "inundação", 0.5, 0.2),)
    return Match("m", post_id, "a", "s", 0.9, None, "text", title, None, "model", pairs, led_by=-1.5, text=title)


def test_matches_and_retractions_share_the_columns():
    first, second = csv.DictReader(io.StringIO(rows(match('Rain, "wind"'), Retraction("m", "p", "a"))))
    assert (first["title"], first["score"], first["wmd"], first["led_by"]) == ('Rain, "wind"', "0.9", "", "-1.5")
    assert (first["explanation"], first["retracted"]) == ("enchente → inundação", "")
    assert (second["id"], second["retracted"], second["title"]) == ("m", "true", "")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "a;=1", 'a;"=1', "a\n=1", "a\t=1"])
def test_no_cell_is_a_formula_whatever_separator_the_spreadsheet_expects(title, separator):
    cells = [cell for row in csv.reader(io.StringIO(rows(match(title))), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@")) and cell != "-1.5"]


def test_a_long_number_is_kept_from_being_rounded():
    [row] = csv.DictReader(io.StringIO(rows(match("Rain", "1440716895355764743"))))
    assert row["post_id"] == "'1440716895355764743"
