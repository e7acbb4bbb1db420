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


def test_mastodon_edits_replies_and_deletions_name_the_post_even_after_a_restart(tmp_path):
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
            server.publish(
                ("update", mastodon_status(4, "more", in_reply_to_id="1")), ("delete", "999"), ("delete", "1")
            )
            run.until(lambda: len(run.posts) == 2)
    reply, deletion = run.posts
    assert (reply.reply_to, deletion.id, deletion.deleted) == (mastodon_uri(1), mastodon_uri(1), True)


@pytest.mark.parametrize("fault", ["drop", "silent"])
def test_mastodon_fills_an_outage_from_the_timeline(tmp_path, fault):
    with MastodonServer(Fault(fault, 2), 429) as server, mastodon(tmp_path, server, silence=0.5) as run:
        run.until(lambda: server.listeners)
        server.publish(*[("update", mastodon_status(number, str(number))) for number in range(1, 101)])
        run.until(lambda: "100" in run.texts)
    assert run.texts == [str(number) for number in range(1, 101)]
    assert run.waits[:2] == [1, 60]


def test_mastodon_waits_out_the_timelines_rate_limit_while_the_stream_and_its_deletions_go_on(tmp_path):
    def statuses(first, last):
        return [("update", mastodon_status(number, str(number))) for number in range(first, last + 1)]

    with MastodonServer() as server:
        with mastodon(tmp_path, server) as run:
            run.until(lambda: run.metric("connected", source="mastodon"))
            server.publish(*statuses(1, 1))
            run.until(lambda: run.posts)
        server.publish(*statuses(2, 100))
        server.timeline_script, server.rate_limited = [200, 503], True
        with mastodon(tmp_path, server) as limited:
            limited.until(lambda: len(limited.waits) > 1)
            server.publish(*statuses(101, 101), ("delete", "1"), ("delete", "70"))
            limited.until(lambda: any(post.deleted for post in limited.posts))
        assert limited.texts == [*map(str, range(2, 42)), "101", ""]
        assert limited.waits[:2] == [1, pytest.approx(240, abs=30)]
        # Though a later post has been delivered, a restart goes on where the timeline stopped.
        with mastodon(tmp_path, server) as run:
            run.until(lambda: run.waits)
            server.rate_limited = False
            run.until(lambda: "100" in run.texts)
    assert run.texts == [str(number) for number in range(42, 101) if number != 70]


def test_mastodon_drops_accounts_that_do_not_allow_indexing_wherever_they_live(tmp_path):
    def remote(number, indexable, **fields):
        account = {"acct": "far@away.example", "indexable": indexable}
        return mastodon_status(number, str(number), account=account, **fields)

    with MastodonServer() as server, mastodon(tmp_path, server) as run:
        run.until(lambda: server.listeners)
        server.publish(
            ("update", remote(1, False)),
            ("update", remote(2, True, reblog=remote(1, False))),
            ("update", remote(3, True)),
            ("update", remote(4, None)),
            # A local account has `noindex`, and `indexable` is false until its user opts in.
            ("update", mastodon_status(5, "5", account={"acct": "near", "noindex": False, "indexable": False})),
            ("update", mastodon_status(6, "6", account={"acct": "near", "noindex": True, "indexable": True})),
            ("status.update", remote(3, False, edited_at="2027-01-02T12:01:00Z")),
        )
        run.until(lambda: len(run.posts) == 4)
    expected = [*((mastodon_uri(number), False) for number in (3, 4, 5)), (mastodon_uri(3), True)]
    assert [(post.id, post.deleted) for post in run.posts] == expected


LIVE = [("live_feeds", "local"), ("live_feeds", "remote")]
HASHTAGS = [("hashtag_feeds", "local"), ("hashtag_feeds", "remote")]


@pytest.mark.parametrize(
    ("disabled", "stream", "message"),
    [
        (LIVE, "public", "live feeds of local and remote posts.*hashtag:NAME"),
        (LIVE[:1], "public:local", "live feeds of local posts"),
        (LIVE + HASHTAGS, "hashtag:news", "hashtag feeds of local and remote posts.*Follow another server"),
    ],
)
def test_a_mastodon_feed_that_is_turned_off_stops_it_with_the_cause_and_remedy(tmp_path, disabled, stream, message):
    with MastodonServer() as server:
        server.disabled = disabled
        server.publish(("update", mastodon_status(1, "unseen")))
        with pytest.raises(InputError, match=message), mastodon(tmp_path, server, stream=stream) as run:
            run.until(lambda: server.listeners)


@pytest.mark.parametrize(
    ("disabled", "stream", "may_view_feeds", "warns"),
    [(LIVE, "hashtag:news", False, False), (LIVE, "public", True, False), (LIVE[1:], "public", False, True)],
)
def test_what_a_mastodon_server_still_shows_is_followed(tmp_path, caplog, disabled, stream, may_view_feeds, warns):
    with MastodonServer() as server:
        server.disabled, server.may_view_feeds = disabled, may_view_feeds
        server.publish(("update", mastodon_status(1, "earlier")))
        with mastodon(tmp_path, server, stream=stream) as run:
            run.until(lambda: server.listeners)
            server.publish(("update", mastodon_status(2, "shown")))
            run.until(lambda: run.posts)
    assert run.texts == ["shown"]
    assert ("turned off its live feeds of remote posts" in caplog.text) == warns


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
    query = server.connections[0].query
    assert {"note_tweet", "public_metrics", "attachments"} <= set(query["tweet.fields"].split(","))
    assert {"author_id", "attachments.media_keys"} <= set(query["expansions"].split(","))
    assert (query["media.fields"], query["user.fields"]) == ("alt_text", "username,public_metrics")


def test_x_replaces_its_own_rules_and_leaves_the_others(tmp_path):
    with XServer() as server:
        for rules in (("flood", "fire"), ("fire", "vote")):
            with x(tmp_path, server, rules=rules) as run:
                run.until(lambda run=run: run.metric("connected", source="x"))
        assert sorted(rule["value"] for rule in server.rules) == ["fire", "storm", "vote"]


@pytest.mark.parametrize("most_rules", [3, 1000])
def test_x_rules_that_are_refused_leave_the_old_ones_even_at_the_cap(tmp_path, most_rules):
    def set_rules(*rules):
        with x(tmp_path, server, rules=rules) as run:
            run.until(lambda: run.metric("connected", source="x"))

    with XServer() as server:
        server.most_rules = most_rules
        set_rules("flood", "fire")
        with pytest.raises(InputError, match=r"'\(vote' was refused: Unmatched"):
            set_rules("rain", "(vote")
        with pytest.raises(InputError, match="more than X allows"):
            set_rules(*map(str, range(most_rules)))
        assert sorted(rule["value"] for rule in server.rules) == ["fire", "flood", "storm"]
        set_rules("rain", "vote")
    assert sorted(rule["value"] for rule in server.rules) == ["rain", "storm", "vote"]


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
