"""Deletions and edits, in each network's own shape, all the way to a subscriber."""

import contextlib
import json
import signal
import subprocess
import time

import pytest

from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.topics import Topic
from tests.formats import wire
from tests.services.deployment import NEWSECHO, wait_for
from tests.sources.servers import TOKEN, FeedServer, JetstreamServer, MastodonServer, XServer

FLOOD, FIRE = "https://daily.example/flood", "https://daily.example/fire"
FEED = wire.rss(
    {"guid": FLOOD, "link": FLOOD, "title": "River flood closes the bridge"},
    {"guid": FIRE, "link": FIRE, "title": "Forest fire nears the village"},
)


@pytest.fixture
def model_path(tmp_path):
    """The posts match by their links, so any vectors do."""
    words = ["look", "river", "flood", "bridge", "forest", "fire", "village"]
    rows = [" ".join([word, *("1" if other == word else "0.1" for other in [*words, ""])]) for word in words]
    (tmp_path / "tiny.vec").write_text("\n".join([f"{len(words)} {len(words) + 1}", *rows, ""]))
    return tmp_path / "tiny.vec"


def bluesky_events():
    def post(rkey, link, **more):
        return wire.bluesky_commit(rkey, "look", embed={"external": {"uri": link}}, **more)

    posts = [post("deleted", FLOOD), post("edited", FLOOD), post("orphan", FLOOD, did="did:plc:gone")]
    changes = [
        wire.bluesky_commit("deleted", operation="delete"),
        post("edited", FIRE, operation="update"),
        wire.bluesky_account("did:plc:gone", "deleted"),
    ]
    return posts, changes


def mastodon_events(now):
    def status(number, link, **more):
        return wire.mastodon_status(number, "", content=f'<a href="{link}">look</a>', created_at=now, **more)

    posts = [("update", status(1, FLOOD)), ("update", status(2, FLOOD))]
    return posts, [("delete", "1"), ("status.update", status(2, FIRE, edited_at=now))]


def x_line(number, link, now, **more):
    entities = {"urls": [{"url": "https://t.co/a", "expanded_url": link}]}
    return {"data": wire.x_post(number, "look https://t.co/a", entities=entities, created_at=now, **more)}


def x_events(now):
    posts = [x_line(1, FLOOD, now), x_line(2, FLOOD, now), x_line(4, FLOOD, now, author_id="66")]
    changes = [
        {"data": {"delete": {"tweet": {"id": "1", "author_id": "42"}, "event_at": now}}},
        x_line(3, FIRE, now, edit_history_tweet_ids=["2", "3"]),
        {"data": {"user_delete": {"user": {"id": "66"}, "event_at": now}}},
    ]
    return posts, changes


