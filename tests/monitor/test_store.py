import contextlib
import random
import sqlite3
from collections import Counter

import pytest
from msgspec.structs import replace

from newsecho.core.errors import NewsechoError
from newsecho.monitor.clock import Clock
from newsecho.stages.changes import Closed, Deleted
from newsecho.window.log import Removal
from newsecho_services.monitor import views
from newsecho_services.monitor.delivery.webhooks import Webhook
from newsecho_services.monitor.store.database import StateError
from tests.monitor.made_up import START, at, edited, missed, open_monitor, said, stored_bytes, upsert
from tests.monitor.scripted_day import SECRET

HOUR, DAY = 3600, 1440
STORY_OF = {"x1": "x", "x2": "x", "y1": "y", "z1": "z"}


def about(articles, *arguments, **fields):
    change = said(*arguments, **fields)
    matches = [replace(change.matches[0], article_id=one, story_id=STORY_OF[one]) for one in articles]
    return replace(change, matches=matches)


def random_changes(rng, standing):
    """Keeps `standing`, each post's latest match, up to date."""
    for _ in range(rng.randrange(1, 40)):
        number = rng.randrange(80)
        post = f"p{number}", number * 37 % 300, f"a{number % 9}"
        kind = rng.choices(["match", "miss", "delete", "close"], [20, 4, 4, 1])[0]
        standing.pop(post[0], None)
        if kind == "match":
            articles = rng.choice([["x1"], ["x2"], ["y1"], ["z1", "x1"]])
            standing[post[0]] = about(articles, *post, via=rng.choice(["text", "link"]))
            yield replace(standing[post[0]], edited=rng.random() < 0.5)
        elif kind == "close":
            for key, one in list(standing.items()):
                if one.post.author == post[2] and one.post.time <= at(post[1]):
                    del standing[key]
            yield Closed(post[2], at(post[1]).timestamp())
        else:
            yield Deleted(post[0]) if kind == "delete" else edited(missed(*post))


@pytest.mark.parametrize("seed", range(5))
def test_counts_queries_and_hourly_counts_equal_a_recount_of_the_standing_posts(tmp_path, seed):
    rng, standing = random.Random(seed), {}
    for _ in range(10):
        outlets = {article: rng.choice(["Daily", "Wire"]) for article in STORY_OF}
        with open_monitor(tmp_path) as monitor:
            monitor.apply([upsert(article, story, source=outlets[article]) for article, story in STORY_OF.items()])
            monitor.count(list(random_changes(rng, standing)))
            monitor.save()
            rows = sorted(
                (one.post.time.timestamp(), one.post.id, match.story_id, match.article_id, one.post.author, match.via)
                for one in standing.values()
                for match in one.matches
            )
            check_answers(monitor, rows, outlets)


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


def check_answers(monitor, rows, outlets):
    def listed(mentions):
        return sorted((one.time, one.post_id, one.story_id, one.article_id, one.author, one.via) for one in mentions)

    archive, start, end = monitor.store.archive, at(60).timestamp(), at(180).timestamp()
    assert listed(one for story in monitor.counts.with_posts() for one in story.timeline.mentions) == rows
    assert listed(archive.matches()) == rows
    assert listed(archive.matches(author="a3")) == [row for row in rows if row[4] == "a3"]
    assert listed(archive.matches(story_id="x", article_id="x2")) == [row for row in rows if row[3] == "x2"]
    rows = [row for row in rows if start <= row[0] < end]
    assert listed(archive.matches(start, end, outlet="Wire")) == [row for row in rows if outlets[row[3]] == "Wire"]
    assert [one.id for one in archive.articles(outlet="Wire")] == [key for key in outlets if outlets[key] == "Wire"]
    assert archive.articles(start, end) == []
    for kind, key_of in (("story", STORY_OF.get), ("article", str), ("outlet", outlets.get)):
        cells = [(key_of(row[3]), row[0] // HOUR * HOUR, row[5]) for row in rows]
        posts = Counter(cell[:2] for cell in cells)
        totals = archive.totals(kind, start, end)
        assert {key: count.posts for key, count in totals.items()} == Counter(cell[0] for cell in cells)
        hours = {(key, hour): count for key in totals for hour, count in archive.hourly(kind, key, start, end).items()}
        assert hours == {cell: (count, cells.count((*cell, "link"))) for cell, count in posts.items()}


def test_hourly_counts_outlive_the_posts_by_400_days_with_no_text_or_author(tmp_path):
    post = said("p", 70, f"by-{SECRET}", SECRET)
    for day, kept in ((10, True), (399, True), (401, False)):
        with open_monitor(tmp_path, clock=Clock(lambda: at(999 * DAY).timestamp(), running=False)) as monitor:
            if day == 10:
                monitor.apply([upsert("story", source="Daily"), Removal("story")])
            # After the first time it is a repeat, of a post that is no longer known.
            monitor.count([post, missed("other", day * DAY)])
            monitor.save()
            archive = monitor.store.archive
            assert archive.hourly("outlet", "Daily") == ({START.timestamp() + HOUR: (1, 0)} if kept else {})
            assert [article.title for article in archive.articles()] == ["A headline"] * kept
            assert archive.matches() == []
        assert SECRET.encode() not in stored_bytes(tmp_path)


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
        ("articles SET entry = x'00' WHERE id = 'other'", "article"),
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
        assert len(store.archive.matches()) == len(monitor.counts)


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
        assert (len(monitor.counts), monitor.store.archive.totals("story")) == (1, {"story": (1, 0)})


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
        story, archive = monitor.counts.stories["x"], monitor.store.archive
        assert views.story_view(story, 0)["title"] == titles["x1"]
        assert (len(story.timeline), views.ways(story.timeline)["ambiguous"]) == (2, 1)
        assert [article["posts"] for article in views.articles_view(story)] == [0, 1, 0]
        assert [one.post_id for one in archive.matches(outlet="Daily")] == ["sure"]
        for kind, expected in {"story": {"x": 2}, "article": {"x1": 1}, "outlet": {"Daily": 1}}.items():
            assert {key: count.posts for key, count in archive.totals(kind, 0, 1e10).items()} == expected
