import random
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest

from newsecho.formats.dates import AmbiguousDateError, DateReader
from tests.formats.harness import read, read_clean

SPELLINGS = {
    "2027-02-02 12:30:00": [
        "Ter, 02 Fev 2027 09:30:00 -0300",
        "Tue, 02 Feb 2027 09:30:00 BRT",
        "terça-feira, 2 de fevereiro de 2027 às 9h30 BRT",
        "Tue Feb 02 12:30:00 +0000 2027",
        "Tue Feb 02 2027 09:30:00 GMT-0300 (Horário Padrão de Brasília)",
        "February 2nd, 2027 at 12:30 PM",
        "2-Feb-27 7:30 a.m. EST",
        "Feb. 2, 2027, 7:30 a.m. ET",
        "02/02/2027 9:30 hs (horário de Brasília)",
        "02/02/2027 12:30",
        "2027-02-02T18:00:00+0530",
        "2027-02-02 12:30:00 UTC",
        "2027-02-02 09:30:00 -03",
        "2027-02-02t12:30:00z",
        "20270202T123000Z",
        "20270202123000",
        "46420,5208333333",
        1801571400,
        "1801571400000",
    ],
    "2027-01-20 15:07:41": ["2027/1/20 15:07:41", "20.01.2027 15:07:41", "1/20/27 3:07:41 PM", "20/01/2027 - 15:07:41"],
    "2027-01-02 00:05:00": ["Jan 2, 2027 12:05 AM", "Sáb, 02 Jan 2027 00:05:00 GMT"],
    "2027-03-01 00:00:00": ["1º de março de 2027", "2027-03-01", "01/mar/2027", "1 Mar. 2027", "20270301", 46447],
}


@pytest.mark.parametrize(("expected", "text"), [(key, text) for key, texts in SPELLINGS.items() for text in texts])
def test_spellings(expected, text):
    assert DateReader().read(text) == datetime.fromisoformat(f"{expected}Z")


def test_agrees_with_the_standard_librarys_writers():
    chance = random.Random(0)
    for _ in range(500):
        zone = timezone(timedelta(minutes=15 * chance.randint(-48, 56)))
        moment = datetime.fromtimestamp(chance.randint(10**9, 2 * 10**9), zone)
        assert DateReader().read(format_datetime(moment)) == moment
        assert DateReader("dmy").read(f"{moment:%d/%m/%Y %H:%M:%S %z}") == moment
        assert DateReader("mdy", zone).read(f"{moment:%m-%d-%y %I:%M:%S %p}") == moment


@pytest.mark.parametrize(
    "text",
    [
        "yesterday",
        "Jan 2027",
        "12:30",
        "31/02/2027",
        "2 Jan 2027 10:00 IST",
        "2027",
        "1.8E+12",
        True,
        "0001-01-01T00:00+05:00",
    ],
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValueError, match="cannot be read"):
        DateReader().read(text)


def test_a_named_zone_follows_daylight_saving():
    dates = DateReader(zone=ZoneInfo("America/Sao_Paulo"))
    assert [dates.read(f"{year}-01-15 10:00").hour for year in (2018, 2027)] == [12, 13]


def test_day_and_month_are_never_guessed():
    with pytest.raises(AmbiguousDateError):
        DateReader().read("02/01/2027")
    table = "id,text,date\n1,a,02/01/2027\n2,b,2027-05-06\n"
    posts, [(line, cause)] = read(table)
    assert ([post.id for post in posts], line) == (["2"], 2)
    assert "'02/01/2027'" in cause and "--date-order" in cause
    assert read_clean(table, date_order="mdy")[0].created_at == datetime(2027, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(("telling", "month"), [("20/01/2027", 1), ("01/20/2027", 2)])
def test_a_date_far_down_the_file_settles_the_order_for_all(telling, month):
    rows = "".join(f"{number},words,02/01/2027\n" for number in range(9000))
    posts = read_clean(f"id,text,date\n{rows}9000,words,{telling}\n")
    assert [post.id for post in posts] == [str(number) for number in range(9001)]
    assert {post.created_at.month for post in posts[:-1]} == {month}


def test_a_date_against_the_files_order_is_reported():
    _, [(line, cause)] = read("id,text,date\n1,a,20/01/2027\n2,b,01/21/2027\n")
    assert line == 3 and "day first" in cause
