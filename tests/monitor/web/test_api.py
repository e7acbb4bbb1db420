import csv
import io
import zipfile

import pytest

from newsecho.core.errors import InputError
from newsecho.core.records import Post
from newsecho_services.monitor.web.address import PageAddress
from tests.monitor.made_up import at
from tests.monitor.scripted_day import CHATTER, DAM_POSTS, DAM_TITLE, EARLY, EXPECTED, RATES_TITLE, scripted_day
from tests.monitor.web.served import served

TOKEN = "an-invented-token-for-tests"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    day = scripted_day()
    with served(tmp_path_factory.mktemp("state")) as client:
        client.deliver(day.morning, day.other_news)
        client.deliver(day.burst + day.aftermath, day.wire_copies)
        yield client


def rows_of(page, path):
    status, headers, body = page.call(path)
    assert (status, headers.get_content_type(), headers.get_content_disposition()) == (200, "text/csv", "attachment")
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))


def test_stories_are_ranked_and_can_be_searched(page):
    assert page.counts() == EXPECTED
    assert [row["posts"] for row in page("stories")["stories"]] == [30, 12, 41]
    assert [row["posts"] for row in page("stories?offset=1&limit=1")["stories"]] == [12]
    assert [row["posts"] for row in page("stories?order=total&limit=2")["stories"]] == [41, 30]
    assert [sum(row["sparkline"]["posts"]) for row in page("stories?order=total")["stories"]] == [41, 30, 12]
    assert [row["title"] for row in page("stories?search=outlet3+KESTREL")["stories"]] == [DAM_TITLE]


def test_a_story_and_each_of_its_articles_have_their_own_figures(page):
    story = page.story(DAM_TITLE)
    assert (story["first_post_at"], story["came_first"], story["by_text"]) == ("2026-05-05T07:00:00Z", 5, 26)
    assert sum(story["timeline"]["posts"]) == 30
    # The articles are copies, so only links tell them apart.
    assert (sum(article["posts"] for article in story["articles"]), story["ambiguous"]) == (4, 26)
    assert ("spillway" in story["words"], "kestrel" in story["words"]) == (True, False)
    copy = page(f"stories/{story['id']}?article=dam-2")
    assert (copy["posts"], copy["authors"], copy["by_link"], sum(copy["timeline"]["authors"])) == (1, 1, 1, 1)


def test_posts_come_in_the_order_asked_for_with_their_words_marked(page):
    path = f"stories/{page.story(DAM_TITLE)['id']}/posts"
    earliest = page(f"{path}?order=earliest&limit=5")["posts"]
    assert [post["post_id"] for post in earliest] == EARLY
    assert page(f"{path}?order=latest&limit=1")["posts"][0]["post_id"] == "burst-28"
    scores = [post["score"] for post in page(f"{path}?order=doubtful&limit=30")["posts"]]
    assert scores == sorted(scores)
    post = earliest[0]
    assert "".join(text for text, _ in post["pieces"]) == DAM_POSTS[0]
    lead = post["article"]["title_pieces"] + post["article"]["opening_pieces"]
    for pieces, side in ((post["pieces"], "post_word"), (lead, "article_word")):
        assert {word for _, words in pieces for word in words} == {pair[side] for pair in post["explanation"]} != set()


def test_trying_a_text_explains_a_match_and_a_miss_and_keeps_nothing(page):
    answer = page("try", {"text": DAM_POSTS[1]})
    assert (answer["reason"], answer["candidates"][0]["article"]["title"]) == ("matched", DAM_TITLE)
    miss = page("try", {"text": CHATTER})
    assert miss["reason"] != "matched"
    assert not any(candidate["matches"] for candidate in miss["candidates"])
    assert page("try", {"text": ""})["reason"] == "too_few_words"
    assert page.counts() == EXPECTED


def test_csv_has_every_story_and_post(page):
    assert {row["title"]: int(row["posts"]) for row in rows_of(page, "api/stories.csv")} == {
        title: counts["posts"] for title, counts in EXPECTED.items()
    }
    assert len(rows_of(page, "api/posts.csv")) == 83
    assert len(rows_of(page, f"api/posts.csv?story={page.story(RATES_TITLE)['id']}")) == 12


def test_an_export_has_the_rows_of_its_view_in_their_order(page):
    for view in ("order=total", "search=kestrel", "last=3h&order=total", "outlet=outlet2.example"):
        listed = [row["id"] for row in page(f"stories?{view}")["stories"]]
        assert [row["id"] for row in rows_of(page, f"api/stories.csv?{view}")] == listed != []
    story = page.story(DAM_TITLE)["id"]
    for view in ("order=latest", "order=doubtful&article=dam-2", "order=earliest&via=link"):
        listed = [post["post_id"] for post in page(f"stories/{story}/posts?limit=200&{view}")["posts"]]
        assert [row["post_id"] for row in rows_of(page, f"api/posts.csv?story={story}&{view}")] == listed != []
    assert len(rows_of(page, "api/posts.csv?search=kestrel")) == 30
    assert len(rows_of(page, f"api/people.csv?story={story}")) == EXPECTED[DAM_TITLE]["authors"]
    assert [row["outlet"] for row in rows_of(page, "api/outlets.csv?search=outlet2")] == ["outlet2.example"]
    assert [row["title"] for row in rows_of(page, "api/alerts.csv")] == [DAM_TITLE]
    assert sum(int(row[DAM_TITLE]) for row in rows_of(page, f"api/compare.csv?story={story}")) == 30


