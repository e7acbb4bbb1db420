import json
import random
import tracemalloc

import pytest
from click.testing import CliRunner

from newsecho import Post
from newsecho_services.cli.main import newsecho
from newsecho_services.infra.console import id_collisions, record_index
from newsecho_services.infra.console.id_collisions import IdCollisions

QUAKE = {"id": "1", "title": "Earthquake destroys bridges in Marlow", "url": "https://courier.example/quake"}
STRIKE = {"id": "1", "title": "Train drivers begin national strike", "url": "https://post.example/strike"}
SHAKEN = {"id": "1", "text": "The whole house was shaking for a minute"}
LATE = {"id": "1", "text": "No trains, so I am late for work again"}
NOON, NIGHT = {"created_at": "2031-05-05T12:00:00Z"}, {"created_at": "2031-05-05T23:00:00Z"}
DELETION = {"id": "1", "deleted": True}


@pytest.fixture
def read(tmp_path):
    def run(flag, *files):
        paths = [tmp_path / name for name in "abc"[: len(files)]]
        for path, records in zip(paths, files, strict=True):
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
        result = CliRunner().invoke(newsecho, ["read", flag, *map(str, paths)])
        assert result.exit_code == 0, result.stderr
        return [json.loads(line).get("id") for line in result.stdout.splitlines()], result.stderr

    return run


def bare(article):
    return {"id": article["id"], "title": article["title"]}


@pytest.mark.parametrize(
    ("flag", "one", "other"),
    [
        ("--news", QUAKE, STRIKE),
        ("--news", bare(QUAKE), bare(STRIKE)),
        ("--news", QUAKE, QUAKE | {"url": STRIKE["url"]}),
        ("--news", QUAKE, STRIKE | {"url": QUAKE["url"]}),
        ("--news", QUAKE, QUAKE | {"title": "Marlow counts its lost bridges", "url": "https://courier.example/cost"}),
        ("--news", bare(QUAKE) | {"source": "Courier"}, bare(QUAKE) | {"source": "Post"}),
        ("--posts", SHAKEN, LATE),
        ("--posts", SHAKEN | NOON | {"author": "ann"}, LATE | NIGHT | {"author": "ann"}),
        ("--posts", SHAKEN | {"text": "grim https://a.example/1"}, SHAKEN | {"text": "grim https://b.example/2"}),
        ("--posts", SHAKEN | {"author": "ann"}, SHAKEN | {"author": "bo"}),
    ],
)
def test_different_records_of_two_files_are_kept_apart(read, flag, one, other):
    ids, notes = read(flag, [one], [other, other], [other, one])
    assert ids[:4] == ["1", "1@b", "1@b", "1@b"]
    assert "'1' is now '1@b'" in notes


@pytest.mark.parametrize(
    ("flag", "one", "later"),
    [
        ("--news", QUAKE, QUAKE | {"title": "Marlow earthquake toll rises", "url": f"{QUAKE['url']}?from=rss"}),
        ("--news", bare(QUAKE), bare(QUAKE) | {"title": "Earthquake destroys three bridges"}),
        ("--news", QUAKE, DELETION),
        ("--posts", SHAKEN, SHAKEN),
        ("--posts", SHAKEN, SHAKEN | {"text": "The whole house was shaking for two minutes!"}),
        ("--posts", SHAKEN, LATE | {"edited_at": "2031-05-05T13:00:00Z"}),
        ("--posts", SHAKEN | NOON | {"author": "ann"}, LATE | NOON | {"author": "ann"}),
        ("--posts", SHAKEN | {"id": "1440716895355764743"}, LATE | {"id": "1440716895355764743"}),
        ("--posts", SHAKEN, DELETION),
        ("--posts", DELETION, SHAKEN),
    ],
)
def test_an_edit_or_a_deletion_in_a_later_file_reaches_its_record(read, flag, one, later):
    assert read(flag, [one], [later]) == ([one["id"]] * 2, "")


def test_the_rest_of_a_file_settles_a_doubtful_record(read):
    repeat = {"id": "2", "text": "Stay safe"}
    assert read("--posts", [SHAKEN, repeat], [LATE, repeat])[0] == ["1", "2", "1", "2"]
    assert read("--posts", [SHAKEN, repeat], [LATE, DELETION | {"id": "2"}])[0] == ["1", "2", "1", "2"]
    # One account's two exports, each numbered from 1.
    exports = ([post | {"id": str(row), "author": "ann"} for row in (1, 2, 3)] for post in (SHAKEN, LATE))
    assert read("--posts", *exports)[0] == ["1", "2", "3", "1@b", "2@b", "3@b"]


def test_a_deletion_reaches_its_own_files_post_or_its_authors_or_else_all(read):
    ann, bo = SHAKEN | {"author": "ann"}, LATE | {"author": "bo"}
    assert read("--posts", [ann], [bo, DELETION])[0] == ["1", "1@b", "1@b"]
    assert read("--posts", [ann], [bo], [DELETION | {"author": "bo"}])[0] == ["1", "1@b", "1@b"]
    ids, notes = read("--posts", [ann], [bo], [DELETION, {"author": "bo", "deleted": True}])
    assert ids == ["1", "1@b", "1@b", "1", None]
    assert "deletions of an id that several files use: 1" in notes


