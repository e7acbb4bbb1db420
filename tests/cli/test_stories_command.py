import json

import pytest
from msgspec.structs import replace

from newsecho import Article, group_news
from newsecho.formats.reading import encode_records
from newsecho.offline.evaluation.grouping import b_cubed, load_events
from tests.invented import Inventor, json_lines, matcher_of
from tests.window.test_stories import DAY, reports


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "news.jsonl").write_bytes(encode_records(DAY))
    (tmp_path / "events.tsv").write_text("".join(f"{one.id}\t{one.id.split()[0]}\n" for one in DAY))
    return tmp_path


def test_the_command_the_api_and_the_matcher_give_the_same_stories(cli, model, tmp_path):
    news = [*DAY, Article(DAY[0].id, deleted=True), replace(DAY[1], title="Japan quake: trains halted")]
    (tmp_path / "news.jsonl").write_bytes(encode_records(news))
    printed = json_lines(cli("stories", "--news", tmp_path / "news.jsonl").stdout)
    window = matcher_of(model, news).window
    assert printed == [{"article_id": one.id, "story_id": window[window.slot_of(one.id)].story_id} for one in DAY[1:]]
    assert {(one.id, story.id) for story in group_news(news) for one in story.articles} == {
        (line["article_id"], line["story_id"]) for line in printed
    }


def test_the_table_has_the_largest_story_first_and_no_control_characters(cli, tmp_path):
    news = [Article("odd", "Bell\x1b[2J rings"), *(replace(one, source=one.id) for one in reports("fire"))]
    (tmp_path / "news.jsonl").write_bytes(encode_records(news))
    _, fire, odd = cli("stories", "--news", tmp_path / "news.jsonl", "--format", "table").stdout.splitlines()
    assert fire.split()[:2] == ["4", "4"]
    assert "Dunmore" in fire
    assert "rings" in odd
    assert "\x1b" not in odd


def test_an_article_with_no_source_counts_as_its_sites(cli, tmp_path):
    news = [
        replace(one, source=None, url=f"https://s{place % 2}.example/{place}")
        for place, one in enumerate(reports("fire"))
    ]
    (tmp_path / "news.jsonl").write_bytes(encode_records(news))
    _, fire = cli("stories", "--news", tmp_path / "news.jsonl", "--format", "table").stdout.splitlines()
    assert fire.split()[:2] == ["4", "2"]


def test_b_cubed_of_two_wrong_merges_worked_by_hand():
    events = "aaaaabbccccc"
    assert b_cubed(events, "xxxxxyyyyyyy") == pytest.approx((32 / 37, 16 / 21, 1))
    assert b_cubed(events, "xxxxxyyxxxxx").precision == pytest.approx(7 / 12)


def test_evaluate_measures_grouping_with_or_without_posts(cli, model, folder):
    assert "B-cubed F1 1.000" in cli("evaluate", folder).stdout
    Inventor(model).labelled_folder(folder, articles=10, posts=30)
    (folder / "events.tsv").write_text("article,event\r\na0,one\r\na1,one\r\n\r\n")
    figures = json.loads(cli("evaluate", folder, "--json").stdout)
    assert figures["stories"] == pytest.approx({"f1": 2 / 3, "precision": 1, "recall": 0.5})
    assert figures["score"]["average_precision"] > 0


def test_events_under_a_header_may_have_a_title_more_columns_and_another_order(folder):
    _, plain = load_events(folder)
    rows = "".join(f"{event},checked,{article}\n" for article, event in plain.items())
    (folder / "events.tsv").write_text(f"Labels of one day\n\nEvent ID,Note,Article ID\n{rows}")
    assert load_events(folder)[1] == plain


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("fire 0\tfire\nnobody\tfire\n", "events.tsv:2: no article has the id 'nobody'"),
        ("article\tevent\nnobody\tfire\n", "events.tsv:2: no article has the id 'nobody'"),
        ("fire 0\tfire\nfire 0\tflood\n", "events.tsv:2: an earlier line"),
        ("fire 0\tfire\t1\n", "events.tsv:1: expected an article id and an event id"),
        ("", "no article has an event"),
    ],
)
def test_faulty_events_are_named(cli, folder, labels, cause):
    (folder / "events.tsv").write_text(labels)
    assert cause in cli("evaluate", folder, status=1).stderr
