import logging

import pytest

from newsecho.core.errors import InputError
from newsecho_services.sources.config import MastodonConfig, XConfig
from tests.formats.wire import mastodon_status, mastodon_uri, x_post
from tests.sources.harness import Running
from tests.sources.servers import TOKEN, Fault, MastodonServer, XServer


@pytest.fixture(autouse=True)
def tokens(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "newsecho")
    monkeypatch.setenv("NEWSECHO_MASTODON_TOKEN", TOKEN)
    monkeypatch.setenv("NEWSECHO_X_TOKEN", f"{TOKEN}\n")
    yield
    assert not any(TOKEN in record.getMessage() for record in caplog.get_records("call"))


def mastodon(folder, server, **settings):
    return Running(folder, mastodon=(MastodonConfig(server=server.url, **settings),))


def x(folder, server, **settings):
    return Running(folder, x=XConfig(url=server.url, **settings))


def test_mastodon_edits_and_deletions_name_the_post_even_after_a_restart(tmp_path):
    with MastodonServer() as server:
        with mastodon(tmp_path, server) as run:
            run.until(lambda: server.listeners)
            server.publish(
                ("update", mastodon_status(1, "first")),
                ("update", mastodon_status(1, "first")),
                ("update", mastodon_status(2, "for followers", visibility="private")),
                ("update", mastodon_status(3, "unsearchable", account={"acct": "shy", "noindex": True})),
                ("update", "{broken"),
                ("filters_changed", "undefined"),
                ("status.update", mastodon_status(1, "second", edited_at="2027-01-02T12:01:00Z")),
                ("status.update", mastodon_status(1, "first", edited_at="2027-01-02T12:02:00Z")),
            )
            run.until(lambda: len(run.posts) == 3)
        assert run.texts == ["first", "second", "first"]
        assert run.metric("dropped_total", source="mastodon", reason="private") == 2
        with mastodon(tmp_path, server) as run:
            run.until(lambda: run.metric("connected", source="mastodon"))
            server.publish(("delete", "999"), ("delete", "1"))
            run.until(lambda: run.posts)
    assert [(post.id, post.deleted) for post in run.posts] == [(mastodon_uri(1), True)]


@pytest.mark.parametrize("fault", ["drop", "silent"])
def test_mastodon_fills_an_outage_from_the_timeline(tmp_path, fault):
    with MastodonServer(Fault(fault, 2), 429) as server, mastodon(tmp_path, server, silence=0.5) as run:
        run.until(lambda: server.listeners)
        server.publish(*[("update", mastodon_status(number, str(number))) for number in range(1, 101)])
        run.until(lambda: "100" in run.texts)
    assert run.texts == [str(number) for number in range(1, 101)]
    assert run.waits[:2] == [1, 60]


def test_mastodon_streams_from_the_server_that_the_instance_names(tmp_path):
    with MastodonServer() as instance, MastodonServer() as streaming:
        instance.streaming_url = f"ws://127.0.0.1:{streaming.port}"
        with mastodon(tmp_path, instance, stream="hashtag:eleição") as run:
            run.until(lambda: streaming.listeners)
    assert streaming.connections[0].path == "/api/v1/streaming/hashtag"
    assert dict(streaming.connections[0].query) == {"tag": "eleição"}


def test_mastodon_is_not_led_to_a_private_host_that_the_user_did_not_name(tmp_path):
    with MastodonServer() as instance, MastodonServer() as other:
        instance.streaming_url = f"ws://localhost:{other.port}"
        with mastodon(tmp_path, instance) as run:
            run.until(lambda: run.metric("failures_total", source="mastodon", cause="private_address"))
    assert not other.requests


def test_x_backs_off_as_its_guide_says(tmp_path):
    faults = (Fault("drop"), Fault("error"), Fault("silent"), 503, 503, 429, 429)
    with XServer(*faults) as server, x(tmp_path, server, silence=0.5) as run:
        run.until(lambda: len(server.connections) > len(faults))
    assert run.waits[:7] == [0.25, 0.5, 0.75, 5, 10, 60, 120]


def test_x_backfill_recovers_posts_without_repeats_and_keeps_the_latest_edit(tmp_path):
    whole = x_post(1, "Words " * 30 + "in Petrópolis")
    with XServer(Fault("drop", 2)) as server, x(tmp_path, server, backfill=True) as run:
        run.until(lambda: server.listeners)
        server.publish(
            {"data": x_post(11, "edited", edit_history_tweet_ids=["10", "11"])},
            {"data": x_post(10, "original, arriving late")},
            {"data": {"id": "12"}},
            {
                "data": x_post(13, "RT @a: Words…", referenced_tweets=[{"type": "retweeted", "id": "1"}]),
                "includes": {"tweets": [whole]},
            },
        )
        run.until(lambda: len(run.posts) == 2)
    assert [(post.id, post.text) for post in run.posts] == [("10", "edited"), ("13", whole["text"])]
    assert server.connections[1].query["backfill_minutes"] == "1"
    assert "note_tweet" in server.connections[0].query["tweet.fields"]


def test_x_replaces_its_own_rules_and_leaves_the_others(tmp_path):
    with XServer() as server:
        for rules in (("flood", "fire"), ("fire", "vote")):
            with x(tmp_path, server, rules=rules) as run:
                run.until(lambda run=run: run.metric("connected", source="x"))
        assert sorted(rule["value"] for rule in server.rules) == ["fire", "storm", "vote"]
        with pytest.raises(InputError, match="Unmatched"), x(tmp_path, server, rules=("(vote",)) as run:
            run.until(lambda: False)


@pytest.mark.parametrize(("server_type", "follow"), [(MastodonServer, mastodon), (XServer, x)])
@pytest.mark.parametrize(("token", "message"), [("wrong-secret", "401; check the token"), ("", "MY_TOKEN")])
def test_a_wrong_or_missing_token_stops_it_with_the_cause(tmp_path, monkeypatch, server_type, follow, token, message):
    monkeypatch.setenv("MY_TOKEN", token)
    with (
        server_type() as server,
        pytest.raises(InputError, match=message) as error,
        follow(tmp_path, server, token_env="MY_TOKEN") as run,
    ):
        run.until(lambda: False)
    assert "wrong-secret" not in str(error.value)
