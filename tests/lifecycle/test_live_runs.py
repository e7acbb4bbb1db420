"""`watch` and `serve` end where the plain reference does, on random histories."""

import contextlib
import csv
import io
import signal
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from newsecho import Article, Post
from newsecho_services.cli.rules_file import read_rules
from newsecho_services.infra.kafka.raw_writer import partitions_of
from newsecho_services.infra.kafka.topics import Topic
from tests.lifecycle.history import RULES, Author, Reference
from tests.monitor.made_up import default_setup
from tests.monitor.web.client import page_of
from tests.monitor.web.served import served
from tests.services.deployment import wait_for
from tests.services.stream import pairs


def start():
    """Recent, so that the posts with no time, which go by their arrival, meet the same articles as the others."""
    return datetime.now(UTC).replace(microsecond=0) - timedelta(hours=3)


def shown(page):
    """The standing matches with their texts, the counts and the alerts."""
    rows = list(csv.DictReader(io.StringIO(page.call("api/posts.csv")[2].decode("utf-8-sig"))))
    alerts = page("alerts?limit=200")["alerts"]
    return (
        {(row["post_id"], row["article_id"]) for row in rows},
        {row["post_id"]: row["text"] for row in rows},
        {story["id"]: (story["posts"], story["authors"]) for story in page("stories")["stories"]},
        {(alert["story_id"], datetime.fromisoformat(alert["span_end"]), alert["authors"]) for alert in alerts},
    )


def expected(reference):
    return reference.pairs(), reference.texts(), reference.counts(), reference.alerts


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    return tmp_path / "rules.toml"


@pytest.mark.parametrize("seed", range(8))
def test_watch_with_looks_and_restarts(tmp_path, rules, seed, monkeypatch):
    monkeypatch.setattr("newsecho_services.drivers.watch.sink._PACE_SECONDS", 0)
    reference, folder, choices = Reference(default_setup()), tmp_path / "state", {"rules": read_rules(rules)}
    with contextlib.ExitStack() as running:
        page = running.enter_context(served(folder, **choices))
        for number, step in enumerate(Author(seed, start()).steps(36)):
            page.deliver(step.posts, step.news)
            reference.take(step)
            if step.then:
                running.close()
                if step.then == "look":
                    with served(folder, **choices, read_only=True) as look:
                        assert shown(look) == expected(reference), number
                page = running.enter_context(served(folder, **choices))
            assert shown(page) == expected(reference), (number, step)
    assert reference.alerts
    assert {"reply", "quote"} & reference.ways


def test_serve_with_kills_and_restarts(deployment, rules):
    reference, arguments = Reference(default_setup()), ["serve", "all", "--session-timeout", "3s", "--rules", rules]
    service, stops = deployment.start(*arguments), [signal.SIGTERM, signal.SIGKILL]
    for step in Author(1, start()).steps(24):
        deployment.send(step.news, step.posts)
        reference.take(step)
        if step.then == "restart" and stops:
            service.stop(stops.pop())
            service = deployment.start(*arguments)
        page = page_of(service)
        deployment.drain("index", "tokenize", "lookback", "monitor")
        with contextlib.suppress(AssertionError):
            wait_for(lambda page=page: shown(page) == expected(reference), seconds=90)
        assert shown(page) == expected(reference), step
    assert not stops
    assert reference.ways == {"text", "link", "reply", "quote"}
    assert pairs(deployment.values(Topic.MATCHES)) == reference.pairs()
    assert pairs(deployment.values(Topic.MATCHES, uncommitted=True)) == reference.pairs()
    assert len(wait_for(lambda: deployment.values(Topic.ALERTS))) == len(reference.alerts) > 0


def test_a_backlog_alerts_as_a_replay_does_however_far_one_partition_is_ahead(deployment):
    day, title = datetime(2026, 5, 5, tzinfo=UTC), "Kestrel Dam collapses and floods the Marrow valley"
    morning, afternoon = (
        [
            Post(f"{hour}-{n}", title, day + timedelta(hours=hour, minutes=23, seconds=n), author=f"{hour}-{n}")
            for n in range(count)
        ]
        for hour, count in ((9, 12), (13, 80))
    )
    undated = replace(morning[0], id="undated", created_at=None)
    first, second = ([one for one in morning + afternoon if partitions_of(one, 2) == (number,)] for number in range(2))
    deployment.send([Article("dam", title, "", day + timedelta(hours=9))], [undated, *first])
    service = deployment.start("serve", "index", "tokenize", "embed", "prefilter", "score")
    deployment.drain("tokenize")
    assert service.stop() == 0

    # The other partition's posts are in Kafka, and no stage has come to them.
    deployment.send(posts=second)
    page = page_of(deployment.start("serve", "monitor"))
    wait_for(lambda: page("status")["posts_matched"] == len(first), "the first partition")
    deployment.start("serve", "tokenize", "embed", "prefilter", "score")
    [alert] = wait_for(lambda: page("alerts")["alerts"], "the alert")
    assert alert["span_end"] == "2026-05-05T09:23:09Z"
    assert page("status")["now"].startswith("2026-05-05T13:2")
    assert page.story(title)["posts"] == 92
