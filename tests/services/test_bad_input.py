import base64
import dataclasses
import json
from datetime import timedelta

import msgspec
import pytest
from kafka import KafkaProducer
from msgspec.structs import replace

from newsecho.core.errors import ModelError
from newsecho.core.records import Post
from newsecho.core.settings import Settings
from newsecho.stages.embed import Embed
from newsecho.stages.prefilter import Prefilter
from newsecho.stages.score import Score
from newsecho.stages.tokenize import Tokenize
from newsecho_services.infra.kafka.topics import Topic, ensure_topics
from tests.services.in_process import POST_STAGES, work_off
from tests.services.stream import START, make_news, pairs, post_about

NEWS = make_news(4, dated=False)


def send_plainly(deployment, topic, messages, partition=0, headers=None):
    """As another program would: (key, value) pairs, with no regard for where a post belongs."""
    ensure_topics(deployment.cluster)
    with KafkaProducer(bootstrap_servers=deployment.cluster.servers) as producer:
        for key, value in messages:
            producer.send(deployment.cluster.name(topic), value, key, headers, partition)


def plain(post_id, **fields):
    return json.dumps({"id": post_id, "text": NEWS[0].title, **fields}).encode()


def run_all(deployment, setup):
    work_off(deployment, setup, "index")
    work_off(deployment, setup, *POST_STAGES)
    return {post_id for post_id, _ in pairs(deployment.values(Topic.MATCHES))}


def test_bad_records_are_set_aside_and_null_is_a_delete(deployment, default_setup):
    deployment.send(NEWS)
    broken = b'{"id": "x", "text": "\xff\xfe"}'
    messages = [(None, plain("first")), (None, plain("gone")), (b"x", broken), (b"gone", None), (None, b"[]")]
    send_plainly(deployment, Topic.POSTS, [*messages, (None, plain("i" * 20_000)), (None, plain("last"))])

    assert run_all(deployment, default_setup) == {"first", "last"}
    letters = deployment.values(Topic.DEAD_LETTERS)
    origins = [(letter["stage"], letter["topic"], letter["partition"], letter["offset"]) for letter in letters]
    assert origins == [("tokenize", deployment.cluster.name(Topic.POSTS), 0, offset) for offset in (2, 4, 5)]
    assert base64.b64decode(letters[0]["value"]) == broken
    assert all(letter["cause"] for letter in letters)


def test_one_bad_item_of_a_list_or_a_pack_costs_no_other(deployment, default_setup):
    packed = [("newsecho-packed", b"1")]
    zoneless = json.dumps({"id": "n", "title": NEWS[0].title, "published": "2026-01-01T00:00:00"}).encode()
    send_plainly(deployment, Topic.NEWS, [(None, zoneless)], headers=packed)
    times = {"zoneless": "2026-01-01T01:00:00", "year one": "0001-01-01T00:00:00+14:00"}
    packs = [plain(post_id, created_at=time) for post_id, time in times.items()]
    good = {name: plain(name, created_at="2026-01-01T01:00:00Z") for name in ("packed", "listed")}
    send_plainly(deployment, Topic.POSTS, [(None, one) for one in [*packs, b"{\n" + good["packed"]]], headers=packed)
    send_plainly(deployment, Topic.POSTS, [(None, b'[{"text": "no id"}, %s]' % good["listed"])])

    assert run_all(deployment, default_setup) == {"zoneless", *good}
    assert [letter["offset"] for letter in deployment.values(Topic.DEAD_LETTERS)] == [1, 2, 3]


def test_unkeyed_deletions_find_their_posts_on_other_partitions(deployment, default_setup):
    deployment.send(NEWS)
    posts = [(None, plain(f"p{number}", author="ana" if number < 8 else "bo")) for number in range(16)]
    send_plainly(deployment, Topic.POSTS, posts)
    assert len(run_all(deployment, default_setup)) == 16

    deletions = [{"author": "ana", "deleted": True}, *({"id": f"p{n}", "deleted": True} for n in range(8, 15))]
    send_plainly(deployment, Topic.POSTS, [(None, json.dumps(one).encode()) for one in deletions], partition=1)
    assert run_all(deployment, default_setup) == {"p15"}


def test_a_closing_that_is_passed_on_spares_the_later_posts_that_have_overtaken_it(deployment, default_setup):
    def posts(name, hour):
        return [Post(f"{name}{n}", NEWS[0].title, START + timedelta(hours=hour), author="ana") for n in range(8)]

    deployment.send([replace(NEWS[0], published=START)], posts("old", 1))
    closing = {"author": "ana", "deleted": True, "created_at": (START + timedelta(hours=2)).isoformat()}
    send_plainly(deployment, Topic.POSTS, [(None, json.dumps(closing).encode())])
    deployment.send(posts=posts("new", 3))
    assert run_all(deployment, default_setup) == {post.id for post in posts("new", 3)}


