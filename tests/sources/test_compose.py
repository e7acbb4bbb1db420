"""Each source's compose service, with its own command line pointed at loopback."""

import json
import os
import subprocess
from pathlib import Path

from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.sources.config import read_config
from tests.formats import wire
from tests.services.deployment import wait_for
from tests.services.fixtures import need
from tests.sources.servers import TOKEN, FeedServer, JetstreamServer, MastodonServer, XServer

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_the_example_file_is_valid():
    config = read_config(DEPLOY / "sources" / "example.toml")
    assert config.bluesky and config.mastodon and config.x and config.feeds


def test_each_service_delivers_to_kafka(deployment, tmp_path):
    need("docker-compose")
    with JetstreamServer() as bluesky, MastodonServer() as mastodon, XServer() as x, FeedServer() as feeds:
        feeds.pages["/feed"] = wire.rss({"title": "From a feed"})
        tokens = {"NEWSECHO_MASTODON_TOKEN": TOKEN, "NEWSECHO_X_TOKEN": TOKEN}
        variables = os.environ | tokens | {"NEWS_FEEDS": f"{feeds.url}/feed", "MASTODON_SERVER": mastodon.url}
        command = ["docker-compose", "-f", DEPLOY / "compose/sources.yml", "--profile=*", "config", "--format=json"]
        compose = json.loads(subprocess.check_output(command, env=variables))["services"]
        servers = {"bluesky": [f"--bluesky-url={bluesky.ws_url}"], "x": [f"--x-url={x.url}"]}
        running = {}
        for name, service in compose.items():
            arguments = [*service["command"], *servers.get(name, ()), f"--state-dir={tmp_path / name}"]
            assert service["profiles"] and "://127.0.0.1:" in " ".join(arguments)
            own = {variable: value for variable, value in service["environment"].items() if variable in tokens}
            running[name] = deployment.start(*arguments, **own)
        wait_for(lambda: all(one.metric("newsecho_source_connected", source=name) for name, one in running.items()))
        bluesky.publish(wire.bluesky_commit("a", "From Bluesky"))
        mastodon.publish(("update", wire.mastodon_status(1, "From Mastodon")))
        x.publish({"data": wire.x_post(1, "From X")})
        wait_for(lambda: all(one.metric("newsecho_source_delivered_total") for one in running.values()))
    assert sorted(post["text"] for post in deployment.values(Topic.POSTS)) == [
        "From Bluesky",
        "From Mastodon",
        "From X",
    ]
    assert [article["title"] for article in deployment.values(Topic.NEWS)] == ["From a feed"]
