import signal
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path

from msgspec import to_builtins

from newsecho_services.drivers.kafka.lookback_job import LookbackJob
from newsecho_services.infra.kafka.consumer import GroupTimeouts
from newsecho_services.infra.kafka.topics import Topic
from tests.monitor.made_up import default_setup
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, EARLY, EXPECTED, SECRET, scripted_day
from tests.monitor.web.client import page_of
from tests.services.deployment import wait_for
from tests.services.in_process import POST_STAGES, job_for, working
from tests.topics import town

DAY = scripted_day()
QUICK = ["--session-timeout", "3s"]


def early_matches(deployment):
    records = deployment.values(Topic.MATCHES)
    return {one["post_id"] for one in records if one.get("led_by") and one["title"] == DAM_TITLE}


def settle(deployment, *stages):
    deployment.drain("index", "tokenize", *stages, "tokenize", *stages)


def test_the_scripted_day_through_kafka_with_kills_and_a_lost_state(deployment, tmp_path):
    with Receiver() as hook:
        service = deployment.start("serve", "all", *QUICK, "--webhook", hook.url)

        def kill_and_restart():
            service.stop(signal.SIGKILL)
            return deployment.start(*service.arguments)

        deployment.send(DAY.other_news, DAY.morning)
        settle(deployment, "lookback")
        service = kill_and_restart()
        deployment.send(DAY.wire_copies)
        page = page_of(service)
        wait_for(lambda: page("status")["posts_matched"] == 58, "the early posts")
        assert early_matches(deployment) == set(EARLY)

        deployment.send(posts=DAY.burst[:12])
        wait_for(lambda: page("status")["posts_matched"] > 58, "the burst")
        service = kill_and_restart()
        deployment.send(posts=DAY.burst[12:] + DAY.aftermath)
        page = page_of(service)
        settle(deployment, "lookback", "monitor")
        assert page.counts() == EXPECTED
        assert page("try", {"text": DAM_POSTS[0]})["reason"] == "matched"
        [alert] = wait_for(lambda: hook.accepted and deployment.values(Topic.ALERTS), "the alert")
        assert all(received == (alert["id"], alert) for received in hook.accepted)
        assert service.metric("newsecho_story_repercussion", title=DAM_TITLE) > 0
        state = (Path(deployment.environment["NEWSECHO_STATE"]) / "state.sqlite").read_bytes()
        assert (DAM_POSTS[0].encode() in state, SECRET.encode() in state) == (True, False)

        # A standby with no state of its own takes over from the topics alone, and raises nothing twice.
        standby = deployment.start("serve", "monitor", *QUICK, "--state", tmp_path / "elsewhere")
        wait_for(lambda: deployment.members("monitor") == 2, "the standby")
        assert "page is at" not in standby.output()
        assert page.counts() == EXPECTED
        assert service.stop() == 0
        page = page_of(standby)
        wait_for(lambda: page.counts() == EXPECTED, "the standby's counts")
        assert page("alerts")["alerts"] == deployment.values(Topic.ALERTS) == [alert]


