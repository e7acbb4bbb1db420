import inspect
import json
import subprocess
import sys
import warnings
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import newsecho
from newsecho import Article, InputError, Match, Post, ReadOptions, Retraction, group_news, read_file
from newsecho.formats.rows import read_given
from newsecho.stages.tokenize import Tokenize
from tests.invented import START, Inventor, matcher_of

LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
NEWS = [
    Article("flood", "River Wend bursts its banks and floods Port Alder", extra={"verdict": "true"}),
    Article("strike", "Rail strike halts trains across Northby as drivers walk out"),
]
FLOOD, STRIKE = "The Wend burst its banks, Port Alder is flooded", "Rail strike halts trains across Northby"
CHATTER = "my cat sleeps on the sofa every afternoon"

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(params=LIBRARIES)
def make(request):
    return LIBRARIES[request.param]


@pytest.fixture
def matcher(model):
    return matcher_of(model, NEWS, verify=False)


def rows_of(table, *names):
    rows = nw.from_native(table).select(names).iter_rows()
    return [tuple(None if pd.isna(cell) else cell for cell in row) for row in rows]


def read(given, kind=Post, options=None):
    bad = []
    with warnings.catch_warnings(action="ignore"):
        return [one for rows in read_given(given, kind, options, bad.append) for one in rows.records], bad


def columns_of(records, *names):
    return {name: [getattr(record, name) for record in records] for name in names}


@pytest.mark.parametrize(
    ("make", "top", "count"), [(pd.DataFrame, 1, 4200), (pl.DataFrame, 3, 300), (pa.table, 2, 300)]
)
def test_a_frame_has_the_matches_of_match_and_the_reasons_of_decide(model, make, top, count):
    inventor = Inventor(model)
    news = inventor.news(60, hours=100)
    posts = inventor.posts(news, count, hours=120)
    settings = {"verify": False, "top": top, "min_score": 0 if top > 1 else 0.05}
    plain, framed = matcher_of(model, news, **settings), matcher_of(model, [], **settings)
    framed.add_news(make(columns_of(news, "id", "title", "text", "published")))
    given = make(columns_of(posts, "id", "text", "created_at"))

    table = framed.match_frame(given)

    assert type(table) is type(given)
    decisions, expected = plain.decide(posts), []
    for place, post in enumerate(posts):
        own = [(rank, one.id, one.score, one.published) for rank, one in enumerate(decisions.matches.get(place, []), 1)]
        start = (place, post.id, post.created_at, decisions.reason(place).name.lower())
        expected += [(*start, *match) for match in own or [(0, None, None, None)]]
    names = "row", "post_id", "posted_at", "reason", "rank", "match_id", "score", "published"
    assert rows_of(table, *names) == expected
    assert (len(expected) > len(posts)) == (top > 1)
    assert framed.match(given) == plain.match(posts) != []


def test_rows_are_read_as_those_of_a_parquet_file_are(make, tmp_path):
    zone = ZoneInfo("America/Sao_Paulo")
    columns = {
        "Tweet ID": [1.0, None, 3.0, 1.2345678901234568e18, 5.0, 6.0],
        "Full Text": ["one", "two", None, "four", "five", "six"],
        "Posted At": [datetime(2026, 3, 2, 9, 30, tzinfo=zone), *[None] * 4, datetime(2026, 3, 3, tzinfo=zone)],
        "user_id": [7, 8, 9, 10, None, 12],
        "urls": [["https://a.example/1", "https://a.example/2"], [], None, None, [], None],
        "likes": [3.0, None, None, None, float("nan"), 0.0],
        "lang": [b"pt", None, None, None, b"\xff", b"en"],
    }
    parquet.write_table(pa.table(columns), tmp_path / "posts.parquet")
    in_file = []
    expected = list(read_file(tmp_path / "posts.parquet", Post, on_bad=in_file.append))

    posts, bad = read(make(columns))

    first = Post("1", "one", datetime(2026, 3, 2, 12, 30, tzinfo=UTC), "pt", "7", tuple(columns["urls"][0]), likes=3)
    assert posts[0] == first
    assert [post.id for post in posts] == ["1", "5", "6"]
    assert [(post.id, post.text, post.created_at, post.author, post.urls, post.likes) for post in posts] == [
        (post.id, post.text, post.created_at, post.author, post.urls, post.likes) for post in expected
    ]
    assert [(one.line + 1, one.cause[:20]) for one in bad] == [(one.line, one.cause[:20]) for one in in_file]
    assert [one.line for one in bad] == [1, 2, 3]
    assert bad[2].cause.endswith("dtype=str")


