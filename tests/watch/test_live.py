import contextlib
import json
import os
import signal
import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import msgspec
import pytest

from newsecho.core.records import Article, Post
from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.monitor.settings import MonitorSettings
from tests.formats.wire import bluesky_account, bluesky_commit, rss
from tests.monitor.made_up import at, default_setup
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import CHATTER, DAM_POSTS, DAM_TITLE, EXPECTED, SECRET, scripted_day, write_lines
from tests.monitor.web.client import Client
from tests.services.deployment import NEWSECHO, wait_for
from tests.sources.servers import FeedServer, JetstreamServer


def as_events(day, posts):
    authors = {post.id: post.author for post in day.posts if not post.deleted}
    for post in posts:
        if post.deletes_account:
            yield bluesky_account(post.author, "deleted")
        elif post.deleted:
            yield bluesky_commit(post.id, operation="delete", did=authors[post.id])
        else:
            # A revision of its own gets a repeat past the source, to the monitor.
            created, revision = post.created_at.isoformat(), os.urandom(4).hex()
            yield bluesky_commit(post.id, post.text, did=post.author, rev=revision, createdAt=created)


def as_feeds(articles):
    feeds = {}
    for one in articles:
        item = {"guid": one.id, "title": one.title, "link": one.url, "description": one.text}
        feeds[f"/{one.id}"] = rss(item | {"pubDate": format_datetime(one.published)})
    return feeds


@pytest.mark.parametrize("killed", [False, True])
def test_the_scripted_day_from_live_sources(start, tmp_path, killed):
    day = scripted_day(datetime.now(UTC).replace(microsecond=0) - timedelta(hours=11))
    empty_feeds = {f"/{article.id}": rss() for article in day.wire_copies}
    with JetstreamServer() as stream, FeedServer(empty_feeds | as_feeds(day.other_news)) as feeds, Receiver() as hook:
        (tmp_path / "feeds.txt").write_text("".join(f"{feeds.url}{path}\n" for path in feeds.pages))
        arguments = ["--feeds", tmp_path / "feeds.txt", "--poll-every", 0.2, "--bluesky-url", stream.ws_url]
        service, page = start(*arguments, "--webhook", hook.url)

        def kill_and_restart():
            service.stop(signal.SIGKILL)
            return start(*arguments, "--webhook", hook.url)

        wait_for(lambda: page("status")["articles"] == 2, "the first news")
        stream.publish(*as_events(day, day.morning))
        wait_for(lambda: page("status")["posts_seen"] == len(day.morning), "the morning")
        if killed:
            service, page = kill_and_restart()
        for count, copy in enumerate(day.wire_copies, 3):
            feeds.pages |= as_feeds([copy])
            wait_for(lambda count=count: page("status")["articles"] == count, "a wire copy")
        wait_for(lambda: page("status")["posts_matched"] == 58, "the early posts")
        assert page.story(DAM_TITLE)["came_first"] == 5

        stream.publish(*as_events(day, day.burst[:12]))
        if killed:
            wait_for(lambda: page("status")["posts_matched"] > 58, "the burst")
            service, page = kill_and_restart()
        stream.publish(*as_events(day, day.burst[12:] + day.aftermath))
        wait_for(lambda: page("status")["now"] >= f"{day.aftermath[-1].created_at:%FT%T}", "the day's end")
        wait_for(lambda: hook.accepted, "the alert")
        assert page.counts() == EXPECTED
        [alert] = page("alerts")["alerts"]
        assert service.stop() == 0
    # Only a kill between a delivery and its record repeats it, and then with the same key.
    assert 1 <= len(hook.accepted) <= 1 + killed
    assert all(received == (alert["id"], alert) for received in hook.accepted)
    assert not [path for path in (tmp_path / "state").iterdir() if SECRET.encode() in path.read_bytes()]


