import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from msgspec import to_builtins

from newsecho import Matcher
from newsecho.stages.pipeline import Pipeline
from newsecho_services.monitor.web import records_api
from tests.invented import Inventor
from tests.monitor.made_up import default_setup
from tests.monitor.web.served import served
from tests.services.deployment import wait_for

ARTICLE = {"id": 1, "headline": "River Wend bursts its banks and floods Port Alder"}
FLOOD = "The Wend burst its banks, Port Alder is flooded"
TOKEN = "a-token-of-enough-length"


@pytest.fixture
def page(tmp_path):
    with served(tmp_path, setup=default_setup().with_settings(verify=False)) as client:
        assert client("articles", {"articles": [ARTICLE]}) == {"accepted": 1, "errors": [], "notes": []}
        yield client


def error_of(page, path, body, **headers):
    status, _, answer = page.call(f"api/{path}", body, **headers)
    return status, json.loads(answer)["error"]


def test_match_gives_what_the_library_gives_and_remembers_nothing(page, model):
    inventor = Inventor(model)
    news = inventor.news(40)
    posts = inventor.posts(news, 600)
    matcher = Matcher(default_setup().with_settings(verify=False))
    matcher.add_news([ARTICLE, *news])
    expected = matcher.match(posts)
    page("articles", {"articles": to_builtins(news)})

    page("match", {"posts": [{"id": post.id, "deleted": True} for post in posts]})
    answer = page("match", {"posts": to_builtins(posts)})

    assert [(one["id"], one["score"]) for one in answer["matches"]] == [
        (one.id, pytest.approx(one.score, abs=1e-4)) for one in expected
    ]
    matched = {match.post_id for match in expected}
    assert 0 < len(matched) < len(posts)
    left = [(place, post.id) for place, post in enumerate(posts) if post.id not in matched]
    assert [(one["index"], one["post_id"]) for one in answer["unmatched"]] == left
    status = page("status")
    assert (status["posts_seen"], status["posts_matched"]) == (0, 0)


def test_match_takes_bare_texts_and_follows_replies_within_the_request(page):
    posts = ["hello", FLOOD, {"id": "r", "text": "so sad", "reply_to": "p"}, {"id": "p", "text": FLOOD}]
    answer = page("match", {"posts": posts})
    assert [(one["post_id"], one["via"]) for one in answer["matches"]] == [("1", "text"), ("r", "reply"), ("p", "text")]
    assert answer["unmatched"] == [{"index": 0, "post_id": "0", "reason": "too_few_words"}]


def test_a_position_is_not_taken_for_another_posts_id(page):
    posts = [{"id": 1, "text": FLOOD}, "hello", f"{FLOOD}!", {"id": 2, "text": FLOOD}, {"id": 1, "text": FLOOD}]
    answer = page("match", {"posts": posts})
    assert [one["post_id"] for one in answer["matches"]] == ["1", "2", "2"]
    assert answer["unmatched"] == [{"index": 1, "post_id": "1", "reason": "too_few_words"}]


def test_a_malformed_request_is_not_quoted_in_the_log(page, caplog):
    address = urlsplit(page.url)
    start = b"POST /api/match HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    for rest in (
        b'Content-Length: 2\r\n\r\n{"posts": ["a length counted short"]}',
        f"Authorization : Bearer {TOKEN}\r\n\r\n".encode(),
        b"Content-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{}",
    ):
        with socket.create_connection((address.hostname, address.port), 10) as client:
            client.sendall(start + rest)
            assert b" 400 " in client.makefile("rb").read().splitlines()[0]
    assert caplog.text == ""


def test_bad_records_are_named_and_the_rest_are_counted(page):
    posts = [
        {"id": 1, "full_text": f"{FLOOD} \ud83d", "likes": float("nan")},
        {"text": FLOOD},
        7,
        {"id": 4, "text": FLOOD, "created_at": "02/03/2026"},
        {"id": 5, "text": FLOOD, "in_reply_to_id": 1.2345678901234568e18},
        {"id": 6, "text": "a" * records_api.LONGEST_RECORD},
        {"id": "7" * 10_001, "text": FLOOD},
        {"id": 8, "remark": FLOOD},
        {"data": [{"id": "9", "text": FLOOD}, {"id": "10", "text": FLOOD}]},
    ]
    answer = page("posts", {"posts": posts})
    causes = ["no id", "not int", "year first", "rounded", "512 KiB", "10,000 characters", "give it the key text"]
    assert [(one["index"], one["kept"]) for one in answer["errors"]] == [(n, n == 4) for n in range(1, 8)]
    assert [cause for cause, one in zip(causes, answer["errors"], strict=True) if cause not in one["cause"]] == []
    assert answer["accepted"] == page("status")["posts_matched"] == 4
    page("posts", {"posts": [{"id": 1, "deleted": True}, {"id": 9, "text": FLOOD}]})
    assert page("status")["posts_matched"] == 3


