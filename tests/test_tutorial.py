"""The tutorial's shell commands, as written, with servers on loopback in place of the feeds and Bluesky."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

from tests.formats.wire import bluesky_commit, rss
from tests.monitor.web.client import page_of
from tests.services.deployment import NEWSECHO, Service, wait_for
from tests.sources.servers import FeedServer, JetstreamServer

TUTORIAL = Path(__file__).parent.parent / "docs/tutorial.md"
FLOOD = "River Wend bursts its banks and floods Port Alder"
STRIKE = "Rail strike halts morning trains across Northmere"


def feed(title, link):
    return rss({"title": title, "link": link, "pubDate": format_datetime(datetime.now(UTC) - timedelta(hours=1))})


def steps(feeds, bluesky):
    text = re.sub(r"https://(\w+)\.example/feed\.xml", rf"{feeds.url}/\1", TUTORIAL.read_text("utf-8"))
    return re.findall(r"```sh\n(.*?)```", text.replace("--bluesky", f"--bluesky-url {bluesky.ws_url}"), re.DOTALL)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_tutorial_leads_to_an_alert_and_a_report(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(NEWSECHO).parent), prepend=os.pathsep)
    monkeypatch.setenv("NEWSECHO_PAGE_PORT", "0")
    pages = {
        "/gazette": feed(FLOOD, "https://gazette.example/port-alder-flood"),
        "/herald": feed(STRIKE, "https://herald.example/rail-strike"),
    }

    def run(step):
        return subprocess.run(["sh", "-ec", step], stdout=subprocess.PIPE, check=True, timeout=120).stdout

    with FeedServer(pages) as feeds, JetstreamServer() as bluesky:
        list_feeds, write_rule, watch, *later = steps(feeds, bluesky)
        run(list_feeds + write_rule)
        service = Service(shlex.split(watch)[1:], os.environ, tmp_path / "watch.log")
        try:
            page = page_of(service)
            match, send, get_alerts, report, delete = (one.replace("http://127.0.0.1:8765/", page.url) for one in later)
            wait_for(lambda: page("status")["articles"] == 2, "the feeds")
            bluesky.publish(bluesky_commit("1", "No trains in Northmere this morning, the rail strike is on"))
            wait_for(lambda: page("status")["posts_matched"] == 1, "the post from Bluesky")
            assert page("status")["sources_state"] == "live"

            assert [one["title"] for one in json.loads(run(match))["matches"]] == [FLOOD]
            run(send)
            wait_for(lambda: '"rule":"first-signs"' in service.output(), "the printed alert", seconds=60)
            (alert,) = json.loads(run(get_alerts))["alerts"]
            assert (alert["title"], alert["authors"]) == (FLOOD, 3)

            run(report)
            html = (tmp_path / "report.html").read_text("utf-8")
            assert all(text in html for text in (FLOOD, STRIKE, "Our stories", "first-signs"))

            run(delete)
            assert (page("status")["posts_matched"], page("status")["alerts"]) == (1, 1)
            assert service.stop(signal.SIGINT) == 0
        finally:
            service.stop(signal.SIGKILL)
