"""Rows in which several columns may hold one field, or one field is spread over several."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from newsecho.core.records import Article, Post
from tests.formats.harness import json_lines, notes_on, read_clean

WHEN, UNIX, LINK = datetime(2027, 3, 14, 18, 5, tzinfo=UTC), 1805047500, "https://daily.example/ferry"
ID, SHORT = "1900000000000000417", "https://t.co/x"
OWN = f"https://x.com/rui/status/{ID}"


def table(*rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def named_in(notes):
    return [name for note in notes for name in note.replace("s' ", "").split("'")[1::2]]


@pytest.fixture(params=[table, json_lines])
def write(request):
    return lambda *rows: request.param(
        *[{"id": str(int(ID) + number), "text": "Ferry", **row} for number, row in enumerate(rows)]
    )


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({"created": "2012-05-01 08:00", "status_date": "2027-03-14 18:05"}, ["created"]),
        ({"timestamp": "2027-04-02 08:00", "posted_on": "2027-03-14 18:05"}, ["timestamp"]),
        ({"date": "2027-03-14 18:05", "Zeitpunkt": "2027-02-20 09:00"}, ["Zeitpunkt"]),
        ({"created": UNIX + 3600, "created_utc": UNIX}, ["created"]),
        ({"post_date": "2027-03-14 15:05", "post_date_gmt": "2027-03-14 18:05"}, []),
        ({"tweet_date": "2027-03-14", "tweet_time": "18:05"}, []),
        ({"date": "2027-03-14", "time": "12:35", "timezone": "-0530"}, []),
        ({"date": "2027-03-14 15:05", "tz": "America/Sao_Paulo"}, []),
        ({"date": "2027-03-14T18:05Z", "time_zone": "Quito"}, []),
        ({"date": "2027-03-14 18:05", "time_zone": "Quito"}, ["time_zone"]),
        ({"date": "2027-03-14 18:05", "utc_offset": -300}, ["utc_offset"]),
        ({"year": 2027, "month": 3, "day": 14, "hour": 18, "minute": 5}, []),
        ({"Year": 27, "Month": "March", "Day": 14.0, "Time": "6:05 PM"}, []),
        ({"ano": 2027, "mês": 3, "dia": 14, "hora": "15:05", "fuso": "BRT"}, []),
        ({"date": UNIX, "year": 2027, "month": 3, "day": 14, "local_time": "2027-03-14 23:35"}, []),
        ({"date": UNIX, "user_created_at": "2012-05-01", "retrieved_on": UNIX + 99999, "updated": "2027-04-01"}, []),
        ({"date": "2027-03-14 18:05", "article_date": "2026-12-01 09:00"}, ["article_date"]),
        ({"timestamp": UNIX, "story_published_at": "2026-12-01 09:00"}, ["story_published_at"]),
        ({"data": "14/03/2027 18:05", "Data da notícia": "20/02/2027 09:00"}, ["Data da notícia"]),
        ({"timestamp": "2027-03-14T18:05:00Z", "tweet_date": "2027-03-14"}, []),
        ({"created_at": "2027-03-14", "timestamp": UNIX}, []),
        ({"post_date": "2027-03-15 00:00:00", "datetime": "2027-03-14T18:05:00Z"}, []),
        ({"date": "2027-03-14", "comment_time": "6:05 PM"}, []),
        ({"Data da publicação": "14/03/2027", "Hora": "18h05"}, []),
        ({"date": 46460, "time": "18:05:00"}, []),
        ({"date": 46460.0, "time": 0.753472222}, []),
        ({"date": "46460,753472222", "time": "18:05"}, []),
        ({"date": "2027-03-14", "time_sent": "18h05"}, []),
        ({"timestamp": "2027-03-14 18:05", "time_posted": "2 hours ago"}, []),
        ({"ano": 2027, "mes": "março", "dia": 14, "hora": "18h05"}, []),
    ],
)
def test_the_posts_own_time_is_used_and_a_rival_is_named(write, row, named):
    assert [post.created_at for post in read_clean(write(row))] == [WHEN]
    assert named_in(notes_on(write(row))) == named


@pytest.mark.parametrize("other", ["2027-04-02 08:00", "2027-03-15T09:00:00Z", "soon", "03/04/2027 08:00"])
def test_a_time_on_another_day_does_not_replace_a_date(write, other):
    [post] = read_clean(write({"published": "2027-03-14", "timestamp": other}))
    assert (post.created_at.date(), post.created_until.date()) == (WHEN.date(), WHEN.date())


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({"created_at": "2027-03-14 18:05", "screen_name": "rui", "time_zone": "Asia/Tokyo"}, ["time_zone"]),
        (
            {"created_at": "2027-03-14 18:05", "time_zone": "Asia/Tokyo", "utc_offset": 32400},
            ["time_zone", "utc_offset"],
        ),
        ({"date": "3/14/2027 18:05", "user": "rui", "timezone": "Asia/Tokyo"}, ["timezone"]),
        ({"date": "2027-03-14 18:05", "user": "", "timezone": "Asia/Tokyo"}, ["timezone"]),
        ({"date": "2027-03-14", "time": "18:05", "followers": 3, "tz": "Asia/Tokyo"}, ["tz"]),
        ({"created_at": "2027-03-14T18:05Z", "screen_name": "rui", "time_zone": "Asia/Tokyo"}, []),
        ({"date_utc": "2027-03-14 18:05", "screen_name": "rui", "time_zone": "Asia/Tokyo"}, []),
        ({"created_at": "2027-03-14 18:05", "user_time_zone": "Asia/Tokyo"}, []),
        ({"date": "2027-03-14", "time": "15:05:00", "timezone": "-0300", "username": "rui"}, []),
        ({"local_time": "2027-03-14 15:05", "screen_name": "rui", "time_zone": "BRT"}, []),
        ({"created_at": "2027-03-14 15:05", "screen_name": "rui", "post_timezone": "BRT", "utc_offset": 32400}, []),
    ],
)
def test_a_zone_that_may_be_the_accounts_is_named_and_moves_no_time(write, row, named):
    assert [post.created_at for post in read_clean(write(row))] == [WHEN]
    assert named_in(notes := notes_on(write(row))) == named
    assert all("post_timezone, or give --timezone" in note for note in notes)


def test_an_articles_zone_is_that_of_its_time(write):
    [article] = read_clean(write({"created_at": "2027-03-14 15:05", "author": "Rui", "time_zone": "BRT"}), Article)
    assert article.published == WHEN


def test_a_time_beats_a_date_row_by_row_unless_the_date_was_named(write):
    rows = write(*[{"published": "2027-03-14", "timestamp": time} for time in [UNIX, ""] * 150])
    assert [post.created_until is None for post in read_clean(rows)] == [True, False] * 150
    assert all(post.created_until for post in read_clean(rows, columns={"created_at": "published"}))


@pytest.mark.parametrize("day", ["2027-03-14", "14/03/2027"])
@pytest.mark.parametrize("time", ["2027-03-14T23:05:00-03:00", "Sun, 14 Mar 2027 23:05:00 -0300"])
def test_an_evening_in_the_west_is_on_its_own_day(write, day, time):
    [post] = read_clean(write({"published": day, "timestamp": time}))
    assert (post.created_at, post.created_until) == (WHEN + timedelta(hours=8), None)


def test_a_comment_with_only_its_posts_date_and_author_has_neither():
    rows = table({"comment_id": 1, "text": "a", "post_id": 9, "post_date": "2027-03-01 09:00", "post_author": "desk"})
    assert read_clean(rows) == [Post("1", "a", reply_to="9")]
    assert named_in(notes_on(rows)) == ["post_date", "post_author"]


def test_a_posts_own_row_among_its_comments_keeps_its_date_and_author():
    post = {"post_id": 9, "text": "a", "post_date": "2027-03-14 18:05", "post_author": "desk"}
    rows = table({"comment_id": ""} | post, {"comment_id": 1} | post)
    assert read_clean(rows) == [Post("9", "a", WHEN, author="desk"), Post("1", "a", reply_to="9")]


def test_a_post_does_not_take_an_articles_date_or_author(write):
    rows = write({"article_date": "2027-03-14", "story_author": "Rui Sá"})
    assert read_clean(rows) == [Post(ID, "Ferry")]
    assert named_in(notes_on(rows)) == ["article_date", "story_author"]


@pytest.mark.parametrize(
    "row",
    [
        {"date": UNIX, "tweet_date": "2027-03-20 10:00"},
        {"timestamp": UNIX + 99999, "article_date": "2027-03-14 18:05"},
        {"timestamp": UNIX, "publish_date": "2027-03-14"},
    ],
)
def test_an_article_takes_its_own_fullest_time(write, row):
    assert [article.published for article in read_clean(write(row), Article)] == [WHEN]


@pytest.mark.parametrize("date", ["date", "comment_date"])
def test_a_comment_does_not_take_the_date_or_author_of_its_post(date):
    row = {"comment_id": 1, "text": "a", "post_date": "2027-03-01 09:00", "post_author": "desk"}
    assert read_clean(table(row | {date: UNIX, "comment_author": "rui"})) == [Post("1", "a", WHEN, author="rui")]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({"url": OWN, "destination_link": LINK}, []),
        ({"urls": LINK, "link": f"{OWN}?s=20"}, []),
        ({"url": OWN, "entities": {"urls": [{"url": SHORT, "expanded_url": LINK}]}}, []),
        ({"entities_str": f'{{"urls": [{{"expanded_url": "{LINK}"}}], "media": [{{"expanded_url": "{OWN}"}}]}}'}, []),
        ({"links": [{"text": "daily.example/fe…", "url": LINK, "tcourl": SHORT}]}, []),
        ({"links": f"[TextLink(text='daily.example/fe…', url='{LINK}', tcourl='{SHORT}')]"}, []),
        ({"url": LINK, "entities": ["U.S.", "Dover"], "image": "https://cdn.example/1", "self": OWN}, []),
        ({"url": LINK, "also": f"{LINK}?utm_source=x", "user": "rui", "user_url": "https://rui.example/me"}, []),
        ({"links": LINK, "url": OWN, "source_url": "https://client.example/download/phone"}, []),
        ({"url": LINK, "points_to": "https://other.example/a"}, ["points_to"]),
        ({"url": LINK, "blob": '{"to": "https://other.example/a"}'}, ["blob"]),
    ],
)
def test_shared_links_are_used_or_named_and_the_posts_own_is_not_one(write, row, named):
    assert [post.urls for post in read_clean(write(row))] == [(LINK,)]
    assert named_in(notes_on(write(row))) == named
    for name in named:
        assert read_clean(write(row), columns={"urls": name})[0].urls == ("https://other.example/a",)
        assert notes_on(write(row), columns={"urls": name}) == []


def test_an_author_that_is_printed_as_an_object_gives_its_name_and_reach():
    user = {"id": 7, "username": "rui", "bio": "it's: me", "created": WHEN, "followersCount": 40}
    assert read_clean(table({"id": 1, "text": "a", "user": user})) == [
        Post("1", "a", author="rui", handle="rui", followers=40)
    ]


def test_another_column_of_authors_is_named_only_if_it_tells_more_people_apart(write):
    rows = [{"user": "desk", "user_name": "The Desk", "to_user": name} for name in "abc"]
    assert notes_on(write(*rows)) == []
    assert named_in(notes_on(write(*[row | {"writer": row["to_user"]} for row in rows]))) == ["writer"]


def test_wordpress_and_the_guardian():
    rendered = {"title": {"rendered": "Dover&#8217;s ferry"}, "content": {"rendered": "<p>Crews left.</p>"}}
    times = {"date": "2027-03-14T19:05:00", "date_gmt": "2027-03-14T18:05:00", "modified": "2027-03-15T10:00:00"}
    wordpress = {"id": 3, "link": LINK, "guid": {"rendered": "https://daily.example/?p=3"}, **rendered, **times}
    guardian = {"id": 3, "webTitle": "Dover’s ferry", "webUrl": LINK, "webPublicationDate": UNIX}
    for row in (wordpress, guardian | {"fields": {"bodyText": "Crews left."}}):
        assert read_clean(json_lines(row), Article) == [Article("3", "Dover’s ferry", "Crews left.", WHEN, LINK)]
        assert notes_on(json_lines(row), Article) == []


def test_a_body_inside_an_unknown_object_is_named():
    row = {"id": 1, "title": "Ferry", "blocks": {"bodyText": "Crews left the quay at dawn."}}
    assert named_in(notes_on(json_lines(row), Article)) == ["blocks.bodyText"]


@pytest.mark.parametrize(("path", "links"), [("parts.refs.to", "abc"), ("parts.1.refs.to", "c"), ("parts.all", "de")])
def test_a_path_to_links_takes_them_all(path, links):
    a, b, c, d, e = (f"{LINK}/{name}" for name in "abcde")
    parts = [{"refs": [{"to": a}, {}, {"to": b}], "all": [d]}, {"refs": [{"to": c}], "all": [e]}]
    [post] = read_clean(json_lines({"id": 1, "text": "a", "parts": parts}), columns={"urls": path})
    assert post.urls == tuple(f"{LINK}/{name}" for name in links)


@pytest.mark.parametrize(("zone", "hours"), [("+02:00", 2), ("-03:30", -3.5), (" +0900", 9), ("+00:00", 0), ("Z", 0)])
def test_a_date_with_an_offset_is_that_whole_day_in_that_zone(write, zone, hours):
    [post] = read_clean(write({"date": f"2027-03-14{zone}"}))
    start = datetime(2027, 3, 14, tzinfo=UTC) - timedelta(hours=hours)
    assert (post.created_at, post.created_until) == (start, start + timedelta(days=1) - timedelta.resolution)


@pytest.mark.parametrize("form", [table, json_lines])
@pytest.mark.parametrize("field", ["id", "url"])
def test_a_named_link_is_both_the_id_and_the_link(form, field):
    [article] = read_clean(form({"title": "Ferry", "link": LINK}), Article, columns={field: "link"})
    assert (article.id, article.url) == (LINK, LINK)


def test_a_posts_address_that_is_named_as_its_id_is_still_its_permalink(write):
    [post] = read_clean(write({"post_url": OWN}), columns={"id": "post_url"})
    assert (post.id, post.permalink, post.urls) == (OWN, OWN, ())
