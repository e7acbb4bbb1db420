import csv
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors

from newsecho.offline.training import sweep
from tests.offline.training.toys import QUICK, run


@pytest.mark.parametrize("commonest", [300_000, 90])
def test_counts_agree_with_gensim_in_every_section(tmp_path, commonest):
    random = np.random.default_rng(0)
    stems, endings = random.normal(size=(30, 1, 12)), random.normal(size=(1, 4, 12))
    words = [f"w{stem}e{ending}" for stem in range(30) for ending in range(4)]
    vectors = (stems + endings + 0.6 * random.normal(size=(30, 4, 12))).reshape(-1, 12)
    # Some words come again in capitals, as in a cased model.
    reference = KeyedVectors(12)
    reference.add_vectors(
        words + [word.upper() for word in words[::3]], np.vstack([vectors, random.normal(vectors[::3], 0.3)])
    )
    model, questions = tmp_path / "model.vec", tmp_path / "questions.txt"
    reference.save_word2vec_format(model)
    lines = []
    for ending in (1, 2, 3):
        lines.append(f": ending-{ending}")
        for one, other in (random.choice(33, 2, replace=False) for _ in range(150)):
            lines.append(f"W{one}e0 w{one}e{ending} w{other}E0 w{other}e{ending}")
    questions.write_text("\n".join([*lines, ": unknown", "p q r s"]))

    result = run("vectors", "analogies", questions, "--model", model, "--words", commonest, "--json")

    ours = json.loads(result.stdout)
    accuracy, sections = reference.evaluate_word_analogies(questions, restrict_vocab=commonest)
    assert 0.2 < accuracy < 0.9
    assert ours["accuracy"] == accuracy
    assert [(each["correct"], each["answered"] - each["correct"]) for each in [*ours["sections"], ours]] == [
        (len(each["correct"]), len(each["incorrect"])) for each in sections
    ]
    assert ours["coverage"] == ours["answered"] / 451


def test_a_malformed_question_is_named(tmp_path):
    (tmp_path / "questions.txt").write_text(": family\nboy girl king\n")
    result = run("vectors", "analogies", tmp_path / "questions.txt")
    assert result.exit_code == 1
    assert "questions.txt:2: expected four words" in result.stderr


def test_sweep_tabulates_plots_and_repeats_only_what_is_new(tmp_path, corpus, questions, monkeypatch):
    pytest.importorskip("matplotlib")
    trained, train_on = [], sweep.train_on
    monkeypatch.setattr(
        sweep, "train_on", lambda text, settings, **_: trained.append(settings) or train_on(text, settings)
    )
    command = ["vectors", "sweep", corpus, "--questions", questions, "--out", tmp_path / "sweep", *QUICK]
    command += ["--epochs", "10", "--learning-rate", "0.00001,0.1"]

    assert run(*command, "--window", "2").exit_code == 0
    result = run(*command, "--window", "1,2")

    assert [settings.window for settings in trained] == [2, 2, 1, 1]
    rows = csv.DictReader((tmp_path / "sweep/sweep.csv").read_text().splitlines())
    accuracy = {(row["window"], row["learning_rate"]): float(row["accuracy"]) for row in rows}
    assert len(accuracy) == 4
    assert accuracy["2", "0.1"] > 0.9 > 0.2 > accuracy["2", "1e-05"]
    assert f"{max(accuracy.values()):.1%}" in result.stdout.splitlines()[1]
    assert (tmp_path / "sweep/sweep.png").read_bytes().startswith(b"\x89PNG")

    run(*command, "--window", "2", "--negatives", "3")
    assert len(trained) == 6