def lines_of(network):
    """Posts that link to the flood; then the deletion of all but one, which is edited to link to the fire."""
    now = wire.iso(time.time_ns() // 1000)
    if network == "x":
        return (*x_events(now), "2")
    if network == "mastodon":
        frames = [
            [{"event": event, "payload": load if event == "delete" else json.dumps(load)} for event, load in part]
            for part in mastodon_events(now)
        ]
        return (*frames, wire.mastodon_uri(2))
    version, now_us = int(network[-1]), time.time_ns() // 1000
    frames = [[wire.jetstream_frame(event, version, now_us) for event in part] for part in bluesky_events()]
    return (*frames, wire.bluesky_uri("edited"))


def standing(records):
    """What a subscriber holds after upserting the records by id."""
    last = {record["id"]: record for record in records}
    return sorted((one["post_id"], one["article_id"]) for one in last.values() if not one.get("retracted"))


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_match_retracts_deleted_posts_follows_edits_and_ignores_a_replay(tmp_path, model_path):
    (tmp_path / "news.xml").write_bytes(FEED)
    files, survivors, sent = [], [], 0
    for network in ("jetstream1", "mastodon", "x"):
        posts, changes, edited = lines_of(network)
        replay = [posts[0], *posts[2:]]
        files.append(write_lines(tmp_path / network, posts + changes + replay))
        survivors.append((edited, FIRE))
        sent += len(posts)
    command = [NEWSECHO, "match", "--model", model_path, "--news", tmp_path / "news.xml", "--posts", *files]
    records = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    assert standing(records) == sorted(survivors)
    assert sum(one["article_id"] == FLOOD and "retracted" not in one for one in records) == sent
    assert sum("retracted" in one for one in records) == sent
    assert not any("text" in one for one in records)


@pytest.fixture
def servers():
    with JetstreamServer() as bluesky, MastodonServer() as mastodon, XServer() as x, FeedServer() as feeds:
        feeds.pages["/feed"] = FEED
        yield bluesky, mastodon, x, feeds


def test_ingest_and_serve_carry_deletions_to_subscribers_across_a_kill(deployment, servers, tmp_path, model_path):
    bluesky, mastodon, x, feeds = servers
    (tmp_path / "sources.toml").write_text(
        f'[bluesky]\nurls = ["{bluesky.ws_url}"]\n[mastodon]\nserver = "{mastodon.url}"\n[x]\nurl = "{x.url}"\n'
    )

    def ingest(state):
        flags = ("--sources", tmp_path / "sources.toml", "--feeds", f"{feeds.url}/feed", "--state-dir", state)
        service = deployment.start("ingest", *flags, NEWSECHO_MASTODON_TOKEN=TOKEN, NEWSECHO_X_TOKEN=TOKEN)
        wait_for(lambda: service.metric("newsecho_source_connected") == 4, "the sources to connect")
        return service

    def delivered(service, source, count):
        wait_for(lambda: service.metric("newsecho_source_delivered_total", source=source) >= count, source)

    def subscriber_holds():
        deployment.drain("index", "tokenize")
        return standing(deployment.values(Topic.MATCHES))

    serve = deployment.start("serve", "all", "--model", model_path)
    first = ingest(tmp_path / "state")
    delivered(first, "feeds", 2)
    serve.wait_until_ready()
    wait_for(lambda: serve.metric("newsecho_window_articles") >= 2, "the news to be indexed")
    now = wire.iso(time.time_ns() // 1000)
    events = {bluesky: bluesky_events(), mastodon: mastodon_events(now), x: x_events(now)}
    for server, (posts, _) in events.items():
        server.publish(*posts)
    for source, count in (("bluesky", 3), ("mastodon", 2), ("x", 3)):
        delivered(first, source, count)
    assert [article for _, article in subscriber_holds()] == [FLOOD] * 8

    first.stop(signal.SIGKILL)
    bluesky.publish(*events[bluesky][1])
    second = ingest(tmp_path / "state")
    mastodon.publish(*events[mastodon][1])
    # X's filtered stream carries edits only. Its deletions come from compliance files.
    x.publish(events[x][1][1])
    deployment.run("publish", "--posts", write_lines(tmp_path / "compliance", events[x][1][::2]))
    for source, count in (("bluesky", 3), ("mastodon", 2), ("x", 1)):
        delivered(second, source, count)
    survivors = sorted((post_id, FIRE) for post_id in (wire.bluesky_uri("edited"), wire.mastodon_uri(2), "2"))
    assert subscriber_holds() == survivors
    assert second.stop() == 0
    assert TOKEN not in first.output() + second.output()

    # With its state lost, ingest repeats the deleted posts, and they stay deleted.
    bluesky.log[:] = [bluesky.log[0], bluesky.log[2]]
    third = ingest(tmp_path / "empty")
    mastodon.publish(events[mastodon][0][0])
    x.publish(*events[x][0][::2])
    for source, count in (("bluesky", 2), ("mastodon", 1), ("x", 2)):
        delivered(third, source, count)
    assert subscriber_holds() == survivors


def test_the_networks_own_messages_on_the_raw_topics_are_understood(deployment, cluster, model_path):
    serve = deployment.start("serve", "all", "--model", model_path).wait_until_ready()
    with contextlib.closing(Producer(cluster)) as producer:
        producer.send(Topic.NEWS, FEED)
        producer.flush()
        wait_for(lambda: serve.metric("newsecho_window_articles") >= 2, "the news to be indexed")
        survivors = []
        for network in ("jetstream2", "mastodon", "x"):
            posts, changes, edited = lines_of(network)
            survivors.append((edited, FIRE))
            for line in (*posts, *changes, posts[0], *posts[2:]):
                producer.send(Topic.POSTS, json.dumps(line).encode(), key=network.encode())
        producer.flush()
    deployment.drain("tokenize")
    assert standing(deployment.values(Topic.MATCHES)) == sorted(survivors)
    assert deployment.records(Topic.DEAD_LETTERS) == []