def test_an_article_wins_the_posts_that_came_before_it_and_an_old_one_is_noted(page):
    page("posts", {"posts": [{"id": "p", "text": "Rail strike halts trains across Northby"}]})
    articles = [
        {"id": "strike", "title": "Rail strike halts trains across Northby as drivers walk out"},
        *({"id": f"other{n}", "title": f"Chess results, round {n}"} for n in range(4)),
        {"id": "old", "title": "Old news", "published": "2020-01-01T10:00:00Z"},
    ]
    [note] = page("articles", {"articles": articles})["notes"]
    assert note.startswith("1 of the 6 articles given lie outside the window")
    assert page("status")["posts_matched"] == 1


def test_what_is_past_a_limit_or_malformed_is_refused_whole(page):
    post = {"id": 1, "text": FLOOD}
    bomb = gzip.compress(b" " * (records_api.LARGEST_BODY + 1))
    for path, body, headers, status, cause in [
        ("posts", {"posts": [post] * 10_001}, {}, 413, "10,000 posts at most"),
        ("match", {"posts": [{"posts": [post] * 5001}] * 2}, {}, 413, "10,000 posts at most"),
        ("posts", {"posts": [{"posts": [{}] * 5001}, 7] * 2}, {}, 413, "10,000 posts at most"),
        ("articles", {"articles": [{}] * 1001}, {}, 413, "1,000 articles at most"),
        ("posts", b"{}", {"Content_Length": str(9 << 20)}, 413, "8,388,608 bytes"),
        ("posts", bomb, {"Content_Encoding": "gzip"}, 413, "8,388,608 bytes"),
        ("posts", [post], {}, 400, 'must be {"posts": [...]}'),
        ("articles", {"articles": [], "posts": [post]}, {}, 400, "no other key"),
        ("posts", b'{"posts": [', {}, 400, "not valid JSON"),
        ("posts", b'{"posts": ' + b"[" * 100_000, {}, 400, "nested too deeply"),
        ("match?top=2", {"posts": []}, {}, 400, "Unknown parameter"),
        ("posts", {"posts": [post]}, {"Content_Type": "text/plain"}, 415, "application/json"),
        ("posts", {"posts": [post]}, {"Origin": "https://elsewhere.example"}, 403, "other sites"),
        ("articles", {"articles": []}, {"Host": "elsewhere.example"}, 403, "localhost"),
    ]:
        found = error_of(page, path, body, **headers)
        assert (found[0], cause in found[1]) == (status, True), found
    assert page("status")["posts_seen"] == 0


def test_only_so_many_requests_are_in_hand(page, monkeypatch):
    monkeypatch.setattr(records_api, "MOST_IN_HAND", 1)
    address = urlsplit(page.url)
    with socket.create_connection((address.hostname, address.port)) as slow:
        slow.sendall(b"POST /api/posts HTTP/1.1\r\nHost: localhost\r\n")
        slow.sendall(b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{")
        page("status")
        status, headers, _ = page.call("api/match", {"posts": []})
        assert (status, headers["Retry-After"]) == (429, "1")
    wait_for(lambda: page.call("api/match", {"posts": []})[0] == 200, "the place to be free", 10)


def test_the_token_guards_all_but_the_health_check(tmp_path):
    with served(tmp_path, token=TOKEN) as page:
        for path, key in ("articles", "articles"), ("posts", "posts"), ("match", "posts"):
            assert page.call(f"api/{path}", {key: []})[0] == 401
            assert page.call(f"api/{path}", {key: []}, Authorization=f"Bearer {TOKEN}")[0] == 200
        assert page.call("healthz")[0] == 200


@pytest.mark.parametrize("path", ["match", "posts"])
def test_the_page_is_answered_during_a_large_request(page, monkeypatch, path):
    decided, decide = [], Pipeline.decide

    def slowly(self, posts, only=None):
        time.sleep(len(posts) / 2000)
        decided.append(len(posts))
        return decide(self, posts, only)

    monkeypatch.setattr(Pipeline, "decide", slowly)
    with ThreadPoolExecutor() as pool:
        large = pool.submit(page, path, {"posts": [{"id": n, "text": "hello"} for n in range(2500)]})
        wait_for(lambda: decided, "the matching to start", 10)
        page("status")
        assert sum(decided) < 2500
        assert large.result()["errors"] == []
    assert sum(decided) == 2500
