import contextlib
import logging
import sqlite3
from datetime import timedelta

from prometheus_client import REGISTRY

from newsecho import Article, Post
from newsecho.monitor.clock import Clock
from newsecho.stages.pipeline import Mode
from newsecho.stages.score import Score
from newsecho_services.drivers.watch.engine import Engine, EngineSettings
from newsecho_services.monitor.settings import MonitorSettings
from tests.monitor.made_up import at, default_setup
from tests.monitor.scripted_day import CHATTER, DAM_POSTS, DAM_TEXT, DAM_TITLE, SECRET

HOUR = 60


@contextlib.contextmanager
def engine_on(folder, minutes, mode=Mode.LIVE, **settings):
    setup = default_setup().with_settings(**settings)
    with MonitorSettings(folder).open(setup.model, Clock(at(minutes).timestamp, running=True)) as monitor:
        yield Engine(setup, monitor, EngineSettings(mode))
        monitor.save()


def reports(*hours):
    return [Article(f"report-{hour}", f"Weather report number {hour}", "", at(hour * HOUR)) for hour in hours]


def dam(hour):
    return Article("dam", DAM_TITLE, DAM_TEXT, at(hour * HOUR))


def decisions(reason):
    return REGISTRY.get_sample_value("newsecho_decisions_total", {"reason": reason})


def test_an_edit_of_an_old_post_takes_its_text_away_after_articles_have_expired(tmp_path):
    original = Post("p", f"{DAM_POSTS[0]} {SECRET}", at(50 * HOUR))
    with engine_on(tmp_path, 50 * HOUR) as engine:
        engine.add_news([*reports(5), dam(50)])
        engine.add_posts([original])
    with engine_on(tmp_path, 80 * HOUR) as engine:
        engine.add_news(reports(78, 78.5, 79, 79.5, 80))
        too_old = decisions("too_old")
        assert engine.monitor.counts.mentions_of("p")
        engine.add_posts([Post("p", CHATTER, original.created_at)])
        assert decisions("too_old") == too_old + 1
    with engine_on(tmp_path, 80 * HOUR) as engine:
        engine.add_posts([original])
        assert not engine.monitor.counts.mentions_of("p")
    assert SECRET.encode() not in (tmp_path / "state.sqlite").read_bytes()


def test_a_wider_window_does_not_make_fresh_posts_too_old(tmp_path):
    with engine_on(tmp_path, 100 * HOUR) as engine:
        engine.add_news(reports(20, 96, 97, 98, 99, 100))
        assert len(engine.window) == 5
    with engine_on(tmp_path, 100 * HOUR, window=timedelta(days=7)) as engine:
        too_old = decisions("too_old")
        engine.add_posts([Post("p", DAM_POSTS[0], at(100 * HOUR))])
        assert decisions("too_old") == too_old
        engine.add_news([dam(100)])
        assert engine.monitor.counts.mentions_of("p")


def test_watch_remembers_more_than_100_000_deletions(tmp_path):
    with engine_on(tmp_path, 0) as engine:
        engine.add_posts([Post(f"p{number}", deleted=True) for number in range(120_000)])
    with engine_on(tmp_path, 0) as engine:
        engine.add_news([dam(0)])
        engine.add_posts([Post(name, DAM_POSTS[0], at(0)) for name in ("p0", "other")])
        assert [len(engine.monitor.counts.mentions_of(name)) for name in ("p0", "other")] == [0, 1]


def test_a_replay_into_a_live_state_keeps_its_held_posts_but_for_those_it_deletes(tmp_path):
    with engine_on(tmp_path, 0) as engine:
        engine.add_posts([Post("kept", DAM_POSTS[0], at(0)), Post("gone", f"{DAM_POSTS[1]} {SECRET}", at(0))])
    with engine_on(tmp_path, 1, Mode.REPLAY) as engine:
        engine.add_posts([Post("gone", deleted=True)])
    assert SECRET.encode() not in (tmp_path / "state.sqlite").read_bytes()
    with engine_on(tmp_path, 2) as engine:
        engine.add_news([dam(0)])
        assert len(engine.monitor.counts) == len(engine.monitor.counts.mentions_of("kept")) == 1


def test_a_post_that_breaks_a_stage_is_named_and_costs_no_other(tmp_path, monkeypatch, caplog):
    run = Score.run

    def fragile(stage, batch):
        if any(SECRET in post.text for post in batch.posts):
            raise IndexError(SECRET)
        return run(stage, batch)

    monkeypatch.setattr(Score, "run", fragile)
    with engine_on(tmp_path, 0) as engine, caplog.at_level(logging.ERROR):
        engine.add_news([dam(0)])
        engine.add_posts([Post(f"p{n}", SECRET if n == 3 else DAM_POSTS[0], at(0)) for n in range(9)])
        assert (len(engine.monitor.counts), engine.failures) == (8, 1)
    assert "Post 'p3' could not be matched: score failed with IndexError" in caplog.text
    assert SECRET not in caplog.text


def test_damaged_facts_and_held_posts_cost_nothing_else(tmp_path):
    posts = [Post(name, DAM_POSTS[0], at(0), author="ana") for name in ("damaged", "sound")]
    with engine_on(tmp_path, 0) as engine:
        engine.add_posts([*posts, Post("gone", deleted=True), Post.account_deletion("bo")])
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as database, database:
        database.execute("UPDATE held SET keys = x'01' WHERE number = 0")
        database.execute("UPDATE facts SET value = x'91a178' WHERE kind IN ('closed', 'seen')")
    with engine_on(tmp_path, 0) as engine:
        engine.add_news([dam(0)])
        engine.add_posts([Post("gone", DAM_POSTS[0], at(0))])
        assert len(engine.monitor.counts) == len(engine.monitor.counts.mentions_of("sound")) == 1
        assert "Damaged rows left out" in engine.monitor.store.damage_report()
