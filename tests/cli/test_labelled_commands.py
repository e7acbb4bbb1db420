import json
import os
import shutil

import pytest

from newsecho import Article, Post
from newsecho.formats.reading import encode_records, read_file
from newsecho_services.sample import NEWS, POSTS
from tests.invented import SAMPLE_POSTS, Inventor, json_lines


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return Inventor(model).labelled_folder(tmp_path_factory.mktemp("labelled"))


def figures(cli, folder, *options):
    return json.loads(cli("evaluate", folder, "--json", "--ranker", "score", "--pool", 10, *options).stdout)["score"]


def test_evaluate_counts_what_match_prints(cli, folder):
    right = {tuple(line.split("\t")[:2]) for line in (folder / "qrels.tsv").read_text().splitlines()}
    lines = json_lines(cli("match", "--news", folder / "news.jsonl", "--posts", folder / "posts.jsonl").stdout)
    hits = sum((line["post_id"], line["article_id"]) in right for line in lines)
    found = figures(cli, folder)
    assert (found["precision"], found["recall"]) == pytest.approx((hits / len(lines), hits / len(right)))


def test_evaluate_prints_a_table_and_draws(cli, folder, tmp_path):
    table = cli("evaluate", folder, "--pool", 10, "--plot", tmp_path / "curves.png").stdout
    assert [line.split()[0] for line in table.splitlines()[1:5]] == ["ranker", "score", "wmd-idf", "bm25"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_reports_its_longest_step(cli, folder):
    assert cli("evaluate", folder, "--ranker", "bm25").stderr.startswith("Ranking...")


def test_calibrate_from_scratch_reaches_the_precision_asked_for(cli, folder, tmp_path):
    recalls, out = [], tmp_path / "fit.json"
    for precision in (0.7, 0.98):
        cli("calibrate", folder, "--from-scratch", "--no-verify", "--precision", precision, "--out", out)
        found = figures(cli, folder, "--calibration", out)
        assert precision <= found["precision"] < precision + 0.1
        recalls.append(found["recall"])
    assert recalls[0] > recalls[1]
    assert "sentence encoder is not used" in cli("match", "--news", NEWS, "--posts", POSTS, "--calibration", out).stderr


def folder_with_decoys(model, folder, seed):
    """Decoys share an article's words as right posts do, among stop words that only a sentence encoder sees."""
    invent = Inventor(model, seed, english=True)
    invent.labelled_folder(folder, articles=40, posts=240)
    news, filler = (
        list(read_file(folder / "news.jsonl", Article)),
        ["she", "he", "it", "they", "we", "you", "was", "were", "the", "of"],
    )
    decoys = [invent.post_about(article, f"decoy-{article.id}", shared=invent.draw.randint(2, 6)) for article in news]
    with (folder / "posts.jsonl").open("ab") as posts:
        posts.write(encode_records([Post(one.id, " ".join([*filler * 3, one.text])) for one in decoys]))
    return folder


def test_the_fitted_verifier_helps_on_posts_that_it_has_not_seen(cli, model, tmp_path):
    seen, unseen = (folder_with_decoys(model, tmp_path / str(seed), seed) for seed in (0, 1))
    cli("calibrate", seen, "--from-scratch", "--precision", 0.85, "--out", tmp_path / "fit.json")
    right = {tuple(line.split("\t")[:2]) for line in (unseen / "qrels.tsv").read_text().splitlines()}

    def precision_and_recall(*options):
        files = ["--news", unseen / "news.jsonl", "--posts", unseen / "posts.jsonl"]
        lines = json_lines(cli("match", *files, "--calibration", tmp_path / "fit.json", *options).stdout)
        hits = sum((line["post_id"], line["article_id"]) in right for line in lines)
        return hits / max(len(lines), 1), hits / len(right)

    plain, verified = precision_and_recall("--no-verify"), precision_and_recall()
    assert verified[0] >= 0.75
    assert verified[1] >= plain[1] + 0.15


def test_calibrate_refuses_too_few_labels(cli, model, tmp_path):
    few = Inventor(model).labelled_folder(tmp_path / "few", articles=5, posts=18)
    assert "at least 20" in cli("calibrate", few, "--out", tmp_path / "fit.json", status=1).stderr
    assert not (tmp_path / "fit.json").exists()


def test_calibrate_from_scratch_refuses_labels_that_do_not_show_where_to_cut(cli, folder, tmp_path):
    refused = cli("calibrate", folder, "--from-scratch", "--precision", 0.05, "--out", tmp_path / "fit.json", status=1)
    assert "where to cut" in refused.stderr


def marked(cli, folder, to, is_right):
    """The folder with only the posts that a default run matches, each match marked by its score."""
    marks = shutil.copytree(folder, to)
    matches = json_lines(cli("match", "--news", marks / "news.jsonl", "--posts", marks / "posts.jsonl").stdout)
    matched = {match["post_id"] for match in matches}
    posts = [post for post in read_file(folder / "posts.jsonl", Post) if post.id in matched]
    (marks / "posts.jsonl").write_bytes(encode_records(posts))
    cut = sorted(match["score"] for match in matches)[len(matches) // 3]
    lines = (f"{one['post_id']}\t{one['article_id']}\t{int(is_right(one['score'], cut))}\n" for one in matches)
    (marks / "qrels.tsv").write_text("".join(lines))
    return marks


def test_calibrate_writes_nothing_if_marks_show_no_gain(cli, folder, tmp_path):
    marks = marked(cli, folder, tmp_path / "marks", lambda score, cut: True)
    printed = cli("calibrate", marks, "--out", tmp_path / "fit.json").stdout
    assert "As shipped" in printed and "cross-validated" in printed and "was not written" in printed
    assert not (tmp_path / "fit.json").exists()


def test_marks_made_at_default_settings_raise_precision_and_let_nothing_more_through(cli, folder, tmp_path):
    marks, out = marked(cli, folder, tmp_path / "marks", lambda score, cut: score >= cut), tmp_path / "fit.json"
    cli("calibrate", marks, "--out", out)
    assert figures(cli, marks)["precision"] < 0.7 < 0.88 < figures(cli, marks, "--calibration", out)["precision"]
    files = ["--news", folder / "news.jsonl", "--posts", folder / "posts.jsonl"]
    before, after = (
        {one["post_id"] for one in json_lines(cli("match", *files, *options).stdout)}
        for options in ([], ["--calibration", out])
    )
    assert after < before


def test_labels_with_misses_let_calibrate_lower_the_threshold(cli, folder, tmp_path):
    cli("calibrate", folder, "--precision", 0.6, "--out", tmp_path / "fit.json")
    shipped, tuned = figures(cli, folder), figures(cli, folder, "--calibration", tmp_path / "fit.json")
    assert tuned["recall"] > shipped["recall"] and tuned["precision"] >= 0.6


@pytest.mark.parametrize("article", ["recall", "https://gazette.example/recall?utm_source=x"])
def test_search_lists_an_articles_posts_best_first(cli, article):
    lines = json_lines(cli("search", "--article", article, "--news", NEWS, "--posts", POSTS).stdout)
    assert [(line["post_id"], line["via"]) for line in lines] == [("invented-08", "link"), ("invented-07", "text")]
    matched = {line["id"]: line["score"] for line in json_lines(cli("match", "--news", NEWS, "--posts", POSTS).stdout)}
    assert lines[1]["score"] == pytest.approx(matched[lines[1]["id"]], abs=0.02)


def test_search_takes_typed_text_and_honours_deletions(cli):
    flood = SAMPLE_POSTS[0]
    posts = encode_records(
        [*SAMPLE_POSTS, Post("gone", flood.text), Post("gone", deleted=True), Post("gone", flood.text)]
    )
    result = cli("search", "--text", "River Wend bursts its banks in Port Alder", "--posts", "-", input=posts)
    assert [line["post_id"] for line in json_lines(result.stdout)] == [flood.id]


def test_search_names_an_unknown_article(cli):
    assert "'absent'" in cli("search", "--article", "absent", "--news", NEWS, "--posts", POSTS, status=1).stderr


def test_search_refuses_a_text_with_nothing_to_compare(cli):
    assert "nothing to compare" in cli("search", "--text", "the of 😀", "--posts", POSTS, status=1).stderr


def test_search_takes_a_text_with_a_stray_byte(cli):
    result = cli("search", "--text", "River Wend bursts its banks in Port Alder \udcff", "--posts", POSTS)
    assert json_lines(result.stdout)[0]["post_id"] == SAMPLE_POSTS[0].id


def test_evaluate_refuses_a_grade_that_no_pair_has(cli, folder):
    assert "no pair has a grade of 3" in cli("evaluate", folder, "--least-grade", 3, status=1).stderr


def test_calibrate_does_not_replace_a_pipe(cli, folder, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not an ordinary file" in cli("calibrate", folder, "--out", tmp_path / "pipe", status=2).stderr
