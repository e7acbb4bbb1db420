import contextlib
import csv
import sqlite3
import time

import msgspec
import pytest
from msgspec.structs import replace
from prometheus_client import REGISTRY

from newsecho.core.errors import InputError
from newsecho.core.iteration import batched
from newsecho.core.records import Post
from newsecho.monitor.clock import Clock
from newsecho.monitor.rules import DEFAULT_RULE, Rule
from newsecho.monitor.watching.subject import Subject
from newsecho.stages.changes import Closed
from newsecho.stages.ledger import Ledger
from newsecho_services.cli.rules_file import read_rules
from newsecho_services.monitor.answers.requests import PeriodQuery, TopicsQuery
from newsecho_services.monitor.forms import RuleForm
from newsecho_services.monitor.reading import open_queries
from newsecho_services.monitor.report.document import make_report
from newsecho_services.monitor.settings import MonitorSettings
from tests.monitor.web.served import served
from tests.topics.town import APAGAO, OUTAGE, at, burst, chatter, detected, in_order, outage_article, outline, unmatched

TIP = Rule("tip", kind="topic")
POSTS = in_order(chatter(7), burst())


@pytest.fixture
def monitor(model, tmp_path):
    @contextlib.contextmanager
    def opened(rules=(TIP,), **choices):
        with MonitorSettings(tmp_path, rules=rules, **choices).open(model, Clock(time.time, running=False)) as service:
            yield service

    return opened


def feed(service, posts):
    service.count(Ledger().follow(posts))
    service.save()


def test_restarts_neither_repeat_nor_lose_a_topic_or_its_alert(monitor):
    before = [post for post in POSTS if post.created_at < at(358)]
    for posts in *batched(before, 120), *batched(POSTS[len(before) :], 7):
        # What a killed run had counted but not saved comes again.
        with monitor() as service:
            service.count(unmatched(posts))
        with monitor() as service:
            feed(service, posts)
    with monitor() as service:
        service.save()
        assert outline(service.topics) == outline(detected(POSTS))
        [alert], [topic_id] = service.store.archive.alerts(), service.topics.topics
    assert (alert.topic_id, alert.authors, alert.at) == (topic_id, 10, at(378))
    assert alert.title.startswith("Not in the news yet: brindlemoor, water")
    assert REGISTRY.get_sample_value("newsecho_open_topics") == 1


def test_a_topic_of_format_5_is_kept_and_does_not_alert_again(monitor, tmp_path):
    with monitor() as service:
        feed(service, POSTS)
        before = outline(service.topics)
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as database, database:
        [record] = [msgspec.msgpack.decode(blob) for (blob,) in database.execute("SELECT topic FROM topics")]
        record["alerted"] = ["tip", record["alerted"]["tip"]]
        del record["ceded"]
        database.execute("UPDATE topics SET topic = ?", (msgspec.msgpack.encode(record),))
        database.execute("PRAGMA user_version = 5")
    with monitor([Rule("renamed", kind="topic")]) as service:
        service.save()
        assert outline(service.topics) == before
        assert [alert.rule for alert in service.store.archive.alerts()] == ["tip"]


def test_the_rhythm_of_earlier_hours_and_of_the_latest_survives_a_restart(monitor):
    with monitor() as service:
        for posts in batched(in_order(POSTS, burst(APAGAO, 200, "p")), 5):
            service.count(unmatched(posts))
            service.save()
        hours = service.topics.bursts.rhythm.hours
    with monitor() as service:
        assert service.topics.bursts.rhythm.hours == hours and len(hours) > 1


def test_posts_that_wait_for_other_partitions_survive_a_restart(monitor):
    for number in range(3):
        with monitor() as service:
            service.count(unmatched(POSTS[number::3]), number)
            service.save(float("-inf"))
    with monitor() as service:
        service.save(at(420).timestamp())
        assert outline(service.topics) == outline(detected(POSTS))
        assert service.alerts_raised == 1


@pytest.mark.parametrize(
    ("rule", "raised"),
    [
        (DEFAULT_RULE, []),
        (Rule("tip", kind="topic", min_authors=11), ["brindlemoor"]),
        (Rule("tip", kind="topic", words=("sem luz",)), ["itaguaçaba"]),
        (Rule("tip", kind="topic", without_words=("water",)), ["itaguaçaba"]),
    ],
)
def test_only_a_rule_for_topics_raises_their_alerts(monitor, rule, raised):
    with monitor([rule]) as service:
        feed(service, in_order(POSTS, burst(APAGAO, 370, "p")))
        assert [alert.words[0] for alert in service.store.archive.alerts()] == raised


