import json

import fasttext
import numpy as np
import pytest
from gensim.models import KeyedVectors

from newsecho.core.arrays import unit_rows
from newsecho.offline.settings import TrainingSettings
from newsecho.offline.training.trainer import train
from newsecho.vectors.loading import load_model
from tests.offline.training.toys import QUICK, run, sentences


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("subwords", ["--subwords", "--no-subwords"])
def test_each_kind_of_model_learns_the_analogies(tmp_path, corpus, questions, architecture, subwords):
    out, options = tmp_path / "model.bin", ["--architecture", architecture, subwords, "--epochs", 20, *QUICK]
    assert run("vectors", "train", corpus, "--out", out, *options).exit_code == 0
    total = json.loads(run("vectors", "analogies", questions, "--model", out, "--json").stdout)
    assert total["coverage"] == 1
    assert total["accuracy"] > 0.9
    assert load_model(out).vectors(["harbourab"]).any() == (subwords == "--subwords")


def test_fasttext_and_gensim_read_the_same_vectors(tmp_path, corpus):
    for name in ("model.bin", "model.vec"):
        run("vectors", "train", corpus, "--out", tmp_path / name, *QUICK)
    model, reference = load_model(tmp_path / "model.bin"), fasttext.load_model(str(tmp_path / "model.bin"))
    assert "</s>" not in model.words
    words = [*model.words, "eleiçãoab"]
    expected = unit_rows(np.array([reference.get_word_vector(word) for word in words]))
    np.testing.assert_allclose(model.vectors(words), expected, atol=1e-5)
    listed = KeyedVectors.load_word2vec_format(tmp_path / "model.vec")
    np.testing.assert_allclose(unit_rows(listed[model.words]), expected[:-1], atol=1e-4)


def test_rare_words_are_cut_at_five():
    documents = [*sentences(500), ["fourfold"] * 4, ["fivefold"] * 5]
    model = train(iter(documents), TrainingSettings(dim=8, epochs=1))
    assert "fourfold" not in model.words
    assert model.counts[model.words.index("fivefold")] == 5


def test_posts_and_news_go_through_the_matchers_tokenizer(tmp_path, corpus):
    posts, news, out = tmp_path / "posts.jsonl", tmp_path / "news.jsonl", tmp_path / "model.bin"
    posts.write_text(json.dumps({"id": "1", "text": "#SaveTheAmazon https://t.co/xyz"}) + "\n{broken\n")
    news.write_text(json.dumps({"id": "1", "title": "Headline", "text": "Body"}) + "\n")
    sources = [corpus, "--posts", posts, "--news", news]
    result = run("vectors", "train", *sources, "--out", out, "--min-count", 1, "--no-stop-words", *QUICK)
    assert result.exit_code == 1
    assert "posts.jsonl:2" in result.stderr
    words = set(load_model(out).words)
    assert {"save", "amazon", "headline", "body"} <= words
    assert not {"the", "xyz"} & words


def test_text_in_a_named_encoding_gives_the_same_model(tmp_path, corpus):
    (tmp_path / "windows.txt").write_text(corpus.read_text(encoding="utf-8"), encoding="cp1252")
    run("vectors", "train", corpus, "--out", tmp_path / "a.bin", *QUICK)
    run("vectors", "train", tmp_path / "windows.txt", "--encoding", "cp1252", "--out", tmp_path / "b.bin", *QUICK)
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()


def test_failures_are_explained_and_write_nothing(tmp_path, corpus):
    out, tiny = tmp_path / "model.bin", tmp_path / "tiny.txt"
    tiny.write_text("only a few words")
    for arguments, status, message in [
        ([tiny, "--out", out], 1, "Too little text"),
        ([corpus, "--out", out, "--learning-rate", 10, *QUICK], 1, "Lower --learning-rate"),
        ([corpus, "--out", corpus, *QUICK], 2, "also an input"),
        (["--out", out], 2, "Give text files"),
        ([corpus, "--out", tmp_path / "absent/model.bin"], 2, "not a folder"),
    ]:
        result = run("vectors", "train", *arguments)
        assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not out.exists()