def test_compressed_and_transactional_producers_are_read(deployment, default_setup):
    cluster, codecs = deployment.cluster, {"gzip", "snappy", "lz4", "zstd"}
    ensure_topics(cluster)
    with KafkaProducer(bootstrap_servers=cluster.servers, transactional_id=cluster.prefix) as producer:
        producer.init_transactions()
        for article, finish in zip(NEWS, [producer.commit_transaction, producer.abort_transaction], strict=False):
            producer.begin_transaction()
            producer.send(cluster.name(Topic.NEWS), msgspec.json.encode(article)).get(60)
            finish()
    for codec in codecs:
        with KafkaProducer(bootstrap_servers=cluster.servers, compression_type=codec) as producer:
            producer.send(cluster.name(Topic.POSTS), plain(codec, padding=" " * 1000))
    deployment.send(posts=[post_about(NEWS[1], "about the aborted article")])
    assert run_all(deployment, default_setup) == codecs


def test_bad_news_and_damaged_batches_block_nothing(deployment, default_setup):
    send_plainly(deployment, Topic.NEWS, [(None, b"{")])
    send_plainly(deployment, Topic.TOKENS, [(None, b"\x00junk"), (b"key", None)])
    deployment.send(NEWS, [post_about(NEWS[0], f"p{number}") for number in range(6)])
    for stages in (["index"], ["tokenize"], POST_STAGES[1:]):
        work_off(deployment, default_setup, *stages)
    assert len(pairs(deployment.values(Topic.MATCHES))) == 6
    assert [letter["stage"] for letter in deployment.values(Topic.DEAD_LETTERS)] == ["index", "embed", "embed"]


@pytest.mark.parametrize("stage", [Tokenize, Embed, Prefilter, Score])
def test_a_post_that_breaks_a_stage_goes_alone(deployment, default_setup, monkeypatch, stage):
    call, place = stage.run, POST_STAGES.index(stage.__name__.lower())

    def fragile(self, batch, *only):
        if any(post.text == "secret words" for post in getattr(batch, "posts", batch)):
            raise IndexError("secret words")
        return call(self, batch, *only)

    monkeypatch.setattr(stage, "run", fragile)
    posts = [post_about(NEWS[number % 4], f"p{number}") for number in range(20)]
    deployment.send(NEWS, [*posts[:7], Post("poison", "secret words"), *posts[7:]])
    for stages in filter(None, (["index"], POST_STAGES[:place], POST_STAGES[place:])):
        work_off(deployment, default_setup, *stages)
    assert pairs(deployment.values(Topic.MATCHES)) == {(f"p{number}", NEWS[number % 4].id) for number in range(20)}
    [letter] = deployment.values(Topic.DEAD_LETTERS)
    assert "IndexError" in letter["cause"]
    assert "secret" not in letter["cause"]
    assert json.loads(base64.b64decode(letter["value"]))["id"] == "poison"


def test_another_model_or_other_settings_are_refused_and_nothing_is_skipped(deployment, default_setup, tmp_path):
    deployment.send(NEWS, [post_about(NEWS[0], "p")])
    work_off(deployment, default_setup, "index")
    work_off(deployment, default_setup, "tokenize", "embed")

    (tmp_path / "other.vec").write_text("2 4\nflood 1 0 0 0\nrain 0 1 0 0\n")
    other = ["--model", tmp_path / "other.vec"]
    refusal = deployment.run("serve", "prefilter", *other, status=1, NEWSECHO_CACHE=str(tmp_path)).stderr
    assert f"different model, {default_setup.model.fingerprint}" in refusal

    work_off(deployment, default_setup, "prefilter")
    with pytest.raises(ModelError, match="same --min-score"):
        work_off(deployment, dataclasses.replace(default_setup, settings=Settings(min_score=0.1)), "score")

    work_off(deployment, default_setup, "score")
    assert pairs(deployment.values(Topic.MATCHES)) == {("p", NEWS[0].id)}
    assert deployment.records(Topic.DEAD_LETTERS) == []


def test_a_batch_of_another_version_is_refused(deployment, default_setup):
    send_plainly(deployment, Topic.TOKENS, [(None, b"new")], headers=[("newsecho-version", b"3")])
    with pytest.raises(ModelError, match="has format 3"):
        work_off(deployment, default_setup, "embed")
