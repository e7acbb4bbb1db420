import contextlib
import sqlite3

import pytest
from msgspec.structs import replace

from newsecho.core.errors import NewsechoError
from newsecho.monitor.clock import Clock
from newsecho.monitor.journal import Progress
from newsecho.stages.changes import Deleted
from newsecho.window.log import Removal
from newsecho_services.monitor.answers.requests import OutletsQuery, PeriodQuery, StoriesQuery, StoryQuery
from newsecho_services.monitor.delivery.webhooks import Webhook
from newsecho_services.monitor.reading import open_queries
from newsecho_services.monitor.store import migrations, totals
from newsecho_services.monitor.store.archive import ALL_TIME
from newsecho_services.monitor.store.database import StateError, open_database
from tests.monitor.made_up import START, at, missed, open_monitor, queries_of, said, stored_bytes, upsert
from tests.monitor.scripted_day import SECRET

DAY = 1440
STORY_OF = {"x1": "x", "x2": "x", "y1": "y", "z1": "z"}


def about(articles, *arguments, **fields):
    change = said(*arguments, **fields)
    matches = [replace(change.matches[0], article_id=one, story_id=STORY_OF[one]) for one in articles]
    return replace(change, matches=matches)


def test_a_look_stands_at_the_newest_post_though_the_running_clock_had_kept_ahead_of_the_posts(tmp_path):
    present = [at(0).timestamp()]
    with open_monitor(tmp_path, clock=Clock(lambda: present[0], running=True)) as monitor:
        monitor.count([said("on time", 0)])
        present[0] = at(601).timestamp()
        monitor.count([said("a minute late", 600)])
        monitor.save()
    with open_monitor(tmp_path, read_only=True) as monitor:
        assert monitor.clock.now() == at(600).timestamp()