def test_posts_from_a_pipe_that_stays_open(tmp_path):
    news = write_lines(tmp_path / "news.jsonl", [msgspec.structs.replace(scripted_day().news[2], published=None)])
    command = [NEWSECHO, "watch", "--news", news, "--posts", "-", "--port", "0", "--state", tmp_path / "state"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            page = Client(process.stderr.readline().split("page is at ")[1].split()[0])
            process.stdin.writelines(json.dumps({"id": n, "text": DAM_POSTS[0]}) + "\n" for n in range(10))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["title"] == DAM_TITLE
            assert page.story(DAM_TITLE)["posts_last_hour"] == 10
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_feeds_are_polled_beside_a_named_pipe_of_posts(start, tmp_path):
    os.mkfifo(pipe := tmp_path / "posts")
    with FeedServer({"/": rss({"guid": "dam", "title": DAM_TITLE})}) as feed:
        _, page = start("--feeds", feed.url, "--posts", pipe)
        with pipe.open("w", buffering=1) as posts:
            posts.write(json.dumps({"id": "1", "text": DAM_TITLE}) + "\n")
            wait_for(lambda: page("status")["posts_matched"], "the match", 30)


def test_a_named_pipe_is_live_input_that_takes_one_writer_after_another(start, tmp_path):
    os.mkfifo(pipe := tmp_path / "posts")
    news = write_lines(tmp_path / "news.jsonl", [Article("dam", DAM_TITLE)])
    service, page = start("--news", news, "--posts", pipe)
    wait_for(lambda: f"Waiting for a program to write to the pipe {pipe}" in service.output(), "the notice", 30)
    for count in (1, 2):
        pipe.write_text(json.dumps({"id": count, "text": DAM_TITLE}) + "\n")
        wait_for(lambda count=count: page("status")["posts_matched"] == count, "the match", 30)
    assert page("status")["live"]
    assert service.stop(signal.SIGINT) == 0


def test_writers_that_follow_each_other_closely_lose_no_post(start, tmp_path):
    os.mkfifo(pipe := tmp_path / "posts")
    _, page = start("--news", write_lines(tmp_path / "news.jsonl", [Article("dam", DAM_TITLE)]), "--posts", pipe)
    for count in range(1, 6):
        # With no line end, a post is matched after its writer has left, and the next one comes meanwhile.
        pipe.write_text(json.dumps({"id": count, "text": DAM_TITLE}))
        wait_for(lambda count=count: page("status")["posts_matched"] == count, "the match", 30)


def test_a_pipe_of_news_that_stays_open_holds_no_post_back_and_takes_another_writer(start, tmp_path):
    os.mkfifo(pipe := tmp_path / "news")
    posts = write_lines(tmp_path / "posts.jsonl", [Post("1", DAM_TITLE)])
    service, page = start("--news", pipe, "--posts", posts)
    with pipe.open("w", buffering=1) as news:
        news.write(json.dumps({"id": "other", "title": "Chess champion retires"}) + "\n")
        wait_for(lambda: page("status")["posts_seen"], "the post", 30)
    pipe.write_text(json.dumps({"id": "dam", "title": DAM_TITLE}) + "\n")
    wait_for(lambda: page("status")["posts_matched"], "the match", 30)
    assert service.stop() == 0


def test_what_is_stored_stays_level_as_days_pass_and_a_deletion_is_remembered(tmp_path):
    setup, present, sizes = default_setup(), [0.0], []
    dam = scripted_day().news[2]

    def engine_on(monitor):
        return Engine(setup, monitor, EngineSettings(Mode.LIVE))

    with MonitorSettings(tmp_path, keep_counts=timedelta(days=7)).open(
        setup.model, Clock(lambda: present[0], running=True)
    ) as monitor:
        engine = engine_on(monitor)
        for step in range(4 * 20):
            now = at(360 * step)
            present[0] = now.timestamp()
            link = f"https://news.example/{step}"
            engine.add_news([Article(f"a{step}", f"Report number {step}", published=now, url=link)])
            engine.add_posts([Post(f"{step}-{n}", CHATTER if n % 2 else link, now, author=f"{n}") for n in range(24)])
            engine.tick()
            tables = ("entries", "matches", "held", "alerts", "deliveries", "dirty")
            with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as file:
                sizes.append([file.execute(f"SELECT count(*) FROM {one}").fetchone()[0] for one in tables])
        assert sizes[-1] == sizes[-20]
        assert all(sizes[-1][:4])
        engine.add_posts([Post("gone", deleted=True)])
        monitor.save()
    with MonitorSettings(tmp_path).open(setup.model, Clock(lambda: present[0], running=True)) as monitor:
        engine = engine_on(monitor)
        engine.add_news([msgspec.structs.replace(dam, published=now)])
        engine.add_posts([Post("gone", DAM_POSTS[0], now), Post("here", DAM_POSTS[0], now)])
        assert [len(monitor.counts.mentions_of(post_id)) for post_id in ("gone", "here")] == [0, 1]
