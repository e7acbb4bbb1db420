from datetime import UTC, datetime, timedelta

import pytest

from newsecho_services.sources.config import FeedsConfig
from newsecho_services.sources.web import is_public
from tests.formats.wire import rss
from tests.sources.harness import Running
from tests.sources.servers import FeedServer, Page

FLOOD = {"guid": "1", "title": "Flood", "link": "https://daily.example/flood"}
FIRE = {"guid": "2", "title": "Fire", "link": "https://daily.example/fire"}


def poll(folder, server, *paths, allow_addresses=(), **settings):
    feeds = FeedsConfig(lists=tuple(server.url + path for path in paths), **settings)
    return Running(folder, feeds=feeds, allow_addresses=allow_addresses)


def after_more_polls(run, server, path="/feed"):
    polls = len(server.hits(path))
    run.until(lambda: len(server.hits(path)) > polls + 2)


def failures(run, cause):
    return run.metric("failures_total", source="feeds", cause=cause)


def test_only_new_and_edited_articles_are_delivered_also_after_a_restart(tmp_path):
    with FeedServer({"/feed": rss(FLOOD)}) as server:
        with poll(tmp_path, server, "/feed") as run:
            run.until(lambda: run.articles)
            for items in ([FIRE, FLOOD], [FIRE], [FIRE, FLOOD], [FIRE, FLOOD | {"title": "Flood kills two"}]):
                server.pages["/feed"] = rss(*items)
                after_more_polls(run, server)
        first, _, edit = run.articles
        assert [article.title for article in run.articles] == ["Flood", "Fire", "Flood kills two"]
        assert (edit.id, edit.published) == (first.id, first.published)
        server.pages["/feed"] += b"\n"
        with poll(tmp_path, server, "/feed") as run:
            after_more_polls(run, server)
    assert run.articles == []


def test_a_guid_that_changes_on_every_request_makes_no_new_article(tmp_path):
    with FeedServer({"/feed": rss(FLOOD)}) as server, poll(tmp_path, server, "/feed") as run:
        for guid in "abc":
            after_more_polls(run, server)
            server.pages["/feed"] = rss(FLOOD | {"guid": guid, "link": f"{FLOOD['link']}?utm_source={guid}"})
    assert len(run.articles) == 1


def test_a_page_that_is_published_anew_days_later_takes_its_new_time(tmp_path):
    now = datetime.now(UTC).replace(microsecond=0)
    ages = [timedelta(days=5), timedelta(days=5, hours=-3), timedelta(0)]
    with FeedServer() as server, poll(tmp_path, server, "/feed") as run:
        for count, age in enumerate(ages, 1):
            server.pages["/feed"] = rss(FLOOD | {"title": f"Flood live {count}", "pubDate": (now - age).isoformat()})
            run.until(lambda count=count: len(run.articles) == count)
    assert [now - article.published for article in run.articles] == [ages[0], ages[0], ages[2]]


def test_no_markup_or_redirect_of_one_feed_stops_the_others(tmp_path):
    odd = rss({"title": "Odd", "title_detail": "an element that the parser takes for its own"})
    with FeedServer({"/odd": odd}) as server:
        server.pages["/away"] = Page(status=302, headers={"Location": f"http://a%3Ab:c@127.0.0.1:{server.port}/"})
        with poll(tmp_path, server, "/odd", "/away", "/feed") as run:
            run.until(lambda: min(len(server.hits("/odd")), len(server.hits("/away"))) > 2)
            server.pages["/feed"] = rss(FLOOD)
            run.until(lambda: any(article.title == "Flood" for article in run.articles))
    assert run.articles[-1].title == "Flood"


def test_articles_that_were_not_delivered_come_again(tmp_path):
    with FeedServer({"/feed": Page(rss(FLOOD), headers={"ETag": '"1"'})}) as server:
        with Running(tmp_path, feeds=FeedsConfig(lists=(f"{server.url}/feed",)), sink_is_down=True) as run:
            run.until(lambda: run.refused)
        with poll(tmp_path, server, "/feed") as run:
            run.until(lambda: run.articles)
    assert [article.title for article in run.articles] == ["Flood"]


def test_requests_are_conditional_but_a_false_304_does_not_hide_a_change(tmp_path):
    headers = {"ETag": 'W/"same"', "Last-Modified": "Sat, 02 Jan 2027 09:30:00 GMT"}
    with FeedServer({"/feed": Page(rss(FLOOD), headers=headers)}) as server, poll(tmp_path, server, "/feed") as run:
        run.until(lambda: run.articles)
        server.pages["/feed"] = Page(rss(FIRE), headers=headers)
        run.until(lambda: len(run.articles) == 2)
    assert server.requests[1].headers["If-None-Match"] == headers["ETag"]
    assert server.requests[1].headers["If-Modified-Since"] == headers["Last-Modified"]
    assert failures(run, "http") == 0


