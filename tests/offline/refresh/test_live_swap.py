"""Refreshing and swapping while the services run, through real Kafka."""

import json
from collections import Counter

import pytest

from newsecho import Bridging, Matcher, Post, Settings
from newsecho.lexicon.store import Store
from newsecho_services.drivers.refresh.material import FromKafka
from newsecho_services.infra.kafka.topics import Topic
from tests.offline.refresh.drift import NEWS, QUESTION, SLANG
from tests.services.conftest import default_setup  # noqa: F401
from tests.services.deployment import wait_for

pytestmark = pytest.mark.usefixtures("default_setup")


def answer_under(model, folder):
    """The version that is live, and what a matcher in this process makes of the question."""
    matcher = Matcher(model, Settings(min_score=0), bridging=Bridging(refreshed=folder))
    matcher.add_news(NEWS)
    [match] = matcher.match([QUESTION])
    return match.alignment, (match.article_id, pytest.approx(match.score, abs=1e-4), pytest.approx(match.wmd, abs=1e-4))


def test_swaps_under_load_lose_no_post_and_mix_no_versions(deployment, model, lexicons, drifting, tmp_path):
    store, (quake, fire) = Store(tmp_path / "refreshed"), lexicons.values()
    deployment.environment |= {"NEWSECHO_REFRESHED": str(store.folder), "NEWSECHO_MIN_SCORE": "0"}
    deployment.send(NEWS)
    embed = deployment.start("serve", "embed")
    others = deployment.start("serve", "index", "tokenize", "prefilter", "score")
    embed.wait_until_ready(), others.wait_until_ready()
    sent, expected = [], {}

    def keep_posting():
        """Until `embed` has worked under the present version. Posts are still on their way when this returns."""
        expected.update([answer_under(model, store.folder)])
        goal = embed.metric("newsecho_records_total") + 900

        def send_more():
            posts = [Post(f"q{len(sent) + number}", QUESTION.text) for number in range(300)]
            deployment.send(posts=posts)
            sent.extend(posts)
            return embed.metric("newsecho_records_total") >= goal

        wait_for(send_more, "embed to work")

    keep_posting()
    store.publish(quake, [])
    keep_posting()
    store.publish(fire, [quake.version])
    keep_posting()
    assert embed.metric("newsecho_alignment_info", version=fire.version) == 1
    deployment.run("align", "rollback")
    keep_posting()
    store.path(fire.version).write_bytes(fire.encode()[:-1])
    (store.folder / "next").write_text(json.dumps({"format": 1, "versions": [quake.version, fire.version]}))
    (store.folder / "next").replace(store.folder / "versions.json")
    keep_posting()
    assert (
        embed.metric("newsecho_alignment_refused")
        == embed.metric("newsecho_alignment_info", version=quake.version)
        == 1
    )
    deployment.drain("tokenize", "embed", "prefilter", "score")

    matches = deployment.values(Topic.MATCHES)
    assert {match["post_id"] for match in matches} == {post.id for post in sent}
    assert Counter(match.get("alignment") for match in matches).keys() == {None, quake.version, fire.version}
    assert (expected[quake.version][0], expected[fire.version][0]) == ("earthquake", "wildfire")
    for match in matches:
        assert (match["article_id"], match["score"], match["wmd"]) == expected[match.get("alignment")]
    embed.check_running()


def test_the_scheduled_job_outlives_a_want_of_posts_and_then_learns_from_kafka(deployment, drifting, tmp_path):
    deployment.environment["NEWSECHO_REFRESHED"] = str(tmp_path / "refreshed")
    job = deployment.start("align", "refresh", "--every", "1s")
    wait_for(lambda: job.metric("newsecho_refreshes_total", outcome="failed"), "a first attempt")
    assert "Too few posts" in job.output()

    deployment.send(NEWS, drifting)
    wait_for(lambda: job.metric("newsecho_refreshes_total", outcome="published"), "a version")
    assert job.metric("newsecho_alignment_anchors_found") > 0.05
    assert job.metric("newsecho_alignment_new_words") == 1
    assert job.stop() == 0
    assert SLANG not in job.output()


def test_the_last_posts_are_read_from_the_tokens_once_there_are_any(deployment):
    for start in range(0, 400, 4):
        deployment.send(posts=[Post(f"p{number}", f"word{number}") for number in range(start, start + 4)])
    deployment.start("serve", "tokenize")
    deployment.drain("tokenize")
    deployment.services[0].stop()
    deployment.send(posts=[Post("late", "untokenized")])
    material = FromKafka(deployment.cluster)
    assert set(material.posts(1000).texts()) == {f"word{number}" for number in range(400)}
    assert len(material.posts(150)) == 150
