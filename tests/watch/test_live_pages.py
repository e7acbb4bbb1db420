import contextlib
import json
import subprocess
from datetime import timedelta

import pytest

from newsecho import Article, Post
from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.monitor.settings import MonitorSettings
from tests.monitor.made_up import at, default_setup
from tests.monitor.scripted_day import DAM_POSTS, DAM_TEXT, DAM_TITLE, write_lines
from tests.services.deployment import NEWSECHO

PAGE, DAY = "https://courier.example/now", 1440
STRIKE = "Train drivers begin national strike over wages"


@contextlib.contextmanager
def engine_on(folder, minutes):
    setup = default_setup().with_settings(window=timedelta(hours=30))
    with MonitorSettings(folder).open(setup.model, Clock(at(minutes).timestamp, running=True)) as monitor:
        yield Engine(setup, monitor, EngineSettings(Mode.LIVE))
        monitor.save()


def shown(engine):
    stories = engine.monitor.counts.with_posts()
    return {one.post_id: story.articles[one.article_id].title for story in stories for one in story.timeline.mentions}


@pytest.mark.parametrize("how", ["dated anew", "with its first date", "after a deletion"])
def test_a_new_subject_under_one_id_leaves_earlier_posts_their_headline(tmp_path, how):
    with engine_on(tmp_path, 10) as engine:
        engine.add_news([Article("now", DAM_TITLE, DAM_TEXT, at(0), PAGE)])
        engine.add_posts([Post("words", DAM_POSTS[0], at(5)), Post("link", PAGE, at(5))])
    expected = {"words": DAM_TITLE, "link": DAM_TITLE, "today": STRIKE}
    with engine_on(tmp_path, DAY + 10) as engine:
        if how == "after a deletion":
            engine.add_news([Article("now", deleted=True)])
        engine.add_news([Article("now", STRIKE, "", at(0 if how == "with its first date" else DAY), PAGE)])
        engine.add_posts([Post("today", PAGE, at(DAY + 5))])
        assert shown(engine) == expected
    with engine_on(tmp_path, DAY + 20) as engine:
        assert shown(engine) == expected
        assert engine.window[engine.window.slot_of("now")].article.title == STRIKE


def test_two_files_with_one_id_keep_their_own_posts_in_a_replay(tmp_path):
    dam = write_lines(tmp_path / "a", [Article("1", DAM_TITLE, DAM_TEXT, at(0))])
    strike = write_lines(tmp_path / "b", [Article("1", STRIKE, "", at(0))])
    posts = [
        write_lines(
            tmp_path / f"posts{number}", [Post(str(row), text, at(row), author=f"{number}-{row}") for row in range(30)]
        )
        for number, text in enumerate([DAM_POSTS[0], STRIKE])
    ]
    done = subprocess.run(
        [NEWSECHO, "watch", "--once", "--news", dam, strike, "--posts", *posts],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Matched: 60. Stories: 2." in done.stderr
    assert {json.loads(line)["title"] for line in done.stdout.splitlines()} == {DAM_TITLE, STRIKE}