def test_a_rule_for_topics_refuses_the_settings_of_stories(tmp_path):
    (path := tmp_path / "rules.toml").write_text('[[rule]]\nname = "tip"\nkind = "topic"')
    assert read_rules(path) == [TIP]
    path.write_text('[[rule]]\nkind = "topic"\nspike = 3')
    with pytest.raises(InputError, match="rule 1: spike is for stories"):
        read_rules(path)


@pytest.mark.parametrize("finds_topics", [True, False])
def test_deleted_edited_and_expired_text_leaves_the_file(monitor, tmp_path, finds_topics):
    def stored():
        return [text for text in OUTAGE if text.encode() in (tmp_path / "state.sqlite").read_bytes()]

    with monitor() as service:
        feed(service, POSTS)
    assert stored() == OUTAGE
    with monitor((), finds_topics=finds_topics) as service:
        edit = replace(burst()[2], text="Brindlemoor is fine")
        feed(service, [Post("b0", deleted=True), Post.account_deletion("b-author1"), edit])
        assert stored() == OUTAGE[3:]
        feed(service, [Post("later", "Days on", at(5000))])
        assert (stored(), list(service.topics.talk.by_id)) == ([], ["later"] * finds_topics)


def test_a_closed_accounts_posts_leave_the_file_though_their_times_are_after_the_closing(monitor, tmp_path):
    ahead = Post("ahead", "From a clock that runs fast", at(391), author="b-author1")
    undated = Post("undated", "Of no date, so it goes by its arrival", author="b-author1", arrived_at=at(420))
    with monitor() as service:
        feed(service, [*POSTS, ahead, undated])
        assert {"b1", "ahead", "undated"} <= service.topics.talk.by_id.keys()
        feed(service, [replace(Post.account_deletion("b-author1"), created_at=at(390))])
    stored = (tmp_path / "state.sqlite").read_bytes()
    assert [text for text in (*OUTAGE[:2], ahead.text, undated.text) if text.encode() in stored] == OUTAGE[:1]


@pytest.mark.parametrize("is_in_order", [True, False])
def test_a_closing_takes_undated_posts_from_topics_and_watches_on_any_partition(monitor, tmp_path, is_in_order):
    undated = Post("undated", "Brindlemoor water, of no date", author="ann", arrived_at=at(395))
    reopened = Post("reopened", "Brindlemoor water, from a new start", at(396), author="ann")
    with monitor() as service:
        service.put_watch(None, "before", Subject(words=("water",)))
        service.count(unmatched([*POSTS, reopened]), 0)
        service.count(unmatched([undated]), 1)
        service.put_watch(None, "after", Subject(words=("water",)))
        service.save()
    with monitor() as service:
        [topic], watches = service.topics.topics.values(), service.watch_tracker.watches.by_id.values()
        holders = [topic.posts.keys(), *(watch.post_ids() for watch in watches)]
        assert [ids & {"undated", "reopened"} for ids in holders] == [{"undated", "reopened"}] * 3
        service.count([Closed("ann", at(390).timestamp(), is_in_order)], 1)
        service.save()
        assert [ids & {"undated", "reopened"} for ids in holders] == [{"reopened"}] * 3
    assert undated.text.encode() not in (tmp_path / "state.sqlite").read_bytes()


def test_a_rule_that_is_renamed_on_the_page_does_not_alert_again(monitor):
    with monitor(()) as service:
        rule_id = service.put_rule(None, RuleForm("tip", "topic"))
        feed(service, [post for post in POSTS if post.created_at < at(383)])
        service.put_rule(rule_id, RuleForm("lead", "topic", min_authors=8))
    with monitor(()) as service:
        service.put_rule(None, RuleForm("large", "topic", min_authors=15))
        feed(service, [post for post in POSTS if post.created_at >= at(383)])
        assert [alert.rule for alert in service.store.archive.alerts()] == ["large", "tip"]


def test_a_rule_that_is_renamed_in_the_file_does_not_alert_again(monitor):
    with monitor([TIP, Rule("twin", kind="topic")]) as service:
        feed(service, [post for post in POSTS if post.created_at < at(383)])
    with monitor([Rule("lead", kind="topic")]) as service:
        feed(service, [post for post in POSTS if post.created_at >= at(383)])
        assert sorted(alert.rule for alert in service.store.archive.alerts()) == ["tip", "twin"]


def test_a_second_rule_with_the_same_settings_alerts_for_a_topic_under_way(monitor):
    with monitor() as service:
        feed(service, [post for post in POSTS if post.created_at < at(383)])
    with monitor([TIP, Rule("twin", kind="topic")]) as service:
        feed(service, [post for post in POSTS if post.created_at >= at(383)])
        assert sorted(alert.rule for alert in service.store.archive.alerts()) == ["tip", "twin"]


