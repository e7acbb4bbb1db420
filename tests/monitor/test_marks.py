import math
from pathlib import Path

import pytest
from msgspec.structs import replace

from newsecho.core.records import Article
from newsecho.stages.changes import Closed, Deleted
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.indexer import Indexer
from newsecho_services.monitor.answers.requests import PostsExport, PostsQuery, StoriesQuery
from newsecho_services.monitor.store.database import StateError
from newsecho_services.monitor.store.marks import whole_article
from tests.monitor.made_up import (
    at,
    edited,
    missed,
    open_monitor,
    queries_of,
    said,
    stored_bytes,
    upsert,
)
from tests.monitor.scripted_day import DAM_TEXT, SECRET

ODD = "odd id\t%"


@pytest.mark.parametrize("expired", [False, True])
@pytest.mark.parametrize(
    "change",
    [Deleted(ODD), Closed("writer", math.inf), edited(said(ODD, 0, "writer")), edited(missed(ODD, 0, "writer"))],
)
def test_deleted_or_replaced_text_leaves_the_marks_the_export_and_the_files(tmp_path, change, expired):
    with open_monitor(tmp_path) as monitor:
        monitor.apply([upsert("story")])
        monitor.count([said(ODD, 0, "writer", f"{SECRET} " * 2000), said("kept", 1)])
        queries_of(monitor).mark(ODD, "story", True)
        queries_of(monitor).mark("kept", "story", False)
        monitor.save()
        assert SECRET.encode() in (tmp_path / "state.sqlite").read_bytes()
        monitor.count([said("later", 10_000 if expired else 2)])
        monitor.save()
    assert (tmp_path / "marks/qrels.tsv").read_text() == "odd%20id%09%25\tstory\t1\nkept\tstory\t0\n"
    with open_monitor(tmp_path) as monitor:
        export = queries_of(monitor).post_rows(PostsExport())
        monitor.count([change])
        monitor.save(-math.inf)
        assert SECRET not in str(list(export))
        assert SECRET.encode() not in stored_bytes(tmp_path)
    assert (tmp_path / "marks/qrels.tsv").read_text() == "kept\tstory\t0\n"


def test_a_mark_outlasts_a_second_reading_of_the_posts_versions_and_an_earlier_closing(tmp_path):
    changes = [Closed("writer", at(-1).timestamp()), said("p", 0, "writer"), edited(said("p", 0, "writer", "mended"))]
    for reading in range(2):
        with open_monitor(tmp_path, durable=False) as monitor:
            for change in changes:
                monitor.count([change])
            if not reading:
                queries_of(monitor).mark("p", "story", True)
    assert (tmp_path / "marks/qrels.tsv").read_text() == "p\tstory\t1\n"


def test_a_damaged_line_is_named_and_nothing_is_overwritten(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.count([said("p", 0)])
        queries_of(monitor).mark("p", "story", True)
    with (tmp_path / "marks/posts.jsonl").open("ab") as posts:
        posts.write(b"\0\0\0\n")
    before = stored_bytes(tmp_path / "marks")
    with pytest.raises(StateError, match=r"posts\.jsonl:2: .* Mend"), open_monitor(tmp_path):
        pass
    assert stored_bytes(tmp_path / "marks") == before


def mark_two(folder):
    with open_monitor(folder) as monitor:
        monitor.count([said("1790000000000000123", 0), said("p", 1, text=SECRET)])
        queries_of(monitor).mark("1790000000000000123", "story", False)
        queries_of(monitor).mark("p", "story", False)
    return folder / "marks/qrels.tsv"


def test_labels_saved_by_a_spreadsheet_are_read_unless_it_has_rounded_an_id(tmp_path):
    saved = 'post;article;grade\r\n1790000000000000123;"story";0\r\np ;story;1.0\r\n;;\r\n'
    (labels := mark_two(tmp_path)).write_text(saved, "utf-8-sig")
    with open_monitor(tmp_path) as monitor:
        assert monitor.marks.corrections().of_post("p") == {"story": True}
        assert len(monitor.marks) == 2
    labels.write_text(saved.replace("1790000000000000123", "1.79E+18"))
    before = stored_bytes(labels.parent)
    with pytest.raises(StateError, match=r"qrels\.tsv:2: no post has the id '1\.79E"), open_monitor(tmp_path):
        pass
    assert stored_bytes(labels.parent) == before


@pytest.mark.parametrize("replaced", range(3))
def test_a_kill_between_the_files_keeps_the_other_marks(tmp_path, monkeypatch, replaced):
    labels, replace, steps = mark_two(tmp_path), Path.replace, iter(range(replaced))
    with open_monitor(tmp_path) as monitor, monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *paths: (next(steps), replace(*paths)))
        with pytest.raises(StopIteration):
            monitor.count([Deleted("p")])
    with open_monitor(tmp_path) as monitor:
        monitor.count([Deleted("p")])
        monitor.save()
    assert labels.read_text() == "1790000000000000123\tstory\t0\n"
    assert SECRET.encode() not in stored_bytes(tmp_path)


