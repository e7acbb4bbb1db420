import json
import sys

import numpy as np
import pytest

from newsecho.alignment.matrix_file import load_alignment
from newsecho.offline.alignment.dictionary import read_dictionary
from newsecho.vectors.loading import load_model
from tests.alignment.spaces import WORDS, meanings, saved, share_right, space
from tests.offline.training.toys import run

SOURCE, TARGET = space("s", meanings(0), 1), space("t", meanings(0), 2)
UNSUPERVISED = ["--method", "unsupervised"]


@pytest.fixture
def fit(tmp_path):
    def fit(*options, target=TARGET, translations=None):
        if translations is not None:
            lines = [f"S{row}\tt{translation}\n" for row, translation in enumerate(translations)]
            (tmp_path / "pairs.tsv").write_text("".join([*lines, "unknown\twords\n"]))
            options += ("--dictionary", tmp_path / "pairs.tsv")
        source, target = saved(SOURCE, tmp_path / "source.bin"), saved(target, tmp_path / "target.bin")
        return run("align", "fit", "--source", source, "--target", target, "--out", tmp_path / "matrix", *options)

    return fit


def stored(folder):
    return load_alignment(folder / "matrix", load_model(folder / "source.bin"), load_model(folder / "target.bin"))


def test_a_dictionary_gives_a_stored_matrix_and_held_out_precision(tmp_path, fit):
    report = json.loads(fit(translations=range(WORDS)).stdout)
    assert (report["method"], report["accepted"]) == ("dictionary", True)
    assert report["pairs"] + report["held_out"] == WORDS
    assert report["precision_at_1"] > 0.98
    assert stored(tmp_path).version == report["version"]
    assert share_right(stored(tmp_path).mapping, SOURCE, TARGET) > 0.98


def test_a_dictionary_the_other_way_round_is_turned(tmp_path, fit):
    (tmp_path / "turned.csv").write_text("".join(f"t{row},s{row},0.9\n" for row in range(WORDS)))
    result = fit("--dictionary", tmp_path / "turned.csv")
    assert "target word first" in result.stderr
    assert json.loads(result.stdout)["precision_at_1"] > 0.98


def test_a_title_or_a_phrase_in_a_dictionary_costs_only_its_line(tmp_path, fit):
    pairs = "".join(f"s{row} t{row}\n" for row in range(WORDS))
    (tmp_path / "typed.txt").write_text(f"Glossary\n{pairs}pão de ló sponge cake\n", "utf-8")
    result = fit("--dictionary", tmp_path / "typed.txt")
    assert "typed.txt:1:" in result.stderr and "skipped: 2" in result.stderr
    assert json.loads(result.stdout)["accepted"]


def test_the_matrix_never_replaces_a_model(tmp_path, fit):
    assert fit("--out", tmp_path / "source.bin", translations=range(WORDS)).exit_code == 2


def test_shared_spellings_serve_when_there_is_no_dictionary(fit):
    report = json.loads(fit(target=space("s", meanings(0), 2)).stdout)
    assert report["method"] == "identical"
    assert report["precision_at_1"] > 0.98


def test_refinement_rescues_a_mostly_wrong_dictionary(tmp_path, fit):
    wrong = np.random.default_rng(0).permutation(WORDS)
    translations = [row if row % 7 == 0 else wrong[row] for row in range(WORDS)]
    fit("--refinements", 0, "--min-precision", 0, translations=translations)
    assert share_right(stored(tmp_path).mapping, SOURCE, TARGET) < 0.8
    fit(translations=translations)
    assert share_right(stored(tmp_path).mapping, SOURCE, TARGET) > 0.98


def test_shuffled_pairs_fail_and_the_old_matrix_stays(tmp_path, fit):
    version = json.loads(fit(translations=range(WORDS)).stdout)["version"]
    result = fit(translations=np.random.default_rng(0).permutation(WORDS))
    assert (result.exit_code, json.loads(result.stdout)["accepted"]) == (1, False)
    assert "held-out words" in result.stderr
    assert stored(tmp_path).version == version


def test_an_unsupervised_fit_is_measured_but_not_led_by_the_dictionary(fit):
    pytest.importorskip("torch")
    options = [*UNSUPERVISED, "--epochs", 1, "--steps", 20]
    blind, measured = (json.loads(fit(*options, translations=each).stdout) for each in (None, range(WORDS)))
    assert blind["precision_at_1"] is None
    assert measured["precision_at_1"] > 0.95
    assert blind["version"] == measured["version"]


def test_a_run_that_does_not_converge_says_so_and_exits_1(tmp_path, fit):
    result = fit(*UNSUPERVISED, "--epochs", 0, "--runs", 2, target=space("t", meanings(1), 2))
    assert result.exit_code == 1
    assert "did not converge" in result.stderr
    assert not (tmp_path / "matrix").exists()


def test_with_no_shared_spellings_and_no_torch_the_remedy_is_named(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = fit()
    assert result.exit_code == 1
    assert "share only 0 spellings" in result.stderr
    assert "[torch]" in result.stderr


def test_too_little_to_work_with_gets_a_plain_message(fit):
    assert "Too few word pairs" in fit(translations=range(20)).stderr
    assert "only 50 words" in fit(*UNSUPERVISED, target=space("t", meanings(0)[:50], 2)).stderr


@pytest.mark.parametrize("options", [["--beta", 0.1], ["--method", "dictionary"]])
def test_options_that_cannot_apply_are_wrong_usage(fit, options):
    assert fit(*options).exit_code == 2


@pytest.mark.parametrize(
    "line",
    ["pão\tbread", "pão  bread", "pão,bread", "pão, bread", "pão | bread", '"pão";"bread"', "pa\u0303o \t bread\t"],
)
def test_a_dictionary_reads_alike_however_it_was_saved(tmp_path, line):
    (tmp_path / "pairs.txt").write_bytes(f"\ufeff{line}\r\n\r\n".encode())
    assert read_dictionary(tmp_path / "pairs.txt") == [("pão", "bread")]


def test_a_title_of_two_words_above_a_table_is_no_pair(tmp_path):
    (tmp_path / "pairs.csv").write_text("Kitchen words\n\npão,bread\nsal,salt\nmel honey\nchá,tea\n")
    notes = []
    assert [word for word, _ in read_dictionary(tmp_path / "pairs.csv", notes.append)] == ["pão", "sal", "mel", "chá"]
    assert "pairs.csv:1: not a source word" in notes[0]