def test_times_with_no_zone_take_the_one_given_and_a_bare_date_is_its_whole_day(make):
    options = ReadOptions(zone=ZoneInfo("America/Sao_Paulo"))
    naive = [datetime.fromisoformat("2026-03-02T09:30"), None]
    posts, _ = read(make({"text": ["a", "b"], "created_at": naive}), options=options)
    assert [post.created_at for post in posts] == [START + timedelta(hours=12.5), None]
    [post], _ = read(make({"text": ["a"], "date": [date(2026, 3, 2)]}))
    assert (post.created_at, post.created_until) == (START, START + timedelta(days=1) - timedelta.resolution)


def test_a_late_date_settles_day_and_month_for_the_rows_before_it():
    posts, bad = read(pd.DataFrame({"text": "a", "date": ["02/03/2026 00:01"] * 4100 + ["20/03/2026 00:01"]}))
    assert (posts[0].created_at.date(), len(posts), bad) == (date(2026, 3, 2), 4101, [])
    _, [bad] = read([{"text": "a", "date": "02/03/2026"}])
    assert "ReadOptions(date_order='dmy')" in bad.cause


def test_the_types_of_pandas_and_numpy_are_read_in_frames_and_in_dicts():
    frame = pd.DataFrame(
        {
            "id": pd.array([1234567890123456789, 2, None], "Int64"),
            "text": pd.Categorical(["one", "two", "one"]),
            "created_at": pd.to_datetime(["2026-03-02T00:00:00.000000001Z", None, None]),
            "author": pd.array(["ana", None, None], "string"),
            "urls": [np.array(["https://a.example/1"]), np.nan, None],
            7: [object(), None, None],
        }
    )
    expected = [
        Post("1234567890123456789", "one", START, author="ana", urls=("https://a.example/1",)),
        Post("2", "two"),
    ]
    for given in frame, frame.to_dict("records"), frame.set_index(["id", "created_at"]):
        posts, bad = read(given)
        assert (posts, [one.line for one in bad]) == (expected, [2])
    scalars = {"id": np.int64(4), "text": np.str_("four"), "date": np.datetime64("2026-03-02T01:00", "ns")}
    assert read([scalars]) == ([Post("4", "four", START + timedelta(hours=1))], [])


def test_categories_of_polars_and_arrow_are_their_texts():
    texts = pa.array(["one", "two", "one"]).dictionary_encode()
    for given in pa.table({"text": texts}), pa.record_batch({"text": texts}), pl.DataFrame({"text": texts}):
        assert read(given) == ([Post("0", "one"), Post("1", "two"), Post("2", "one")], [])


def test_a_bad_row_keeps_its_place_and_costs_no_other(matcher, make):
    posts = make({"id": [10, 11, None, 13, 14], "text": [FLOOD, None, STRIKE, CHATTER, STRIKE]})
    with pytest.warns(UserWarning, match=r"(?s)Faults in the posts: 2.*row 1: the post has no text") as caught:
        table = matcher.match_frame(posts)
    assert [warning.filename for warning in caught] == [__file__]
    assert rows_of(table, "post_id", "reason", "article_id", "extra.verdict") == [
        ("10", "matched", "flood", "true"),
        ("11", "bad_record", None, None),
        (None, "bad_record", None, None),
        ("13", "low_score", None, None),
        ("14", "matched", "strike", None),
    ]
    bad = []
    assert rows_of(matcher.match_frame(posts, on_bad=bad.append), "cause")[1:3] == [(one.cause,) for one in bad]