def test_a_feed_that_trickles_meets_its_deadline_while_the_others_go_on(tmp_path):
    with (
        FeedServer({"/slow": Page(trickles=True), "/feed": rss(FLOOD)}) as server,
        poll(tmp_path, server, "/slow", "/feed", deadline=0.5) as run,
    ):
        run.until(lambda: failures(run, "deadline") and len(server.hits("/feed")) > 2 * len(server.hits("/slow")))
        ages = [run.metric("feed_age_seconds", feed=f"127.0.0.1:{server.port}{path}") for path in ("/feed", "/slow")]
    assert [article.title for article in run.articles] == ["Flood"]
    assert 0 < ages[0] < ages[1]


def test_dates_are_true_or_else_the_time_first_seen_and_counted(tmp_path):
    dates = ["2021/1/20 15:07:41", "Sat, 02 Jan 2021 09:30:00 BRT", "Ter, 02 Fev 2021 09:30:00 -0300"]
    dates += ["ontem", "02/01/2021 10:00", "Fri, 02 Jan 2099 09:30:00 GMT"]
    dates += ["Thu, 01 Jan 1970 00:00:00 +0000", "0001-01-01T00:00:00Z"]
    start = datetime.now(UTC)
    feed = rss(*[{"guid": date, "title": "Flood", "pubDate": date} for date in dates])
    with FeedServer({"/feed": feed}) as server, poll(tmp_path, server, "/feed") as run:
        run.until(lambda: run.articles)
    times = [article.published for article in run.articles]
    assert [f"{time:%F %T}" for time in times[:3]] == [
        "2021-01-20 15:07:41",
        "2021-01-02 12:30:00",
        "2021-02-02 12:30:00",
    ]
    assert all(start <= time <= datetime.now(UTC) for time in times[3:])
    assert run.metric("undated_total", source="feeds") == 5


@pytest.mark.parametrize(
    ("page", "cause", "waits"),
    [
        (Page(status=429, headers={"Retry-After": "1000"}), "rate_limit", [1000, 1000, 1200]),
        (Page(status=500), "http", [300, 600, 1200]),
        (Page(b"<html><body>Are you a robot?</body></html>"), "not_a_feed", [300, 600, 1200]),
        (Page(b" " * (11 << 20), gzipped=True), "too_large", [300, 600, 1200]),
        (Page(b"no gzip", headers={"Content-Encoding": "gzip"}), "network", [300, 600, 1200]),
        (Page(status=302, headers={"Location": "/feed"}), "http", [300, 600, 1200]),
        (Page(status=302, headers={"Location": "gopher:invented"}), "http", [300, 600, 1200]),
    ],
)
def test_a_failing_feed_is_backed_off_from_and_read_once_it_recovers(tmp_path, caplog, page, cause, waits):
    with FeedServer({"/feed": page}) as server, poll(tmp_path, server, "/feed?key=secret") as run:
        run.until(lambda: len(run.waits) >= 3)
        server.pages["/feed"] = rss(FLOOD)
        run.until(lambda: run.articles)
    assert failures(run, cause) >= 3
    assert all(least <= wait <= 1.1 * least for wait, least in zip(run.waits, waits, strict=False))
    assert "/feed" in caplog.text
    assert "secret" not in caplog.text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_redirect_to_a_private_address_is_not_followed(tmp_path, host):
    with FeedServer({"/inner": rss(FLOOD)}) as inner, FeedServer() as outer:
        outer.pages["/feed"] = Page(status=302, headers={"Location": f"http://{host}:{inner.port}/inner"})
        with poll(tmp_path, outer, "/feed") as run:
            run.until(lambda: failures(run, "private_address"))
    assert not inner.requests


def test_a_redirect_is_followed_to_an_address_that_the_user_configured(tmp_path):
    with FeedServer({"/inner": rss(FLOOD)}) as inner, FeedServer({"/new": rss(FIRE)}) as outer:
        outer.pages["/away"] = Page(status=302, headers={"Location": f"{inner.url}/inner"})
        outer.pages["/old"] = Page(status=301, headers={"Location": "/new"})
        with poll(tmp_path, outer, "/old") as run:
            run.until(lambda: run.articles)
        with poll(tmp_path, outer, "/away", allow_addresses=("127.0.0.1",)) as allowed:
            allowed.until(lambda: allowed.articles)
    assert [article.title for article in run.articles + allowed.articles] == ["Fire", "Flood"]


def test_private_addresses_are_known_in_every_spelling():
    private = "10.1.2.3 172.16.0.9 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1 fd00::1"
    wrapped = "::ffff:10.1.2.3 64:ff9b::10.1.2.3 2002:a01:203::"
    assert not any(map(is_public, f"{private} {wrapped}".split()))
    assert all(map(is_public, ["93.184.216.34", "::ffff:93.184.216.34", "2606:2800::1"]))


def test_two_feeds_with_one_guid_give_two_articles_unless_they_list_the_same_one(tmp_path):
    with FeedServer({"/news": rss(FLOOD)}) as server:
        with poll(tmp_path, server, "/news") as first:
            first.until(lambda: first.articles)
        server.pages |= {"/top": rss(FLOOD | {"link": FLOOD["link"] + "?zq=top"}), "/city": rss(FIRE | {"guid": "1"})}
        with poll(tmp_path, server, "/city", "/top", "/news") as run:
            run.until(lambda: len(run.articles) == 2)
    ids = {article.title: article.id for article in run.articles}
    assert first.articles[0].id == ids["Flood"] == "daily.example#1" != ids["Fire"]
