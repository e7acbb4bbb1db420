"""A calibration, a matrix and refreshed versions of commit fcd5e6f. `models/make.py` made them."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from newsecho import Article, Post, load_model
from newsecho.formats.reading import read_file
from newsecho.scoring.calibration import Calibration
from newsecho.scoring.feature_table import FEATURE_TABLE, redefined_since
from tests.cli.conftest import cli  # noqa: F401
from tests.invented import json_lines
from tests.scoring.described import Described

BY_WMD = ["--rank", "wmd", "--min-score", "0"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "models", tmp_path / "models"))
    monkeypatch.setenv("NEWSECHO_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def match(cli):  # noqa: F811
    def run(*options):
        files = ["--news", "news.jsonl", "--posts", "posts.jsonl", "--calibration", "calibration.json"]
        return cli("match", "--model", "news.vec", *files, *options)

    return run


def released(name):
    return json_lines(Path(f"expected-{name}.jsonl").read_text())


def assert_same(printed, expected):
    assert len(expected) > 3
    for own, theirs in zip(json_lines(printed), expected, strict=True):
        assert {name: own.get(name) for name in theirs} == pytest.approx(theirs, abs=1e-4)


def test_a_calibration_opens_whole_or_is_migrated_with_a_notice(match):
    stored, model, notices = json.loads(Path("calibration.json").read_text()), load_model("news.vec"), []
    opened = msgspec.to_builtins(Calibration.load(Path("calibration.json"), model, "idf", notices.append))
    result = match()
    if redefined_since(1, [*stored["score"]["model"]["weights"], *stored["score"]["ceiling"]["weights"]]):
        shipped = msgspec.to_builtins(Calibration.shipped(model, "idf"))
        assert opened["score"] == shipped["score"] | {"threshold": stored["score"]["threshold"]}
        assert opened["verification"]["revised"]["threshold"] == stored["verification"]["revised"]["threshold"]
        assert notices[0] in result.stderr
    else:
        assert (opened, notices) == (stored, [])
        assert_same(result.stdout, released("score"))


def test_a_calibration_ranks_by_wmd_as_it_did(match):
    assert_same(match(*BY_WMD).stdout, released("wmd"))


def test_a_matrix_gives_what_it_gave(match):
    assert_same(match(*BY_WMD, "--post-model", "posts.vec", "--matrix", "posts.matrix").stdout, released("matrix"))


def test_refreshed_versions_give_what_they_gave_and_roll_back(match, cli):  # noqa: F811
    assert_same(match(*BY_WMD, "--refreshed", "refreshed").stdout, released("refreshed"))
    older, _ = json.loads(Path("refreshed/versions.json").read_text())["versions"]
    cli("align", "rollback", "--refreshed", "refreshed")
    assert {line["alignment"] for line in json_lines(match(*BY_WMD, "--refreshed", "refreshed").stdout)} == {older}


def test_a_feature_of_version_1_has_the_value_that_it_had():
    """If this fails, a feature has been redefined, and its row in the table must say so."""
    news, posts = list(read_file(Path("news.jsonl"), Article)), list(read_file(Path("posts.jsonl"), Post))
    pairs = Described(load_model("news.vec"), news, posts).pairs
    unchanged = {feature.name for feature in FEATURE_TABLE if feature.version == 1}
    for theirs in released("features"):
        own, names = pairs[theirs["post_id"]][theirs["article_id"]], unchanged & set(theirs)
        assert {name: own[name] for name in names} == pytest.approx({name: theirs[name] for name in names}, abs=1e-4)