def test_a_post_that_makes_a_stage_fail_costs_only_its_row(matcher, monkeypatch):
    run = Tokenize.run
    monkeypatch.setattr(Tokenize, "run", lambda self, posts: run(self, [p for p in posts if p.text != "x" or 1 / 0]))
    with pytest.warns(UserWarning, match="could not be matched: 1"):
        table = matcher.match_frame(pd.Series([STRIKE, "x", FLOOD]))
    assert rows_of(table, "reason", "article_id") == [("matched", "strike"), ("bad_record", None), ("matched", "flood")]
    assert "ZeroDivisionError" in table["cause"][1]


def test_edits_deletions_and_replies_count_within_the_frame_and_not_beyond(matcher, make):
    rows = [
        ("reply", "so sad", "same", False, "matched", "flood"),
        ("edited", FLOOD, None, False, "superseded", None),
        ("same", FLOOD, None, False, "matched", "flood"),
        ("gone", FLOOD, None, False, "deleted", None),
        ("edited", STRIKE, None, False, "matched", "strike"),
        ("same", FLOOD, None, False, "matched", "flood"),
        ("gone", None, None, True, "deleted", None),
    ]
    posts = make({name: [row[n] for row in rows] for n, name in enumerate(("id", "text", "reply_to", "deleted"))})
    for _ in range(2):
        with pytest.warns(UserWarning, match="another row has their id and another text: 1"):
            table = matcher.match_frame(posts)
        assert rows_of(table, "reason", "article_id") == [row[4:] for row in rows]
    counts = rows_of(matcher.story_counts(table), "headline", "posts", "by_reply")
    assert counts == [(NEWS[0].title, 2, 1), (NEWS[1].title, 1, 0)]
    assert [type(record) for record in matcher.match([Post("gone", FLOOD)])] == [Match]


def test_the_pandas_index_is_kept_and_the_frame_is_not_changed(model):
    posts = pd.DataFrame({"text": [f"{FLOOD}. {STRIKE}", "the", STRIKE]}, index=["z", "a", "z"])
    before = posts.copy()
    matcher = matcher_of(model, NEWS, verify=False)
    table = matcher.match_frame(posts)
    assert table.index.equals(posts.index)
    assert matcher.story_counts(table)["posts"].sum() == table["rank"].sum() > 0
    several = matcher_of(model, NEWS, verify=False, top=2, min_score=0).match_frame(posts[:2])
    assert list(posts[:2].join(several)["rank"].items()) == [("z", 1), ("z", 2), ("a", 0)]
    assert posts.equals(before)


def test_columns_and_types_do_not_depend_on_the_rows(matcher, make):
    full = make({"id": [1, 2], "text": [CHATTER, FLOOD], "created_at": [None, START], "author": [None, "ana"]})

    def types(posts):
        table = matcher.match_frame(posts)
        assert len(table) == len(posts)
        tables = table, matcher.story_counts(table), matcher.story_timeline(table)
        return [list(one.dtypes.items()) if isinstance(one, pd.DataFrame) else one.schema for one in tables]

    assert types(full) == types(full[:1]) == types(full[:0]) == types(make({}))
    assert nw.from_native(matcher.match_frame(full)).schema["published"] == nw.Datetime("us", "UTC")