def test_every_route_refuses_a_parameter_that_it_does_not_know(page):
    story = f"stories/{page.story(DAM_TITLE)['id']}"
    reads = f"status overview stories {story} {story}/posts {story}/people outlets compare alerts settings marks.zip"
    exports = [f"{name}.csv" for name in ("stories", "posts", "people", "outlets", "compare", "alerts")]
    asked = [(f"{path}?colour=red", None) for path in (*reads.split(), *exports)]
    asked += [(f"{path}?colour=red", {}) for path in ("try", "marks", "settings")]
    for path, body in [*asked, *((path, {"colour": "red"}) for path in ("try", "marks", "settings"))]:
        status, _, answer = page.call(f"api/{path}", body)
        assert (path, status, b"colour" in answer) == (path, 400, True)


def test_our_outlets_can_be_set_by_site_and_cleared(page):
    assert page("settings", {"ours": ["https://www.outlet2.example/"]})["ours"] == page("status")["ours"] != []
    assert [row["title"] for row in page("stories?show=ours")["stories"]] == [DAM_TITLE]
    assert page("overview")["ours"]["outlets"] == ["outlet2.example"]
    page("settings", {"ours": []})
    assert (page("overview")["ours"], page.call("api/stories?show=ours")[0]) == (None, 400)


def test_a_formula_stays_text_in_csv(tmp_path):
    with served(tmp_path) as page:
        page.deliver([Post("1" * 19, f"=1+1 {DAM_POSTS[0]}", at(510), author="@x")], scripted_day().news)
        [row] = rows_of(page, "api/posts.csv")
    assert (row["post_id"], row["author"], row["text"][:5]) == ("'" + "1" * 19, "'@x", "'=1+1")


def test_marks_come_out_as_a_labelled_folder(page):
    for post, right in (
        ("steady-0", True),
        ("steady-1", True),
        ("steady-1", False),
        ("steady-2", True),
        ("steady-2", None),
    ):
        page("marks", {"post_id": post, "article_id": "rates", "right": right})
    with zipfile.ZipFile(io.BytesIO(page.call("api/marks.zip")[2])) as files:
        assert files.read("marks/qrels.tsv") == b"steady-0\trates\t1\nsteady-1\trates\t0\n"
        assert [files.read(f"marks/{name}.jsonl").count(b"\n") for name in ("posts", "news")] == [2, 1]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("api/stories?limit=0", None, 400, b"limit"),
        ("api/stories?order=best", None, 400, b"order"),
        ("api/stories?order=now&order=total", None, 400, b"more than once"),
        ("api/stories.csv?limit=5", None, 400, b"limit"),
        ("api/stories?last=week", None, 400, b"such as 7d"),
        ("api/stories?last=7d&to=2026-05-05", None, 400, b"either"),
        ("api/outlets?from=2026-05-05T08:00", None, 400, b"time zone"),
        ("api/outlets?from=2026-05-07&to=2026-05-05", None, 400, b"before"),
        ("api/overview?to=9999-12-31", None, 400, b"year"),
        ("api/compare?" + "outlet=a&" * 6, None, 400, b"1 to 5"),
        ("api/compare?outlet=none", None, 404, b"no outlet"),
        ("api/settings", {"ours": [" "]}, 400, b"a name or a site"),
        ("api/marks", {"post_id": "steady-0", "article_id": "rates", "right": False, "move_to": "x"}, 404, b"article"),
        ("api/stories/none", None, 404, b"no such story"),
        ("api/posts.csv?story=none", None, 404, b"no such story"),
        ("api/try", b"{", 400, b"truncated"),
        ("api/try", b'{"text": "\xff"}', 400, b"error"),
        ("api/try", {"text": "a" * 25_001}, 400, b"25000"),
        ("api/try", {"text": "a" * 300_000}, 413, b"size"),
        ("api/marks", {"post_id": "steady-0", "article_id": "comet", "right": True}, 404, b"not matched"),
        ("missing.js", None, 404, b"Not Found"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_request_gets_its_cause(page, path, body, status, cause):
    answer = page.call(path, body)
    assert answer[0] == status
    assert cause in answer[2]


def test_other_sites_and_other_names_are_refused_on_loopback(page):
    text = {"text": "hello"}
    assert page.call("api/stories", Host="localhost:1")[0] == page.call("api/try", text, Origin=page.url[:-1])[0] == 200
    for host in ("other.example", "127.0.0.1.other.example:80", "localhost.other.example"):
        assert page.call("api/stories", Host=host)[0] == page.call("", Host=host)[0] == 403
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Sec_Fetch_Site": "same-site"}):
        assert page.call("api/try", text, **headers)[0] == page.call("api/posts.csv", **headers)[0] == 403
    assert page.call("api/try", text, Content_Type="text/plain")[0] == 415
    # A link to the page from elsewhere still opens it.
    status, headers, _ = page.call("", Sec_Fetch_Site="cross-site")
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_a_token_guards_all_but_the_static_files(tmp_path):
    with served(tmp_path, TOKEN) as page:
        for path in ("api/status", "api/stories.csv", "api/marks.zip", "metrics"):
            assert [page.call(path, Authorization=one)[0] for one in ("", f"Bearer {TOKEN}x", "Bearer é")] == [401] * 3
            assert page.call(path, Authorization=f"Bearer {TOKEN}", Host="monitor.example")[0] == 200
        assert page.call("app.js")[0] == 200


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("", None), ("::", None), ("127.0.0.1", "short")])
def test_an_open_address_needs_a_long_token(host, token):
    with pytest.raises(InputError, match="NEWSECHO_PAGE_TOKEN"):
        PageAddress(host, 0, token)