def test_a_look_passes_over_backups_beside_the_state(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.count([said("p", 0)])
        monitor.save()
    (tmp_path / "state.sqlite.backups").mkdir()
    with open_monitor(tmp_path, read_only=True) as monitor:
        assert len(monitor.counts) == 1


def test_hourly_counts_outlive_the_posts_by_400_days_with_no_text_or_author(tmp_path):
    posts = [said(f"{SECRET}{n}", 70, f"by-{SECRET}{n}", SECRET, handle=SECRET) for n in range(12)]
    first_day = {"start": "2026-05-05", "end": "2026-05-05"}
    for day, kept in ((20, 1), (399, 1), (402, 0), (432, 0)):
        with open_monitor(tmp_path, clock=Clock(lambda: at(999 * DAY).timestamp(), running=False)) as monitor:
            if day == 20:
                monitor.apply([upsert("story", source="Daily"), Removal("story", START.timestamp())])
            # After the first time they are repeats, of posts that are no longer known.
            monitor.count([*posts, missed("other", day * DAY)])
            monitor.save()
            queries = queries_of(monitor)
            stories = queries.stories(StoriesQuery(**first_day))["stories"]
            outlets = queries.outlets(OutletsQuery(**first_day))["outlets"]
            figures = [(row["posts"], row["authors"], row["authors_estimated"]) for row in stories + outlets]
            assert figures == [(12, 12, True)] * 2 * kept
            assert [alert.top_post_ids for alert in monitor.store.archive.alerts()] == [()] * kept
        assert SECRET.encode() not in stored_bytes(tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as file:
        tables = "articles entries stories headlines coverage hourly outlet_counts outlet_authors"
        assert [table for table in tables.split() if file.execute(f"SELECT * FROM {table}").fetchall()] == []


@pytest.mark.parametrize("most_changed", [0, 100])
def test_the_totals_in_memory_follow_new_posts_deletions_and_pruning(tmp_path, monkeypatch, most_changed):
    monkeypatch.setattr(totals, "_MOST_CHANGED", most_changed)
    steps = [
        ([about(["x1"], "a", 0), about(["x1"], "b", 90), about(["y1"], "c", 90)], [1, 2]),
        ([Deleted("c"), about(["x1"], "d", 100), about(["z1"], "e", 100)], [1, 3]),
        ([about(["x1"], "f", 300 * DAY)], [1, 4]),
        ([missed("g", 402 * DAY)], [1]),
    ]
    with open_monitor(tmp_path, clock=Clock(lambda: at(999 * DAY).timestamp(), running=False)) as monitor:
        for changes, expected in steps:
            monitor.count(changes)
            monitor.save()
            assert sorted(monitor.store.archive.totals(ALL_TIME, "posts")[1]) == expected


def test_the_expired_hours_of_version_2_are_kept(tmp_path, monkeypatch):
    hour = int(START.timestamp())
    with monkeypatch.context() as patch, open_database(tmp_path / "state.sqlite") as database:
        patch.setattr(migrations, "_STEPS", migrations._STEPS[:2])
        patch.setattr(migrations, "VERSION", 2)
        migrations.migrate(database)
        database.execute("INSERT INTO articles VALUES ('x1', 'x', 'Daily', 'Old', NULL, ?, 0, NULL)", (hour,))
        hours = [("story", hour, "x", 7, 2), ("article", hour, "x1", 4, 2), ("outlet", hour, "Daily", 4, 2)]
        database.executemany("INSERT INTO hourly VALUES (?, ?, ?, ?, ?)", hours)
        database.write_note("progress", Progress(complete_since=hour + 7200))
        database.commit()
    with open_queries(tmp_path) as queries:
        [story] = queries.stories(StoriesQuery(start="2026-05-05"))["stories"]
        [outlet] = queries.outlets(OutletsQuery(start="2026-05-05"))["outlets"]
    assert (story["title"], story["posts"], story["by_link"], story["authors_estimated"]) == ("Old", 7, 2, True)
    assert (outlet["posts"], outlet["by_link"], outlet["shared"]) == (4, 2, 3)


def test_an_article_known_only_from_a_match_keeps_its_headline_across_a_restart(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.count([said("p", 0)])
        monitor.save()
    with open_monitor(tmp_path) as monitor:
        assert monitor.counts.stories["story"].articles["story"].title == "A headline"


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        ("matches SET explanation = x'c1' WHERE post_id = 'p0'", "post"),
        ("matches SET time = 'noon' WHERE post_id = 'p0'", "post"),
        ("matches SET urls = '[' WHERE post_id = 'p0'", "post"),
        ("entries SET entry = x'00' WHERE id = 'other'", "article"),
        ("alerts SET alert = 'text'", "alert"),
        ("deliveries SET alert = NULL", "delivery"),
        ("dirty SET dirty = x''", None),
        ("notes SET value = x'c1' WHERE name = 'progress'", None),
    ],
)
def test_a_damaged_row_is_reported_and_loses_nothing_else(tmp_path, caplog, damage, lost):
    hook = Webhook("http://127.0.0.1:1/never-called")
    with open_monitor(tmp_path, hook) as monitor:
        monitor.apply([upsert("story"), upsert("other", "other")])
        monitor.count([said(f"p{n}", n) for n in range(12)])
        monitor.save(at(10).timestamp())
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as file, file:
        assert file.execute(f"UPDATE {damage}").rowcount == 1
    with open_monitor(tmp_path, hook) as monitor:
        store = monitor.store
        found = {"post": len(monitor.counts), "article": len(store.window_log()) - 1}
        found |= {"alert": len(store.archive.alerts()), "delivery": bool(store.next_delivery(hook.name))}
        whole = {"post": 12, "article": 2, "alert": 1, "delivery": 1}
        assert found == {name: count - (name == lost) for name, count in whole.items()}
        assert str(tmp_path / "state.sqlite") in store.damage_report()
        assert store.damage_report() in caplog.text
        monitor.count([said("new", 13)])
        monitor.save()
        counted = len(monitor.counts)
    with open_monitor(tmp_path, hook) as monitor:
        assert (len(monitor.counts), monitor.store.damage_report()) == (counted, None)


def test_after_a_full_disk_nothing_half_done_is_saved(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.count([said("saved", 0)])
        monitor.save()
        monitor.store._database.rows("PRAGMA max_page_count = 1")
        monitor.count([said(f"p{n}", n, text="word " * 400) for n in range(50)])
        for _ in range(2):
            with pytest.raises(StateError, match=r"state\.sqlite: database or disk is full\. Check that its disk"):
                monitor.save()
    with open_monitor(tmp_path) as monitor:
        assert (len(monitor.counts), queries_of(monitor).overview(PeriodQuery())["posts"]) == (1, 1)


def test_a_state_in_use_damaged_or_of_another_version_is_refused(tmp_path):
    with open_monitor(tmp_path), pytest.raises(NewsechoError, match="Another newsecho"), open_monitor(tmp_path):
        pass
    with contextlib.closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(NewsechoError, match="format 99"), open_monitor(tmp_path):
        pass
    (tmp_path / "state.sqlite").write_text("not a database" * 99)
    with pytest.raises(NewsechoError, match=r"state\.sqlite"), open_monitor(tmp_path):
        pass


def test_a_post_that_cannot_tell_the_articles_apart_counts_for_the_story_alone_also_after_a_restart(tmp_path):
    sure, vague = about(["x1"], "sure", 1), about(["x1"], "vague", 2)
    titles = {"x0": "A black day", "x1": "Mill fire in Dunmore", "x2": "Dunmore mill burns all night in fire"}
    with open_monitor(tmp_path) as monitor:
        monitor.apply([upsert(article, "x", title, source="Old") for article, title in titles.items()])
        monitor.count([sure, replace(vague, matches=[replace(vague.matches[0], ambiguous=True)])])
        monitor.apply([upsert("x1", "x", titles["x1"], source="Daily")])
        monitor.save()
    with open_monitor(tmp_path) as monitor:
        queries = queries_of(monitor)
        story = queries.story("x", StoryQuery())
        assert (story["title"], story["posts"], story["ambiguous"]) == (titles["x1"], 2, 1)
        assert [article["posts"] for article in story["articles"]] == [0, 1, 0]
        outlets = queries.outlets(OutletsQuery())["outlets"]
        assert [(row["outlet"], row["posts"], row["shared"]) for row in outlets] == [("Daily", 1, 1), ("Old", 0, 1)]
