from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.records import WordPair
from newsecho.stages.changes import Deleted
from newsecho.window.log import Removal
from newsecho_services.monitor.answers import cache
from newsecho_services.monitor.answers.requests import (
    AlertsQuery,
    CompareQuery,
    OutletsQuery,
    PeopleQuery,
    PeriodQuery,
    PostsExport,
    PostsQuery,
    StoriesQuery,
    StoryQuery,
)
from tests.monitor.made_up import at, edited, missed, open_monitor, queries_of, said, upsert
from tests.monitor.scripted_day import SECRET

HEADLINES = {
    "ark": "Noah’s Ark reopens in São Paulo",
    "vote": "Lula wins the U.S.-Brazil vote",
    "tea": "東京でお茶の祭り",
}


@pytest.fixture
def monitor(tmp_path):
    with open_monitor(tmp_path) as monitor:
        yield monitor


@pytest.fixture
def queries(monitor):
    return queries_of(monitor)


def all_pages(ask, query, name):
    answer = ask(query)
    return answer[name] + (all_pages(ask, replace(query, offset=answer["next"]), name) if answer["next"] else [])


def test_a_search_ignores_punctuation_and_keeps_quoted_words_together(monitor, queries):
    monitor.apply([upsert(key, key, title, source="Daily Wire") for key, title in HEADLINES.items()])
    monitor.count([said(key, 0, story=key) for key in HEADLINES])
    found = {
        "ark": ["Noah's", "noah’s ARK", "sao", '"Noah\'s Ark"', "“são paulo”", "reopen, daily", '"noah"'],
        "vote": ["Lula,", "U.S.", '"lula wins', "brazil lula"],
        "tea": ["お茶"],
        "": ['"ark noah"', '"reopen"', '"paulo daily"', "lula ark"],
        "ark vote tea": ["", "*", '""', "[?]"],
    }
    for stories, searches in found.items():
        for search in searches:
            listed = queries.stories(StoriesQuery(search=search))["stories"]
            assert (search, " ".join(row["id"] for row in listed)) == (search, stories)


def test_lists_go_on_to_their_ends(monitor, queries):
    monitor.count([said(f"{story}-{n}", story, story=f"s{story}") for story in range(60) for n in range(10)])
    monitor.count([said(f"p{n}", n / 100, story="s0") for n in range(300)])
    monitor.save()
    for order in ("now", "total"):
        assert len({row["id"] for row in all_pages(queries.stories, StoriesQuery(order=order), "stories")}) == 60
    assert len({alert.id for alert in all_pages(queries.alerts, AlertsQuery(), "alerts")}) == 60
    posts = all_pages(lambda query: queries.posts("s0", query), PostsQuery(order="latest", limit=200), "posts")
    assert len({post["id"] for post in posts}) == 310


def test_a_held_list_offers_new_posts_and_recounts_its_copies_after_a_deletion(monitor, queries):
    monitor.count([said(f"p{n}", n) for n in range(5)])
    first = queries.posts("story", PostsQuery(order="latest", limit=2))
    monitor.count([Deleted("p0"), said("new", 9, text="another view")])
    held = PostsQuery(order="latest", limit=2, as_of=first["as_of"])
    pinned = queries.posts("story", replace(held, ids=",".join(post["id"] for post in first["posts"])))
    assert [[post["posted_by"] for post in answer["posts"]] for answer in (first, pinned)] == [[5, 5], [4, 4]]
    assert (pinned["new"], pinned["total"]) == (1, 5)
    assert [post["post_id"] for post in queries.posts("story", replace(held, offset=2))["posts"]] == ["p2", "p1"]


def test_a_long_period_does_not_squeeze_a_short_story(monitor, queries):
    monitor.count([said(f"p{n}", 10 * n) for n in range(6)] + [said("later", 20 * 60, story="other")])
    monitor.save()
    story = queries.story("story", StoryQuery(last="30d"))["timeline"]
    (compared,) = queries.compare(CompareQuery(last="30d", story=("story",)))["series"]
    assert [list(filter(None, chart["posts"])) for chart in (story, compared)] == [[1] * 6] * 2
    assert queries.overview(PeriodQuery(last="30d"))["timeline"]["start"] == at(0)


