import json
import os
import resource
import shutil
import sys

import pytest

from newsecho.core.records import Post
from tests.formats.wire import rss
from tests.monitor.receiver import Receiver
from tests.monitor.scripted_day import DAM_TITLE, EXPECTED, write_lines
from tests.released.test_monitor_state import ANSWERS, RELEASED
from tests.services.deployment import wait_for
from tests.sources.servers import FeedServer
from tests.watch.test_replay import watch


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in (folder, *folder.rglob("*"))
    }


def test_looking_changes_nothing_but_the_marks_that_the_user_makes(start, tmp_path):
    folder = shutil.copytree(RELEASED / "state", tmp_path / "state")
    before = snapshot(folder)
    with Receiver() as hook:
        service, page = start("--history", "1h", "--webhook", hook.url)
        # The state has a Wrong mark, which takes out a post and its 8 copies.
        assert page.counts() == EXPECTED | {DAM_TITLE: EXPECTED[DAM_TITLE] | {"posts": 21, "authors": 20}}
        assert page("alerts")["alerts"] == ANSWERS["alerts"]
        for kind in ("articles", "posts"):
            status, _, answer = page.call(f"api/{kind}", {kind: [{"id": "new", "text": DAM_TITLE}]})
            assert (status, b"newsecho watch --http" in answer) == (409, True)
        assert [match["title"] for match in page("match", {"posts": [DAM_TITLE]})["matches"]] == [DAM_TITLE]
        assert snapshot(folder) == before
        assert "Another newsecho" in watch("--state", folder, "--once", status=1)[1]
        post = page(f"stories/{page.story(DAM_TITLE)['id']}/posts?order=latest")["posts"][0]
        page("marks", {"post_id": post["post_id"], "article_id": post["article"]["id"], "right": True})
        assert service.stop() == 0
    changed = {
        path.relative_to(folder).parts[0] for path, state in snapshot(folder).items() if state != before.get(path)
    }
    assert (changed, hook.tries) == ({"marks"}, [])
    assert (folder / "marks/qrels.tsv").read_text().count("\n") == 3


def test_a_folder_with_no_state_cannot_be_looked_at(tmp_path):
    assert "There is no state in" in watch("--state", tmp_path / "mistyped", "--once", status=1)[1]
    assert list(tmp_path.iterdir()) == []


def test_the_feeds_are_fetched_anew_only_when_the_state_is_lost(start, tmp_path):
    posts = write_lines(tmp_path / "posts.jsonl", [Post("1", "hello")])
    with FeedServer({"/": rss({"guid": "dam", "title": DAM_TITLE})}) as feed:
        for emptied in (False, False, True):
            if emptied:
                (tmp_path / "state/state.sqlite").write_bytes(b"")
            service, page = start("--feeds", feed.url, "--posts", posts)
            wait_for(lambda page=page: page("status")["articles"], "the article", 30)
            assert service.stop() == 0
            assert ("the feeds are fetched anew" in service.output()) == emptied


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_disk_that_fills_is_explained_and_what_was_saved_is_kept(start, tmp_path):
    os.mkfifo(pipe := tmp_path / "posts")
    with FeedServer({"/": rss({"guid": "dam", "title": DAM_TITLE})}) as feed:
        service, page = start("--feeds", feed.url, "--posts", pipe)
        wait_for(lambda: page("status")["articles"], "the article")
        pipe.write_text(json.dumps({"id": "saved", "text": DAM_TITLE}) + "\n")
        wait_for(lambda: b"saved" in (tmp_path / "state/state.sqlite").read_bytes(), "the save")
        # The page answers between saves.
        assert page("status")["posts_matched"] == 1
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        pipe.write_text(json.dumps({"id": "lost", "text": DAM_TITLE}) + "\n")
        assert service.process.wait(60) == 1
    assert f"Error: Cannot use the state in {tmp_path}/state/state.sqlite: " in service.output()
    assert "Traceback" not in service.output()
    assert "Matched: 1." in watch("--state", tmp_path / "state", "--once")[1]
