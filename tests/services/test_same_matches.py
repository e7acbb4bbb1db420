"""However the stages are deployed, they give the matches that `match` gives."""

import json

import pytest
from msgspec.structs import replace

from newsecho.core.records import Article, Post
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import INPUTS, wait_for
from tests.services.stream import assert_same_matches, make_events, make_news, standing, write

pytestmark = pytest.mark.usefixtures("default_setup")

SHAPES = {"fused": ["all"], "separate": [*INPUTS], "two replicas": [*INPUTS, *INPUTS]}


def files(folder, news, events):
    return ["--news", write(folder / "news.jsonl", news), "--posts", write(folder / "posts.jsonl", events)]


def matched_by_command(deployment, *arguments):
    return [json.loads(line) for line in deployment.run("match", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("shape", SHAPES)
def test_services_agree_with_match_on_dated_and_undated_files(deployment, tmp_path, shape):
    services = [deployment.start("serve", stage) for stage in SHAPES[shape]]
    for service in services:
        service.wait_until_ready()
    for stage in INPUTS if shape == "two replicas" else ():
        wait_for(lambda stage=stage: deployment.members(stage) == 2, "both replicas to join")

    expected = []
    for seed, dated in enumerate([True, False]):
        news = [replace(one, extra={"verdict": one.id}) for one in make_news(dated=dated, seed=seed)]
        given = files(tmp_path, news, make_events(news, dated=dated, seed=seed))
        deployment.run("publish", *given)
        records = matched_by_command(deployment, *given)
        assert len(standing(records)) > 200
        assert any(record.get("retracted") for record in records)
        deployment.drain(*(["tokenize"] if shape == "fused" else INPUTS))
        assert_same_matches(deployment.values(Topic.MATCHES), expected := expected + records)
        assert all(
            one["extra"] == {"verdict": one["article_id"]}
            for one in standing(deployment.values(Topic.MATCHES)).values()
        )
        deployment.send([Article(article.id, deleted=True) for article in news])

    for service, stage in zip(services, SHAPES[shape], strict=True):
        assert stage == "index" or service.metric("newsecho_records_total") > 0
        service.process.terminate()
    assert [service.process.wait(60) for service in services] == [0] * len(services)


def test_a_backlog_with_the_largest_options_crosses_topics_in_parts(deployment, tmp_path):
    news = make_news()
    events = make_events(news, 300)
    long = " ".join(article.text for article in news)
    events += [Post(f"long-{number}", long[number * 99 :], news[40].published) for number in range(8)]
    given, options = files(tmp_path, news, events), ["--min-score", "0", "--top", "50", "--include-text"]
    deployment.run("publish", *given)
    deployment.start("serve", "tokenize", "embed", "prefilter", *options)
    deployment.start("serve", "index", "score", *options)
    expected = matched_by_command(deployment, *given, *options)
    deployment.drain("tokenize", "score")

    assert any("newsecho-part" in dict(record.headers) for record in deployment.records(Topic.SHORTLISTS))
    printed = deployment.run("tail", "matches", "--from-start", "--idle-exit", "0").stdout.splitlines()
    assert_same_matches([json.loads(line) for line in printed], expected)