def test_posts_with_no_text_are_not_copies_of_one_another(monitor, queries):
    monitor.count([said(f"p{n}", n, text="", via="quote", quote_of=f"parent-{n}") for n in range(3)])
    assert [post["posted_by"] for post in queries.posts("story", PostsQuery(order="latest"))["posts"]] == [1, 1, 1]


def test_a_shared_snapshot_shows_no_text_or_author_that_has_gone(monitor, queries, monkeypatch):
    monkeypatch.setattr(cache, "ALWAYS_FRESH", 0)
    monkeypatch.setattr(cache.time, "monotonic", lambda: 0.0)
    monitor.count([said("gone", 0, SECRET, SECRET, handle=SECRET), said("mended", 1, text=SECRET)])

    def shown():
        return str([queries.posts("story", PostsQuery()), queries.people("story", PeopleQuery())])

    assert SECRET in shown()
    monitor.count([Deleted("gone"), edited(said("mended", 1))])
    assert (queries.story("story", StoryQuery())["posts"], SECRET in shown()) == (2, False)
    monkeypatch.setattr(cache.time, "monotonic", lambda: 1.0)
    assert queries.story("story", StoryQuery())["posts"] == 1


def test_a_replay_with_no_times_invents_none(monitor, queries):
    monitor.apply([upsert("story", source="Daily")])
    monitor.count([said(f"p{n}", None) for n in range(40)])
    monitor.save()
    [row], story, status = (
        queries.stories(StoriesQuery())["stories"],
        queries.story("story", StoryQuery()),
        queries.status(),
    )
    assert (status["dated"], status["undated_posts"], status["alerts"]) == (False, 40, 0)
    assert (row["posts"], row["posts_last_hour"], row["repercussion"]) == (40, 0, 0)
    assert {row["sparkline"], row["first_post_at"], story["timeline"], story["period"]["from"]} == {None}
    assert {row["created_at"] for row in queries.post_rows(PostsExport())} == {None}
    assert queries.outlets(OutletsQuery())["outlets"][0]["posts"] == 40
    assert queries.overview(PeriodQuery(start="1970-01-01"))["posts"] == 0


def test_a_narrowed_story_has_that_outlets_headline_link_and_own_fields(monitor, queries):
    check = upsert("check", "story", "No, it did not", 5, url="https://check.example/1", extra={"verdict": "False"})
    monitor.apply([upsert("story", url="https://daily.example/1"), check])
    change = said("p", 9, text="you &amp; me &amp;lt;3", via="link")
    match = replace(change.matches[0], article_id="check", explanation=(WordPair("noise", "fog", 1, 1),))
    monitor.count([replace(change, matches=[match])])
    for narrowed in (StoryQuery(article="check"), StoryQuery(outlet="check.example")):
        story = queries.story("story", narrowed)
        assert (story["title"], story["url"], story["story_title"]) == (
            "No, it did not",
            check.article.url,
            "A headline",
        )
    [post], [row] = queries.posts("story", PostsQuery())["posts"], queries.post_rows(PostsExport())
    assert story["extra"] == post["article"]["extra"] == row["extra"] == {"verdict": "False"}
    assert (post["text"], post["explanation"], queries.extra_fields()) == ("you & me &lt;3", (), ["verdict"])


def test_an_old_alerts_story_is_given_over_its_whole_life(monitor, queries):
    monitor.count([said(f"p{n}", 70 + 10 * n) for n in range(12)])
    monitor.count([missed("later", 20_000)])
    monitor.save()
    story = queries.story("story", StoryQuery())
    assert (story["title"], story["posts"], story["timeline"]["posts"]) == ("A headline", 12, [5, 6, 1])
    assert (story["period"]["from"], story["period"]["posts_from"]) == (at(60), at(20_000) - timedelta(hours=72))


def test_a_date_with_no_time_is_not_taken_to_be_first_and_a_deleted_article_leaves_our_stories(monitor, queries):
    queries.set_ours(["Daily"])
    news = [upsert("day", source="Daily", published_until=at(1439)), upsert("timed", minutes=600, source="Wire")]
    news += [upsert(name, name, source="Daily") for name in ("deleted", "expired")]
    monitor.apply([*news, Removal("deleted"), Removal("expired", at(0).timestamp())])
    monitor.count([missed("later", 700)])
    monitor.save()
    silent = queries.stories(StoriesQuery(show="silent"))["stories"]
    assert [(row["id"], row["first_outlet"]) for row in silent] == [("expired", None), ("story", None)]
