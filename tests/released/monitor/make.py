"""Made `state/` and `answers.json` with release 0.1.0, from the root of its checkout: python PATH/make.py

It follows the scripted day live, from loopback servers, while its webhook is down.
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.insert(0, "")

from newsecho_services.monitor.database import open_database, write_note

from tests.formats.wire import rss
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import DAM_TITLE, EXPECTED, scripted_day
from tests.monitor.web.client import page_of
from tests.services.deployment import Service, wait_for
from tests.sources.servers import FeedServer, JetstreamServer
from tests.watch.test_live import as_events, as_feeds

FIELDS = ("id", "post_id", "author", "created_at", "score", "via", "led_by", "text", "explanation", "right")

here, work = Path(__file__).parent, Path(tempfile.mkdtemp())
start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=11)
day = scripted_day(start)
empty = {f"/{article.id}": rss() for article in day.wire_copies}
with JetstreamServer() as stream, FeedServer(empty | as_feeds(day.other_news)) as feeds, Receiver(*[503] * 99) as hook:
    (work / "feeds.txt").write_text("".join(f"{feeds.url}{path}\n" for path in feeds.pages))
    options = ["--feeds", work / "feeds.txt", "--poll-every", 0.2, "--bluesky-url", stream.ws_url]
    options += ["--port", 0, "--state", work / "state", "--webhook", hook.url]
    service = Service(["watch", *map(str, options)], os.environ, work / "log")
    page = page_of(service)
    wait_for(lambda: page("status")["articles"] == 2)
    stream.publish(*as_events(day, day.morning))
    wait_for(lambda: page("status")["posts_seen"] == len(day.morning))
    for count, copy in enumerate(day.wire_copies, 3):
        feeds.pages |= as_feeds([copy])
        wait_for(lambda count=count: page("status")["articles"] == count)
    stream.publish(*as_events(day, day.burst + day.aftermath))
    wait_for(lambda: page("status")["posts_seen"] == len(day.posts) and page.counts() == EXPECTED and hook.tries)
    dam = page(f"stories/{page.story(DAM_TITLE)['id']}/posts?order=earliest")["posts"]
    for post, right in zip(dam, (True, False), strict=False):
        page("marks", {"post_id": post["post_id"], "article_id": post["article"]["id"], "right": right})
    answers = {"start": start.isoformat(), "stopped": datetime.now(UTC).isoformat(), "webhook": hook.url}
    answers |= {"alerts": page("alerts")["alerts"], "stories": {}, "posts": {}}
    for story in page("stories")["stories"]:
        answers["stories"][story["id"]] = page(f"stories/{story['id']}")
        posts = page(f"stories/{story['id']}/posts?order=earliest&limit=200")["posts"]
        answers["posts"][story["id"]] = [{field: post[field] for field in FIELDS} for post in posts]
    assert service.stop() == 0
# As `serve monitor` writes them.
with open_database(work / "state") as database:
    write_note(database, "offsets", {"a-topic-id": {0: 17, 1: 4}})
    database.commit()
shutil.copytree(work / "state", here / "state", dirs_exist_ok=True)
(here / "answers.json").write_text(json.dumps(answers))
