"""News that lies outside the window is not dropped in silence."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from newsecho import Article, Post
from tests.monitor.scripted_day import DAM_POSTS, DAM_TEXT, DAM_TITLE, write_lines
from tests.services.deployment import NEWSECHO, wait_for


def files(folder, newest=1):
    now = datetime.now(UTC)
    news = [Article(f"a{age}", DAM_TITLE, DAM_TEXT, now - timedelta(days=100 * age)) for age in range(newest, 9)]
    posts = [Post("p", DAM_POSTS[0], now)]
    return ["--news", write_lines(folder / "news.jsonl", news), "--posts", write_lines(folder / "posts.jsonl", posts)]


@pytest.mark.parametrize(("newest", "note"), [(1, "1 post has no article"), (0, "8 of the 9 articles lie outside")])
def test_a_replay_gives_the_note_that_match_gives(tmp_path, newest, note):
    given = files(tmp_path, newest)
    by_match, by_watch = (
        subprocess.run([NEWSECHO, *command, *given], capture_output=True, text=True, check=True).stderr
        for command in (["match"], ["watch", "--once"])
    )
    assert note in by_match and "--window none" in by_match and by_watch.count(by_match.strip()) == 1


def test_a_live_run_says_so_in_the_log_and_on_the_page(start, tmp_path):
    *arguments, posts = files(tmp_path)
    os.mkfifo(pipe := tmp_path / "pipe")
    _, page = start(*arguments, pipe)
    pipe.write_bytes(Path(posts).read_bytes())
    wait_for(lambda: "no article within the window" in (tmp_path / "0.log").read_text(), "the note")
    assert "3 of the 8 articles given lie outside the window" in page("status")["warning"]