def test_story_counts_and_timelines_agree_with_a_recount(model, make):
    inventor = Inventor(model)
    news = inventor.news(8)
    posts = inventor.posts(news, 300, hours=9)
    columns = columns_of(posts, "id", "text", "created_at")
    columns["author"] = [f"user{n % 7}" if n % 5 else None for n in range(300)]
    columns["created_at"][::11] = [None] * 28
    matcher = matcher_of(model, news, verify=False)
    table = matcher.match_frame(make(columns))

    known = pd.DataFrame(matcher.match(make(columns))).merge(pd.DataFrame(columns), left_on="post_id", right_on="id")
    known["author"] = known["author"].fillna(known["post_id"])
    by_story = known.groupby("story_id").agg(
        n=("post_id", "size"), by=("author", "nunique"), first=("created_at", "min"), last=("created_at", "max")
    )
    counts = rows_of(matcher.story_counts(table), "story_id", "posts", "authors", "first_post_at", "last_post_at")
    assert counts == sorted(by_story.itertuples(name=None), key=lambda row: (-row[1], row[0]))
    steps = Counter(
        known.dropna(subset="created_at").apply(lambda row: (row.story_id, row.created_at.floor("2h")), axis=1)
    )
    timeline = rows_of(matcher.story_timeline(table, timedelta(hours=2)), "story_id", "start", "posts")
    assert sorted(timeline) == sorted((*key, count) for key, count in steps.items())
    assert len(timeline) > len(counts) > 1


def test_match_takes_any_mix_and_forgets_posts_that_have_no_id(matcher):
    bad = []
    given = [FLOOD, {"id": 7, "body": STRIKE}, float("nan"), Post("p", FLOOD), {"text": STRIKE}, 3, {"text": 1}]
    matches = matcher.match(iter(given), on_bad=bad.append)
    assert [(one.post_id, one.article_id) for one in matches] == [
        ("0", "flood"),
        ("7", "strike"),
        ("p", "flood"),
        ("4", "strike"),
    ]
    assert [one.line for one in bad] == [2, 5, 6]
    later = matcher.match([STRIKE, {"id": 7, "deleted": True}])
    assert [(type(one), one.post_id) for one in later] == [(Match, "0"), (Retraction, "7")]


def test_a_position_is_not_taken_for_the_id_of_a_parent(matcher, make):
    posts = make({"text": [CHATTER, FLOOD, "so sad"], "parent_id": [None, None, "1"]})
    assert rows_of(matcher.match_frame(posts), "article_id") == [(None,), ("flood",), (None,)]


def test_the_tables_of_several_calls_count_posts_with_no_id_apart(matcher):
    def counts(posts):
        joined = pd.concat([matcher.match_frame(posts), matcher.match_frame(posts[:2])])
        return rows_of(matcher.story_counts(joined), "posts", "authors")

    assert counts(pd.DataFrame({"text": [FLOOD] * 3})) == [(5, 5)]
    assert counts(pd.DataFrame({"text": FLOOD, "id": [7, 8, 9]})) == [(3, 3)]


def test_half_an_emoji_costs_what_it_does_in_a_file(tmp_path):
    row = {"id": 1, "text": "cut \ud83d", "bio": "\ud83d", "created_at": START, "likes": np.float64("nan")}
    (tmp_path / "posts.jsonl").write_text(json.dumps(row, default=str))
    assert read([row]) == (list(read_file(tmp_path / "posts.jsonl", Post)), []) == ([Post("1", "cut ?", START)], [])


def test_the_kin_of_tables_are_read_too():
    frame, posts = pd.DataFrame({"id": [5, 6], "text": ["one", "two"]}), [Post("5", "one"), Post("6", "two")]
    for given in (
        frame.itertuples(),
        [frame[:1], frame[1:]],
        pa.table(frame).to_reader(1),
        pd.Series(posts),
        pl.Series(frame.to_dict("records")),
        frame.set_axis(pd.MultiIndex.from_tuples([("id", ""), ("post", "text")]), axis=1),
        frame[["text"]].set_axis(pd.MultiIndex.from_tuples([(0, 0, 5), (0, 0, 6)], names=[1, 1, "id"])),
    ):
        assert read(given) == (posts, [])
    named = ReadOptions(columns={"text": "remark"})
    for given in pd.Index(["one"]), pa.array(["one"]), pd.Series(["one"], name="remark"), ["one"]:
        assert read(given) == read(given, options=named) == ([Post("0", "one")], [])
    assert read(pd.Series(["Flood"]), Article) == read(["Flood"], Article)


