import csv
import json
import re

import pytest

from newsecho.core.records import Post
from newsecho_services.monitor.delivery.webhooks import Webhook
from tests.monitor.made_up import at, stored_bytes
from tests.monitor.scripted_day import DAM_TITLE, scripted_day
from tests.monitor.web.served import served

DAY = scripted_day()
HOOK = "http://127.0.0.1:9/an-invented-secret"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("watches")


@pytest.fixture(scope="module")
def page(folder):
    """With no topics, so that the unmatched posts are only in the look-back."""
    with served(folder, finds_topics=False, destinations=[Webhook(HOOK)]) as page:
        page.deliver(
            DAY.burst + [Post(f"u{n}", f"=my dam{'s' * n} cat purrs", at(520), author="u") for n in range(2)], DAY.news
        )
        yield page


def rows(page, path):
    return list(csv.DictReader(page.call(f"api/{path}")[2].decode("utf-8-sig").splitlines()))


def test_a_watch_starts_with_matched_and_unmatched_posts_and_takes_none_from_a_story(page):
    before, expected = page.counts(), [post for post in DAY.burst if re.search(r"(?i)(?<![/\w-])dam\b", post.text)]
    watch = page("watches", {"words": ["dam"]})
    path = f"watches/{watch['id']}"
    assert (watch["name"], watch["posts"]) == ("dam", len(expected) + 2)
    assert watch["authors"] == len({post.author for post in expected}) + 1 == page(f"{path}/people")["total"]
    assert (watch["stories"][0]["title"], watch["unmatched"] >= 2) == (DAM_TITLE, True)
    assert page.counts() == before

    exported = rows(page, f"{path}/posts.csv?order=earliest")
    assert {row["post_id"] for row in exported} == {"u0", "u1", *(post.id for post in expected)}
    assert "'=my dam cat purrs" in {row["text"] for row in exported}
    assert len(rows(page, f"{path}/people.csv")) == watch["authors"]
    assert [(row["words"], int(row["posts"])) for row in rows(page, "watches.csv")] == [("dam", watch["posts"])]
    own = page(f"{path}/posts?author=u&order=earliest&limit=1")
    assert (own["total"], own["next"], own["posts"][0]["pieces"][1]) == (2, 1, ["dam", ["dam"]])
    assert re.search(rf"(?s)Watched subjects.*>dam<.*<b>{watch['posts']}</b>", page.call("api/report")[2].decode())
    assert page(f"{path}?from=2026-06-01")["posts"] == 0

    assert page(path, {"name": "Dams", "words": ["dam"], "without_words": ["cats"]}, "PUT")["posts"] == len(expected)
    page(path, method="DELETE")
    assert (page("watches")["watches"], page.call(f"api/{path}/posts")[0]) == ([], 404)


def test_a_rule_is_previewed_added_paused_and_removed_with_no_address_in_sight(page, folder):
    form = {"name": "dams", "words": ["dam"], "min_authors": 5, "within": "1h"}
    preview = page("rules/preview", form)
    assert [(alert["title"], alert["authors"]) for alert in preview["alerts"]] == [(DAM_TITLE, 5)]
    path = f"rules/{page('rules', form)['id']}"
    assert page(path, form | {"paused": True}, "PUT")["paused"]
    listed = page("rules")
    assert [(rule["name"], rule["alerts"]) for rule in listed["rules"]] == [("taking-off", 1), ("dams", 0)]
    assert b"an-invented-secret" not in json.dumps(listed).encode() + stored_bytes(folder)
    page(path, method="DELETE")
    assert page.call(f"api/{path}", method="DELETE")[0] == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "watches", {}, 400, "needs a sentence, or words"),
        ("POST", "watches", {"words": ["flood, fire"]}, 400, "has a comma"),
        ("POST", "watches", {"words": ["a"] * 51}, 400, "length <= 50"),
        ("POST", "watches", {"sentence": "x" * 301}, 400, "length <= 300"),
        ("PUT", "watches/none", {"words": ["dam"]}, 404, "no such watch"),
        ("POST", "rules", {"name": "r", "webhook": HOOK}, 400, "unknown field `webhook`"),
        ("POST", "rules", {"name": " "}, 400, "needs a name"),
        ("POST", "rules", {"name": "taking-off"}, 400, "Another rule is named"),
        ("POST", "rules", {"name": "r", "within": "soon"}, 400, "within: 'soon' is not a number and a unit"),
        ("POST", "rules", {"name": "r", "within": "4d"}, 400, "needs a --history of 4d"),
        ("POST", "rules", {"name": "r", "kind": "topic"}, 400, "--no-topics"),
        ("POST", "rules", {"name": "r", "kind": "watch", "watches": ["none"]}, 400, "There is no watch 'none'"),
        ("POST", "rules", {"name": "r", "kind": "watch", "words": ["dam"]}, 400, "words is not for watches"),
        ("POST", "rules/preview", {"min_authors": 1}, 400, "min_authors must be 2 or more"),
        ("DELETE", "rules/default", None, 400, "Pause it"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_changes_nothing(page, method, path, body, status, cause):
    before = page("watches")["watches"], page("rules")
    answer = page.call(f"api/{path}", body, method)
    assert (answer[0], cause in json.loads(answer[2])["error"]) == (status, True), answer[2]
    assert (page("watches")["watches"], page("rules")) == before


def test_names_are_distinct_and_the_number_of_watches_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("newsecho_services.monitor.watch_tracker.MOST_WATCHES", 2)
    with served(tmp_path) as page:
        answers = [page.call("api/watches", {"sentence": name}) for name in ("otter", "OTTER", "heron", "stoat")]
        assert [status for status, _, _ in answers] == [200, 400, 200, 400]
        assert b"2 watches at most" in answers[-1][2]