def posts_by_story(queries):
    return {row["id"]: row["posts"] for row in queries.stories(StoriesQuery())["stories"]}


def test_a_wrong_post_takes_its_copies_and_replies_out_of_the_counts_and_later_alerts(tmp_path):
    with open_monitor(tmp_path) as monitor:
        queries = queries_of(monitor)
        reply = said("reply", 1, text="so true", via="reply", reply_to="copy")
        monitor.count([said("p", 0), said("copy", 0, text="RT @a: Some  words"), reply, said("other", 1, text="else")])
        assert queries.mark("p", "story", False) == {"marks": 1, "changed": 3}
        monitor.count([said(f"later{n}", 2) for n in range(20)])
        monitor.save()
        assert (posts_by_story(queries), monitor.alerts_raised) == ({"story": 1}, 0)
        wrong = queries.posts("story", PostsQuery(order="wrong", limit=200))["posts"]
        assert [(post["counted"], post["right"]) for post in wrong] == [(False, None)] * 22 + [(False, False)]
        assert queries.mark("p", "story", None)["changed"] == 23
        monitor.save()
        assert (posts_by_story(queries), monitor.alerts_raised) == ({"story": 24}, 1)


def test_a_move_holds_in_a_second_replay_and_when_another_article_of_the_story_wins_the_post(tmp_path):
    later = replace(said("p", 0), matches=[replace(said("p", 0).matches[0], article_id="later")])
    for reading in range(2):
        with open_monitor(tmp_path, durable=False) as monitor:
            queries = queries_of(monitor)
            monitor.apply([upsert("story"), upsert("later"), upsert("right", "right")])
            monitor.count([said("p", 0), said("copy", 1)])
            if not reading:
                queries.mark("p", "story", False, "right")
            monitor.count([later])
            assert posts_by_story(queries) == {"right": 2}
    assert (tmp_path / "marks/qrels.tsv").read_text() == "p\tstory\t0\np\tright\t1\n"


def test_a_moved_copy_that_is_wrong_there_too_leaves_both_stories(tmp_path):
    with open_monitor(tmp_path) as monitor:
        queries = queries_of(monitor)
        monitor.apply([upsert("right", "right")])
        monitor.count([said("p", 0), said("copy", 1), said("third", 2)])
        queries.mark("p", "story", False, "right")
        queries.mark("copy", "right", False)
        assert (posts_by_story(queries), len(monitor.counts)) == ({"right": 1}, 1)


def test_a_reply_stays_out_after_the_wrong_post_has_expired(tmp_path):
    with open_monitor(tmp_path) as monitor:
        monitor.count([said("p", 0), said("reply", 3000, text="so true", via="reply", reply_to="p")])
        queries_of(monitor).mark("p", "story", False)
        monitor.count([missed("later", 5000)])
        monitor.save()
    with open_monitor(tmp_path) as monitor:
        assert (monitor.counts.mentions_of("p"), len(monitor.counts)) == ((), 0)


def test_a_mark_that_cannot_be_saved_changes_no_count(tmp_path):
    with open_monitor(tmp_path) as monitor:
        (tmp_path / "marks/.qrels.tsv.draft").mkdir(parents=True)
        monitor.count([said("p", 0)])
        with pytest.raises(StateError, match="Cannot save the marks"):
            queries_of(monitor).mark("p", "story", False)
        assert posts_by_story(queries_of(monitor)) == {"story": 1}


def test_a_marked_article_keeps_all_its_words():
    text = f"{DAM_TEXT} The WHO and the US sent 1,200 tents. " * 4
    [entry] = Indexer().index([Article("a", "A title", text)])
    assert len(entry.article.text) < len(text)
    assert Tokenizer()(whole_article(entry).text) == Tokenizer()(text)
