import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from newsecho import Post
from newsecho.formats.reading import encode_records
from newsecho.transport import solver
from newsecho_services.sample import NEWS, POSTS
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, START, Inventor, json_lines

NEWSECHO = Path(sys.executable).with_name("newsecho")
SAMPLE = ("--news", NEWS, "--posts", POSTS)


def test_piped_output_is_json_lines_with_the_documented_fields(cli):
    first = json_lines(cli("match", *SAMPLE).stdout)[0]
    assert first.keys() >= {"id", "post_id", "article_id", "story_id", "score", "wmd", "via", "title", "url", "model"}
    assert first["explanation"][0].keys() == {"post_word", "article_word", "mass", "cost"}
    masses = [pair["mass"] for pair in first["explanation"]]
    assert masses == sorted(masses, reverse=True)


def test_gzip_standard_input_and_several_files_give_the_same(cli, tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(encode_records(SAMPLE_NEWS[:3])))
    (tmp_path / "b.jsonl").write_bytes(encode_records(SAMPLE_NEWS[3:]))
    result = cli("match", "--news", *tmp_path.iterdir(), "--posts", "-", input=POSTS.read_bytes())
    assert result.stdout == cli("match", *SAMPLE).stdout != ""


def test_a_bad_line_is_named_and_the_rest_is_matched(cli, tmp_path):
    first, *others = POSTS.read_bytes().splitlines()
    (tmp_path / "posts.jsonl").write_bytes(b"\n".join([first, b'{"id": "x", "text": "secret', b'{"id": "y"}', *others]))
    result = cli("match", "--news", NEWS, "--posts", tmp_path / "posts.jsonl", status=1)
    assert result.stdout == cli("match", *SAMPLE).stdout
    assert "posts.jsonl:2: " in result.stderr
    assert "posts.jsonl:3: " in result.stderr
    assert "secret" not in result.stderr


def test_unmatched_gives_every_post_a_line_in_order(cli):
    lines = json_lines(cli("match", *SAMPLE, "--unmatched").stdout)
    assert [line["post_id"] for line in lines] == [post.id for post in SAMPLE_POSTS]
    assert lines[4] == {"post_id": "invented-05", "article_id": None, "reason": "low_score"}


def test_csv_has_a_row_for_each_match(cli):
    assert len(cli("match", *SAMPLE, "--format", "csv").stdout.splitlines()) == 1 + len(
        json_lines(cli("match", *SAMPLE).stdout)
    )


def test_a_posts_text_cannot_drive_the_terminal(cli):
    posts = encode_records([Post("p", f"\x1b[2J\x9b1m\u202e[red]{SAMPLE_POSTS[0].text}")])
    table = cli("match", "--news", NEWS, "--posts", "-", "--format", "table", input=posts).stdout
    assert "[red]" in table
    assert all(line.isprintable() for line in table.splitlines())


def test_a_failed_solve_fails_the_command(cli, monkeypatch):
    monkeypatch.setattr(solver, "MAX_STEPS", 1)
    result = cli("match", *SAMPLE, status=1)
    assert [line["via"] for line in json_lines(result.stdout)] == ["link"]
    assert "solver failed" in result.stderr


@pytest.mark.parametrize(
    "wrong", [("--window", "soon"), ("--window", "0h"), ("--min-score", "nan"), ("--top", "0"), ("--posts", "absent")]
)
def test_wrong_usage_exits_2(cli, wrong):
    assert "Error" in cli("match", *SAMPLE, *wrong, status=2).stderr


def test_a_missing_model_is_named(cli):
    assert "absent.bin: no such model" in cli("match", *SAMPLE, "--model", "absent.bin", status=1).stderr


def test_a_slow_pipe_gets_each_answer_before_the_next_post(model):
    command = [NEWSECHO, "match", "--news", NEWS, "--posts", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for post in (SAMPLE_POSTS[place] for place in (0, 2, 3, 5)):
            process.stdin.write(encode_records([post]))
            assert json.loads(process.stdout.readline())["post_id"] == post.id


def test_several_processes_give_what_one_gives(model, tmp_path):
    invent = Inventor(model)
    # Enough of each for workers to be started.
    news = invent.news(1600, hours=20)
    posts = invent.posts(news, 18_000, hours=20)
    (tmp_path / "news").write_bytes(encode_records(news))
    (tmp_path / "posts").write_bytes(encode_records([*posts, *(Post(post.id, deleted=True) for post in posts[:99])]))
    command = [NEWSECHO, "match", "--news", tmp_path / "news", "--posts", tmp_path / "posts", "--unmatched"]
    one, three = (
        subprocess.run([*command, "--no-verify", "--jobs", jobs], check=True, capture_output=True).stdout
        for jobs in "13"
    )
    assert one == three
    assert b'"retracted":true' in one


def test_demo_says_that_it_is_invented(cli):
    result = cli("demo")
    assert "invented" in result.stderr
    assert len(result.stdout.splitlines()) > len(SAMPLE_POSTS)


def test_distance_prints_the_plan(cli):
    result = json.loads(cli("distance", "G20 flood", "flood", "--json", "--weights", "tf").stdout)
    assert {(move["post_word"], move["mass"]) for move in result["plan"]} == {("g20", 0.5), ("flood", 0.5)}
    assert 0 < result["rwmd"] <= result["wmd"]
    assert "nothing to compare" in cli("distance", "😀", "flood", status=1).stderr


def test_help_imports_no_numerical_library():
    program = (
        "import sys; from newsecho_services.cli.main import newsecho; newsecho(['--help'], standalone_mode=False); "
        "print(sorted({'numpy', 'numba', 'kafka', 'aiohttp'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.endswith("[]\n")


def test_posts_dated_far_from_the_news_get_a_note(cli):
    late = encode_records(Post(post.id, post.text, START.replace(year=2040)) for post in SAMPLE_POSTS)
    result = cli("match", "--news", NEWS, "--posts", "-", input=late)
    assert (result.stdout, "--window none" in result.stderr) == ("", True)
    assert cli("match", *SAMPLE).stderr == ""


def test_the_table_survives_a_legacy_encoding(model):
    command = [NEWSECHO, "match", *SAMPLE, "--format", "table", "--unmatched"]
    result = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert len(result.stdout.splitlines()) == 1 + len(SAMPLE_POSTS)


@pytest.mark.parametrize("group", [[], ["align"], ["vectors"]])
def test_no_commands_summary_is_cut_short_on_a_narrow_terminal(cli, group):
    assert "..." not in cli(*group, "--help", terminal_width=78).stdout.partition("Commands:")[2]


def test_a_table_with_no_ids_says_what_to_add_and_is_not_called_processed(cli, tmp_path):
    (posts := tmp_path / "posts.csv").write_text("text\nthe Wend burst its banks\n")
    assert cli("match", "--news", NEWS, "--posts", posts, status=1).stderr.splitlines() == [
        f"{posts}:1: line 1 has no column for the id; add one named id, or name another as in --post-column id=NAME",
        f"Not read to the end: {posts}.",
    ]
    (other := tmp_path / "other.csv").write_text("id,text\n1,a,b\n2,fine\n")
    assert cli("match", "--news", NEWS, "--posts", posts, other, status=1).stderr.splitlines()[2:] == [
        "Bad records skipped: 1.",
        f"Not read to the end: {posts}.",
    ]
    assert cli("match", "--news", NEWS, "--posts", other, status=1).stderr.endswith("The others were processed.\n")