@pytest.mark.parametrize(
    "ids", [pa.array(["5"], pa.string_view()), pa.array([Decimal(5)]), pa.array([b"5"]), pa.array([5], pa.uint64())]
)
def test_a_bad_row_keeps_its_id_whatever_its_type(matcher, ids):
    table = matcher.match_frame(pa.table({"id": ids, "text": [None]}), on_bad=str)
    assert rows_of(table, "post_id", "reason") == [("5", "bad_record")]


def test_articles_with_no_id_that_differ_only_in_their_date_are_both_held(model):
    days = [START, START + timedelta(days=30)]
    matcher = matcher_of(model, [], verify=False)
    matcher.add_news(pd.DataFrame({"title": NEWS[0].title, "published": days}))
    table = matcher.match_frame(pd.DataFrame({"text": FLOOD, "created_at": days}))
    assert rows_of(table, "published") == [(day,) for day in days]


def test_articles_with_no_id_do_not_replace_those_of_an_earlier_call(model, make):
    matcher = matcher_of(model, [], verify=False)
    for article in *NEWS, NEWS[0]:
        matcher.add_news(make({"headline": [article.title]}))
    assert [match.title for match in matcher.match([FLOOD, STRIKE])] == [article.title for article in NEWS]
    assert len(matcher.window) == 2
    assert [story.headline for story in group_news(make({"title": ["Flood"], "id": [1]}))] == ["Flood"]


def test_an_unusual_column_is_pointed_out_and_can_be_named(matcher, make):
    posts = make({"remark": [FLOOD], "seen_on": ["2026-03-02 10:00"]})
    with pytest.raises(InputError, match=r"'remark', 'seen_on'.*ReadOptions\(columns"):
        matcher.match_frame(posts)
    with pytest.warns(UserWarning, match=r"'seen_on' may hold it.*ReadOptions\(columns=\{'created_at'"):
        table = matcher.match_frame(posts, options=ReadOptions(columns={"text": "remark"}))
    assert rows_of(table, "article_id") == [("flood",)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda matcher: matcher.match(FLOOD), "not one str"),
        (lambda matcher: matcher.add_news({"id": "a", "title": "Flood"}), "not one dict"),
        (lambda matcher: matcher.match_frame([FLOOD]), "Expected a pandas, Polars or Arrow table, not list"),
        (lambda matcher: matcher.match_frame(pl.LazyFrame({"text": [FLOOD]})), "Collect it"),
        (lambda matcher: matcher.match(pd.DataFrame([["a", "b"]], columns=["text", "text"])), "the same name"),
        (lambda matcher: matcher.story_counts(pd.DataFrame({"story_id": []})), "has no post_id"),
        (lambda matcher: matcher.story_timeline(pd.DataFrame(), "1h"), "every must be a timedelta"),
        (lambda matcher: matcher.add_news([FLOOD], ReadOptions()), "now must be a datetime"),
        (lambda matcher: matcher.match([FLOOD], options={"text": "remark"}), "must be a ReadOptions"),
        (lambda matcher: matcher.match([FLOOD], on_bad=[]), "on_bad must be a function"),
        (lambda matcher: matcher.match(pa.table({"text": [FLOOD]}), options=ReadOptions(columns={"id": "n"})), "'n'"),
        (lambda _: ReadOptions(date_order="DMY"), "'dmy', 'mdy' or None"),
        (lambda _: ReadOptions(zone="America/Sao_Paulo"), "ZoneInfo"),
        (lambda _: ReadOptions(columns={"remark": "text"}), "The field comes first"),
        (lambda _: ReadOptions(columns={"text": 1}), "'text': '1'"),
    ],
)
def test_what_is_no_table_is_named(matcher, call, cause):
    with pytest.raises(InputError, match=cause):
        call(matcher)