def test_partitions_give_the_topic_and_watch_of_one_ordered_stream_and_one_alert_each_across_a_kill(
    deployment, tmp_path
):
    (rules := tmp_path / "rules.toml").write_text('[[rule]]\nkind = "topic"')
    posts = town.in_order(town.chatter(7), town.burst())
    [expected], cut = town.detected(posts).topics.values(), posts.index(town.burst()[3])
    service = deployment.start("serve", "all", *QUICK, "--rules", rules)
    deployment.send(posts=posts[:cut])
    settle(deployment, "monitor")
    assert len({record.partition for record in deployment.records(Topic.DECISIONS)}) > 1
    watch = page_of(service)("watches", {"words": ["Brindlemoor"]})
    assert watch["posts"] == sum("brindlemoor" in post.text.lower() for post in posts[:cut]) > 0
    page_of(service)("rules", {"name": "named", "kind": "watch", "within": "1h"})
    service.stop(signal.SIGKILL)
    deployment.send(posts=posts[cut:])
    page = page_of(deployment.start(*service.arguments))
    wait_for(lambda: len(deployment.values(Topic.ALERTS)) > 1, "the alerts")
    named, alert = sorted(deployment.values(Topic.ALERTS), key=itemgetter("rule"))
    watched = [post for post in posts if "brindlemoor" in post.text.lower()]
    assert (named["watch_id"], datetime.fromisoformat(named["at"])) == (watch["id"], watched[9].created_at)
    wait_for(lambda: page(f"watches/{watch['id']}")["posts"] == len(watched), "the watch's posts")
    assert (alert["topic_id"], alert["at"]) == (expected.id, "2026-05-04T06:18:00Z")
    wait_for(lambda: [one["posts"] for one in page("topics")["topics"]] == [16], "the topic's posts")
    # Records sent to the page go through the topics too, and an article can be matched when its answer comes.
    article = town.outage_article(425)
    assert page("articles", {"articles": [to_builtins(article)]})["accepted"] == 1
    assert [match["article_id"] for match in page("match", {"posts": [article.title]})["matches"]] == [article.id]
    [joined] = wait_for(lambda: page("topics?show=joined")["topics"], "the story")
    assert (joined["led_by"], sorted(page("alerts")["alerts"], key=itemgetter("rule"))) == (65 * 60, [named, alert])
    sent = {"id": "by-http", "text": article.title, "created_at": to_builtins(article.published)}
    assert page("posts", {"posts": [sent, {}]})["accepted"] == 1
    assert any(b"by-http" in record.value for record in deployment.records(Topic.POSTS))
    wait_for(lambda: "by-http" in {one["post_id"] for one in deployment.values(Topic.MATCHES)}, "the match")


def test_a_failing_disk_stops_only_the_monitor_which_then_catches_up(deployment):
    service = deployment.start("serve", "all", *QUICK).wait_until_ready()
    deployment.send(DAY.news, DAY.burst[:12])
    settle(deployment, "monitor")
    # SQLite can write nothing without its journal.
    journal = Path(deployment.environment["NEWSECHO_STATE"]) / "state.sqlite-journal"
    journal.unlink()
    journal.mkdir()
    for stop in (20, 30):
        deployment.send(posts=DAY.burst[stop - 10 : stop])
        wait_for(lambda stop=stop: len({one["post_id"] for one in deployment.values(Topic.MATCHES)}) == stop, "matches")
        wait_for(lambda: service.get("/readyz")[0] == 503, "the failure")
        [fault] = service.get("/readyz")[1].splitlines()
        assert fault.startswith(f"monitor: Cannot use the state in {journal.with_name('state.sqlite')}")
    journal.rmdir()
    service.wait_until_ready()
    page = page_of(service)
    wait_for(lambda: page("status")["posts_matched"] == 30, "the counts")
    assert (service.stop(), "Traceback" in service.output()) == (0, False)


def test_held_posts_move_with_their_partition_and_only_those_that_missed_an_article_go_again(deployment):
    setup, patience = default_setup(), GroupTimeouts(session=3)

    def lookback():
        return working(LookbackJob(deployment.cluster, setup.settings.window, timedelta(hours=2), 1000), patience)

    with working(job_for(deployment, setup, "index")), working(job_for(deployment, setup, *POST_STAGES)), lookback():
        deployment.send(DAY.other_news, DAY.morning)
        settle(deployment, "lookback")
        assert sum(record.value.count(b"\n") for record in deployment.records(Topic.POSTS)) == len(DAY.morning)
        with lookback():
            wait_for(lambda: deployment.members("lookback") == 2, "the second replica")
            deployment.send(DAY.wire_copies[:1])
            wait_for(lambda: early_matches(deployment) == set(EARLY), "the early posts")