def test_a_rule_added_on_the_page_is_tried_at_once_on_the_topics_under_way(monitor):
    with monitor(()) as service:
        feed(service, POSTS)
        service.put_rule(None, RuleForm("tip", "topic"))
        service.save()
        assert [alert.rule for alert in service.store.archive.alerts()] == ["tip"]


def test_a_topic_is_served_joins_its_story_and_is_in_the_report(tmp_path):
    with served(tmp_path, rules=[TIP]) as page:
        page.deliver(POSTS, [])
        [topic] = page("topics?show=open")["topics"]
        assert (topic["posts"], sum(topic["timeline"]["posts"]), topic["story_id"]) == (16, 16, None)
        listed = page(f"topics/{topic['id']}?limit=3&offset=2")
        assert ([post["text"] for post in listed["posts"]], listed["next"]) == (OUTAGE[2:5], 5)
        assert page("topics?from=2026-05-05")["total"] == 0
        assert [page.call(f"api/{path}")[0] for path in ("topics/none", "topics?show=some")] == [404, 400]

        page.deliver([], [outage_article(425)])
        assert page("topics?show=open")["topics"] == []
        [joined] = page("topics?show=joined")["topics"]
        story = page(f"stories/{joined['story_id']}")
        assert (story["topic"]["id"], story["topic"]["led_by"], story["posts"] > 0) == (topic["id"], 65 * 60, True)
        assert [alert["topic_id"] for alert in page("alerts")["alerts"]] == [topic["id"]]
    with open_queries(tmp_path) as queries:
        assert msgspec.json.decode(msgspec.json.encode(queries.topics(TopicsQuery())["topics"])) == [joined]
        report = make_report(queries, PeriodQuery()).html
    assert "brindlemoor, water" in report and "before <bdi>Burst main" in report
    assert not any(text in report for text in OUTAGE)


def test_a_story_is_listed_for_talk_that_is_too_early_to_match(tmp_path):
    with served(tmp_path) as page:
        page.deliver(POSTS, [])
        assert page("stories?search=main")["total"] == 0
        page.deliver([], [outage_article(600)])
        [row] = page("stories")["stories"]
        assert (row["posts"], row["topic"]["posts"], page("overview")["stories"]) == (0, 16, 0)
        views = ("search=main", "from=2026-05-04", "search=ferry", "from=2026-05-05")
        assert [page(f"stories?{view}")["total"] for view in views] == [1, 1, 0, 0]


def test_topics_and_their_alerts_are_exported_with_formulas_as_text(tmp_path):
    def rows(path):
        return list(csv.DictReader(page.call(f"api/{path}")[2].decode("utf-8-sig").splitlines()))

    with served(tmp_path, rules=[TIP]) as page:
        page.deliver(in_order(chatter(7), burst([f"=1+1 {text}" for text in OUTAGE])), [])
        [topic], [alert] = rows("topics.csv"), rows("alerts.csv")
        assert (topic["posts"], topic["typical_post.text"][:5]) == ("16", "'=1+1")
        assert topic["words"].startswith("brindlemoor, ") and rows("topics.csv?show=joined") == []
        assert list(alert.items())[-2:] == [("watch_id", ""), ("topic_id", topic["id"])]
        assert [row["text"] for row in rows(f"topics/{topic['id']}/posts.csv")] == [f"'=1+1 {one}" for one in OUTAGE]
        assert [page.call(f"api/{path}")[0] for path in ("topics/none/posts.csv", "topics.csv?limit=1")] == [404, 400]


def test_all_so_far_starts_with_the_first_topic_or_watched_post(tmp_path):
    def report():
        return page.call("api/report")[2].decode()

    with served(tmp_path) as page:
        page.deliver([post for post in POSTS if post.created_at < at(300)], [])
        assert "<h1>Nothing counted yet" in report()
        page.deliver([post for post in POSTS if post.created_at >= at(300)], [])
        assert "<h1>4 May 2026, 06:00 to 4 May 2026, 07:00" in report()
        article = outage_article(600)
        page.deliver([Post("link", article.url, at(605))], [article])
        assert page("overview")["period"]["from"] == "2026-05-04T06:00:00Z"

    with served(tmp_path / "watched") as page:
        page("watches", {"words": ["brindlemoor"]})
        page.deliver(burst(OUTAGE[:1], 130), [])
        assert "<h1>4 May 2026, 02:00 to 4 May 2026, 03:00" in report()