def test_records_become_columns(matcher):
    records = [*matcher.match([Post("p", FLOOD), Post("q", STRIKE)]), *matcher.match([Post("p", deleted=True)])]
    for make in pd.DataFrame, pl.DataFrame:
        assert rows_of(make(records), "post_id", "article_id", "retracted") == [
            ("p", "flood", None),
            ("q", "strike", None),
            ("p", "flood", True),
        ]
    assert read(pd.DataFrame(NEWS), Article) == (NEWS, [])


def test_no_frame_library_is_loaded_for_those_who_give_no_frame():
    program = (
        "import sys, newsecho, newsecho_services.cli.main; newsecho.Matcher; newsecho.group_news(['Flood in town']);"
        "print(sorted({'narwhals', 'pandas', 'polars', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("name", dir(newsecho))
def test_each_export_documents_its_parameters_and_fields(name):
    assert dir(newsecho) == sorted(newsecho.__all__)
    export = getattr(newsecho, name)
    methods = [
        one for key, one in inspect.getmembers(export, inspect.isroutine) if key[0] != "_" and key in vars(export)
    ]
    for thing in export, *(one for one in methods if one.__name__ != "<lambda>"):
        is_error = inspect.isclass(thing) and issubclass(thing, Exception)
        names = () if is_error else getattr(thing, "__members__", None) or inspect.signature(thing).parameters
        assert thing.__doc__
        assert [one for one in names if one != "self" and f" {one}: " not in thing.__doc__] == []


def _read_with_faults(table, through_parquet, folder):
    bad = []
    if through_parquet:
        parquet.write_table(nw.from_native(table).to_arrow(), folder / "posts.parquet")
        return list(read_file(folder / "posts.parquet", Post, on_bad=bad.append)), bad
    return [post for rows in read_given(table, Post, on_bad=bad.append) for post in rows.records], bad


@pytest.mark.parametrize("through_parquet", [False, True])
def test_ids_that_single_precision_has_rounded_are_reported(make, through_parquet, tmp_path):
    columns = {"id": [16_777_215, 16_777_217, 3], "author": [7, 8, 123_456_789], "timestamp": [1.8e9] * 3}
    table = make({name: np.array(cells, np.float32) for name, cells in columns.items()} | {"text": [FLOOD] * 3})
    posts, bad = _read_with_faults(table, through_parquet, tmp_path)
    assert [(post.id, post.author, post.created_at.year) for post in posts] == [
        ("16777215", "7", 2027),
        ("3", None, 2027),
    ]
    assert [(one.kept, "was rounded" in one.cause) for one in bad] == [(False, True), (True, True)]


@pytest.mark.parametrize(("library", "through_parquet"), [("polars", False), ("arrow", False), ("arrow", True)])
def test_a_date_that_python_cannot_hold_costs_only_its_row(library, through_parquet, tmp_path):
    days = pl.Series([20_000, 3_000_000, -800_000], dtype=pl.Int32).cast(pl.Date)
    table = pl.DataFrame({"id": ["a", "b", "c"], "text": [FLOOD] * 3, "date": days, "unused": days.reverse()})
    posts, bad = _read_with_faults(table if library == "polars" else table.to_arrow(), through_parquet, tmp_path)
    assert [(post.id, post.created_at.date()) for post in posts] == [("a", date(2024, 10, 4))]
    assert [one.cause for one in bad] == ["the date cannot be read: its year is not between 1 and 9999"] * 2


def test_read_options_show_only_what_a_user_sets():
    options = ReadOptions()
    list(read_given([{"id": "1", "text": FLOOD}], Post, options))
    assert list(inspect.signature(ReadOptions).parameters) == ["columns", "date_order", "zone", "encoding"]
    assert options == ReadOptions()