@pytest.mark.parametrize("given", ["1", "1440716895355760000"])
def test_a_collision_in_one_file_is_an_edit_and_is_reported_without_its_text(read, given):
    ids, notes = read("--posts", [SHAKEN | {"id": given}, LATE | {"id": given}])
    assert ids == [given, given]
    assert f"posts with the id of a different one in the same file: 1, such as '{given}'" in notes
    assert "trains" not in notes


def test_a_live_page_is_a_new_article_for_each_subject(read):
    strike = STRIKE | {"url": QUAKE["url"]}
    (quake, second, *rest), notes = read("--news", [QUAKE, strike, strike | {"title": "Strike ends"}, QUAKE, DELETION])
    assert (quake, second[:2], rest) == ("1", "1~", [second, quake, quake, second])
    assert "new subject: 1" in notes


@pytest.mark.parametrize("seed", range(10))
def test_each_post_keeps_one_id_of_its_own_across_any_exports_of_its_source(seed, monkeypatch):
    monkeypatch.setitem(id_collisions._RECENT_BYTES, Post, 2000)
    monkeypatch.setattr(id_collisions, "_FIRST_RECORDS", 2)
    monkeypatch.setattr(record_index, "_MOST_IN_DICT", seed * 10)
    draw, collisions, got = random.Random(seed), IdCollisions(Post), {}
    for number in range(5):
        source = draw.choice("xyz")
        rows = [str(draw.randrange(40)) for _ in range(60)]
        posts = [Post(row, f"{source}{row} says{source} v{draw.randrange(3)}", author=source + row) for row in rows]
        collisions.start_file(f"day{number}/posts.csv", more_follow=number < 4)
        size = draw.randrange(1, 30)
        resolved = [post for at in range(0, 60, size) for post in collisions.resolve(posts[at : at + size])]
        for given, post in zip(posts, resolved, strict=True):
            is_free = all(author[1:] != given.id for author in got)
            assert post.id == got.setdefault(post.author, given.id if is_free else post.id)
    assert len(set(got.values())) == len(got)


def test_memory_is_small_for_long_files_and_their_numbering_is_still_noticed(monkeypatch):
    monkeypatch.setattr(record_index, "_MOST_IN_DICT", 10_000)
    collisions, notes = IdCollisions(Post), []
    collisions.start_file("warm", more_follow=True)
    tracemalloc.start()
    for start in range(0, 100_000, 2000):
        collisions.resolve([Post(str(row), f"{row} " + "word " * 50) for row in range(start, start + 2000)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    collisions.resolve([Post(str(row), "Something else") for row in range(7, 2000)])
    collisions.report(notes.append)
    assert peak < 16 << 20
    assert "such as '7'" in notes[0]


@pytest.mark.parametrize("most_in_dict", [100, 100_000])
@pytest.mark.parametrize("step", [1, -1])
def test_long_overlapping_exports_keep_their_ids_and_another_sources_do_not(monkeypatch, most_in_dict, step):
    monkeypatch.setitem(id_collisions._RECENT_BYTES, Post, 2000)
    monkeypatch.setattr(record_index, "_MOST_IN_DICT", most_in_dict)
    ours, theirs = ([Post(str(row), f"{word}{row}") for row in range(3000)] for word in ("ferry", "storm"))
    files = {
        "a": ours[:2000][::step],
        # Its many repeats show that the rewritten post is an edit.
        "b": [*ours[500:1900], Post("1900", "Something else"), *ours[1901:]],
        "c": [*theirs[:2900], *ours[2900:]],
    }
    collisions, ids = IdCollisions(Post), {}
    for name, posts in files.items():
        collisions.start_file(name, more_follow=name != "c")
        ids[name] = [one.id for at in range(0, len(posts), 300) for one in collisions.resolve(posts[at : at + 300])]
    assert ids["b"] == [post.id for post in files["b"]]
    assert ids["c"] == [f"{row}@c" if row < 2900 else str(row) for row in range(3000)]


def test_two_authors_under_one_link_as_the_id_are_noted(read):
    posts = [{"url": QUAKE["url"], "text": "so sad", "author": author} for author in ("ana", "bob")]
    assert "the id of a different one" in read("--posts", posts)[1]


@pytest.mark.parametrize(
    ("one", "other", "second_id", "note"),
    [
        (SHAKEN | {"author": "Ana"}, DELETION | {"author": "@ana"}, "1", ""),
        (SHAKEN | {"author": "ana"}, DELETION | {"author": "bob"}, "1@b", "not deleted"),
        (SHAKEN | NOON | {"author": "ana"}, SHAKEN | NOON | {"author": "4711"}, "1", ""),
        (SHAKEN | NOON, LATE | NOON, "1", "counts as an edit"),
        (SHAKEN | {"date": "2031-05-05"}, LATE | {"date": "2031-05-05"}, "1@b", "kept apart"),
        (SHAKEN | NOON | {"edited_at": "2031-05-05T13:00:00Z"}, LATE | NIGHT, "1@b", "kept apart"),
    ],
)
def test_a_doubtful_record_of_a_later_file_is_never_settled_in_silence(read, one, other, second_id, note):
    ids, notes = read("--posts", [one], [other])
    assert ids == ["1", second_id] and note in notes and bool(notes) == bool(note)
