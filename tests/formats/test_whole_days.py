"""A date with no time means that whole day."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
import pytest

from newsecho import Article, Post
from newsecho.formats.reading import encode_records, parse_message
from newsecho.lookback.lookback import Lookback
from newsecho.window.indexer import Indexer
from tests.formats.harness import json_lines, read, read_clean
from tests.formats.wire import rss
from tests.invented import matcher_of
from tests.lookback.test_lookback import unmatched

TEXT = "Ferry strike leaves islanders without mail or fresh bread"
HOUR, TICK = timedelta(hours=1), timedelta.resolution
LISBON = ZoneInfo("Europe/Lisbon")
# Clocks go back on this day, so it has 25 hours.
START, END = datetime(2027, 10, 30, 23, tzinfo=UTC), datetime(2027, 11, 1, tzinfo=UTC) - TICK


def dated(value, kind=Post):
    [record] = read_clean(json_lines({"id": "1", "text": TEXT, "date": value}), kind, zone=LISBON)
    return record


@pytest.mark.parametrize("day", ["2027-10-31", "31/10/2027", "31 Oct 2027", 20271031, 46691, "2027-10-31 0:00"])
def test_a_date_alone_spans_its_day_in_the_reading_zone_and_reads_back(day):
    post, article = dated(day), dated(day, Article)
    assert (post.created_at, post.created_until) == (article.published, article.published_until) == (START, END)
    for record in (post, article):
        assert read_clean(encode_records([record]), type(record)) == [record]
        assert parse_message(msgspec.json.encode(record), type(record)) == [record]


@pytest.mark.parametrize("time", ["2027-10-31T00:00:00Z", "2027-10-31 00:01", "31 Oct 2027 00:00 GMT", 1824940800])
def test_a_time_is_one_moment(time):
    assert dated(time).created_until is None


def test_a_feeds_date_alone_spans_its_day():
    [article] = read_clean(rss({"title": TEXT, "pubDate": "Sun, 31 Oct 2027 GMT"}), Article)
    assert (article.published, article.published_until) == (START + HOUR, END)


def test_a_span_that_ends_before_it_starts_is_refused():
    _, [(_, cause)] = read(
        json_lines({"id": 1, "text": "a", "created_at": "2027-10-31", "created_until": "2027-10-01"})
    )
    assert cause == "created_until is before created_at"


@pytest.mark.parametrize(
    ("kind", "time", "meet"),
    [
        (Post, START - 6 * HOUR - TICK, False),
        (Post, START - 6 * HOUR, True),
        (Post, START + 15 * HOUR, True),
        (Post, END + 2 * HOUR, True),
        (Post, END + 2 * HOUR + TICK, False),
        (Article, START - 2 * HOUR - TICK, False),
        (Article, START - 2 * HOUR, True),
        (Article, END + 6 * HOUR, True),
        (Article, END + 6 * HOUR + TICK, False),
    ],
)
def test_a_day_meets_what_any_of_its_moments_would_and_claims_no_lead(model, kind, time, meet):
    day = dated("2027-10-31", kind)
    post, article = (day, Article("a", TEXT, published=time)) if kind is Post else (Post("p", TEXT, time), day)
    matches = matcher_of(model, [article], window=6 * HOUR, min_score=0).match([post])
    assert [match.led_by for match in matches] == [None] * meet
    lookback = Lookback(6 * HOUR)
    lookback.observe(unmatched(post), 0)
    lookback.nominate(Indexer().index([article]))
    assert lookback.take() == [post] * meet


def test_a_day_is_not_too_old_while_its_last_moment_is_not(model):
    news = [Article(f"n{number}", "Weather report", published=END + HOUR) for number in range(5)]
    news += [Article("old", "Harbour dues", published=START), Article("a", TEXT, published=END - HOUR)]
    matcher = matcher_of(model, news, keep=12 * HOUR, window=6 * HOUR, min_score=0)
    assert len(matcher.window) == 6
    assert [match.article_id for match in matcher.match([dated("2027-10-31")])] == ["a"]


def test_an_article_with_only_a_date_expires_from_the_end_of_its_day():
    indexer = Indexer(keep=6 * HOUR)
    indexer.index([dated("2027-10-31", Article)])
    for hours, held in ((5, 6), (7, 5)):
        indexer.index([Article(f"n{number}", "Later", published=END + hours * HOUR) for number in range(5)])
        assert len(indexer) == held
