"""The compose file's own commands, scraped by a real Prometheus and asked the dashboard's own queries."""

import contextlib
import itertools
import json
import math
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from deploy.grafana import dashboard
from deploy.local.servers import Server, free_port
from newsecho.alignment.space import Space
from newsecho.core.records import Post
from newsecho.lexicon.store import Store
from newsecho.offline.refresh.candidate import make_candidate
from newsecho_services.infra.kafka.topics import Topic
from tests.formats import wire
from tests.services.deployment import wait_for
from tests.services.fixtures import need
from tests.services.in_process import POST_STAGES, work_off
from tests.services.stream import make_events, make_news, pairs, post_about
from tests.sources.servers import FeedServer, JetstreamServer

ROOT = Path(__file__).parents[2]
PROMETHEUS = ROOT / "deploy" / "prometheus"


@pytest.fixture(scope="module")
def compose():
    """Each service as Compose itself resolves it."""
    need("docker-compose")
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)["services"]


def scrape_config():
    return yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())


def test_compose_is_safe_by_default(compose):
    assert {port["host_ip"] for service in compose.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert compose["grafana"]["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert "\nUSER 10001\n" in (ROOT / "deploy" / "Dockerfile").read_text()
    for service in compose.values():
        assert all(Path(one["source"]).exists() for one in service.get("volumes", ()) if one["type"] == "bind")


def test_prometheus_scrapes_every_service_that_has_metrics(compose):
    found = [one for job in scrape_config()["scrape_configs"] for one in job["dns_sd_configs"]]
    ports = {name: one.get("environment", {}).get("NEWSECHO_METRICS_PORT") for name, one in compose.items()}
    scraped = {name: str(one["port"]) for one in found for name in one["names"]}
    assert scraped == {name: port for name, port in ports.items() if port}


def test_promtool_passes_the_rules_and_each_has_a_test():
    need("promtool")
    subprocess.run(["promtool", "check", "config", "prometheus.yml"], cwd=PROMETHEUS, check=True)
    subprocess.run(["promtool", "test", "rules", "rules_test.yml"], cwd=PROMETHEUS, check=True)
    groups, tests = (yaml.safe_load((PROMETHEUS / name).read_text()) for name in ("rules.yml", "rules_test.yml"))
    tested = {case["alertname"] for test in tests["tests"] for case in test["alert_rule_test"] if case["exp_alerts"]}
    assert tested == {rule["alert"] for group in groups["groups"] for rule in group["rules"]}


def test_the_dashboard_file_is_current():
    assert dashboard.FILE.read_text() == dashboard.render(), "Run `make dashboard`."


@contextlib.contextmanager
def prometheus_scraping(services, folder):
    """The deployed configuration, with addresses in place of Compose's names. Yields a function to query it."""
    config = scrape_config() | {"global": {"scrape_interval": "500ms"}, "rule_files": [str(PROMETHEUS / "rules.yml")]}
    for job in config["scrape_configs"]:
        names = [name for one in job.pop("dns_sd_configs") for name in one["names"] if name in services]
        job["static_configs"] = [{"targets": [services[n].address], "labels": {"__meta_dns_name": n}} for n in names]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    server = Server(folder, port, ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"])

    def has_data(expression):
        query = urllib.parse.urlencode({"query": expression.replace("$__rate_interval", "1m")})
        try:
            with urllib.request.urlopen(f"http://{server.address}/api/v1/query?{query}") as response:
                return any(math.isfinite(float(one["value"][1])) for one in json.load(response)["data"]["result"])
        except urllib.error.HTTPError as error:
            # It answers 503 while it starts.
            assert error.code == 503, error.read()
            return False

    server.start()
    try:
        yield has_data
    finally:
        server.stop()


@pytest.fixture
def sources(deployment, tmp_path):
    """One `ingest`, and the stream that it reads."""
    with JetstreamServer() as bluesky, FeedServer() as feeds:
        feeds.pages["/feed"] = wire.rss({"title": "From a feed"})
        options = [f"--feeds={feeds.url}/feed", "--bluesky", f"--bluesky-url={bluesky.ws_url}"]
        yield deployment.start("ingest", f"--state-dir={tmp_path / 'ingest'}", *options), bluesky


@pytest.mark.usefixtures("default_setup")
def test_compose_commands_run_and_panels_show_every_metric(compose, deployment, sources, model, tmp_path, monkeypatch):
    need("prometheus")
    monkeypatch.chdir(ROOT)
    commands = {name: one["command"] for name, one in compose.items() if one["image"] == compose["index"]["image"]}
    long_running = ("serve", "align")
    deployment.environment["NEWSECHO_REFRESHED"] = str(tmp_path / "refreshed")
    Store(tmp_path / "refreshed").publish(make_candidate(Space.of(model, 500), model, datetime.now(UTC)), [])
    services = {name: deployment.start(*command) for name, command in commands.items() if command[0] in long_running}
    for name, service in services.items():
        port = service.wait_until_ready().address.split(":")[1]
        _, _, *check = compose[name]["healthcheck"]["test"]
        subprocess.run([sys.executable, *check], env={"NEWSECHO_METRICS_PORT": port}, check=True)

    deployment.run(*commands["sample"])
    deployment.drain()
    assert ("invented-01", "flood") in pairs(deployment.values(Topic.MATCHES))

    panels = json.loads(dashboard.FILE.read_text())["panels"]
    queries = {target["expr"] for panel in panels for target in panel.get("targets", ())}
    services["bluesky"], bluesky = sources
    exported = "".join(service.get("/metrics")[1] for service in services.values())
    names = set(re.findall(r"# TYPE (newsecho_\w+)(?<!_created) ", exported))
    assert len(names) > 30
    assert {name for name in names if name not in " ".join(queries)} == set()

    news, numbers = make_news(dated=False), itertools.count()
    with prometheus_scraping(services, tmp_path) as has_data:

        def answered():
            deployment.send(news[:1], make_events(news[:1], 30, dated=False))
            bluesky.publish(wire.bluesky_commit(f"key{next(numbers)}", "From Bluesky"))
            queries.difference_update(list(filter(has_data, queries)))
            return not queries

        wait_for(answered, queries, seconds=60)


def test_the_example_counts_repeats_once_and_retractions_down(deployment, default_setup):
    quiet, busy = make_news(2)
    posts = [post_about(quiet, "a"), post_about(quiet, "a"), post_about(quiet, "b"), Post("b", deleted=True)]
    for batch in (posts, [post_about(quiet, "c")], [post_about(busy, name) for name in "defg"]):
        deployment.send([quiet, busy], batch)
    work_off(deployment, default_setup, "index")
    work_off(deployment, default_setup, *POST_STAGES)

    cluster = deployment.cluster
    command = [sys.executable, ROOT / "examples" / "alert_consumer.py", cluster.servers, cluster.name("matches"), "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as example:
        alert = json.loads(example.stdout.readline())
        example.kill()
        assert example.stdout.read() == b""
    assert (alert["title"], alert["posts"]) == (busy.title, 3)
