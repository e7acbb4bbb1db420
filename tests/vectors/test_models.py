import gzip
import random
import struct
from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from newsecho import NewsechoError, load_model
from newsecho.core.arrays import unit_rows
from newsecho.vectors.cache import cache_folder
from newsecho.vectors.fasttext_file import MAGIC

WORDS = ["eleição", "inundação", "inundações", "cãozinho", "mãozinha", "governor", "governdo", "dor", "😀", "flood"]
UNSEEN = ["inundaçãozinha", "governdor"]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSECHO_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def trained(tmp_path, own_cache):
    draw = random.Random(0)
    (tmp_path / "corpus").write_text("\n".join(" ".join(draw.choices(WORDS, k=9)) for _ in range(200)), "utf-8")
    options = {"dim": 12, "bucket": 5000, "minn": 2, "maxn": 5, "epoch": 1, "thread": 1, "verbose": 0}
    fasttext.train_unsupervised(str(tmp_path / "corpus"), **options).save_model(str(tmp_path / "model.bin"))
    return tmp_path / "model.bin"


def reference_vectors(path, words):
    reference = fasttext.load_model(str(path))
    return unit_rows(np.array([reference.get_word_vector(word) for word in words]))


def test_vectors_equal_fasttexts_for_accents_emoji_and_unseen_words(trained):
    words = WORDS + UNSEEN
    assert np.allclose(load_model(trained).vectors(words), reference_vectors(trained, words), atol=1e-5)


def test_a_model_saved_by_gensim_loads(tmp_path, own_cache):
    theirs = FastText([WORDS] * 20, vector_size=8, bucket=500, workers=1)
    save_facebook_model(theirs, str(tmp_path / "gensim.bin"))
    assert np.allclose(load_model(tmp_path / "gensim.bin").vectors(WORDS), unit_rows(theirs.wv[WORDS]), atol=1e-5)


def test_the_default_is_a_real_fasttext_model_that_places_misspellings(model):
    words = ["hurricane", "eleição", "hurricaine"]
    assert np.allclose(model.vectors(words), reference_vectors(cache_folder() / "default-v1.bin", words), atol=1e-4)
    assert "hurricaine" not in model.words
    assert model.words[np.argmax(model.table @ model.vectors(["hurricaine"])[0])].startswith("hurricane")


def test_unknown_scripts_and_mashing_get_no_vector(model):
    assert not model.vectors(["東京で地震", "qwrtzxp", "sdfkjhsdfkjh"]).any()
    assert model.vectors(["mh370", "vacinaçãozinha"]).any(axis=1).all()


@pytest.mark.parametrize("name", ["words.vec", "words.vec.gz", "words.bin", "words.bin.gz"])
def test_word2vec_files_load(tmp_path, own_cache, name):
    theirs = KeyedVectors(6)
    theirs.add_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 6)))
    theirs.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    model = load_model(tmp_path / name)
    assert np.allclose(model.vectors(WORDS), unit_rows(theirs[WORDS]), atol=1e-6)
    assert not model.vectors(UNSEEN).any()


@pytest.mark.parametrize(
    "text",
    ["2 2\r\nflood\t0.6000\t0.8000\r\ncomet\t0.0000\t1.0000\r\n", "flood 0.6 0.8\ncomet 0 1\n"],
    ids=["tabs", "GloVe"],
)
def test_other_spellings_of_a_text_model_load(tmp_path, own_cache, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert np.allclose(load_model(tmp_path / "words.txt").vectors(["flood", "comet"]), [[0.6, 0.8], [0, 1]])


@pytest.mark.parametrize("share", [0.0, 0.0001, 0.0005, 0.5])
def test_a_half_downloaded_model_is_named(trained, share):
    trained.write_bytes(trained.read_bytes()[: int(trained.stat().st_size * share)])
    with pytest.raises(NewsechoError, match=r"model\.bin"):
        load_model(trained)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("short.vec", b"3 2\nflood 1 0\n", "cut short after 1 of 3"),
        ("ragged.vec", b"2 2\nflood 1 0\ncomet 1\n", r"ragged\.vec:3: expected a word and 2 numbers"),
        ("commas.vec", b"2 2\nflood 0,600 0,800\ncomet 0,000 1,000\n", r"commas\.vec:2: expected"),
        ("published.bin.gz", gzip.compress(MAGIC + bytes(99), mtime=0), "unpack it"),
        ("page.vec", b"<html>Not found</html>", "not a fastText"),
        ("old.bin", struct.pack("<12id3i", 10, 5, 5, 5, 5, 1, 2, 2, 1000, 3, 6, 100, 1e-4, 1, 1, 0), "older fastText"),
        ("cut.vec.gz", gzip.compress(b"2 2\nflood 1 0\ncomet 0 1\n", mtime=0)[:-12], r"cut\.vec\.gz"),
    ],
)
def test_a_damaged_text_model_is_named(tmp_path, own_cache, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NewsechoError, match=cause):
        load_model(tmp_path / name)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mappings")
def test_the_model_is_a_shared_read_only_mapping(trained):
    model = load_model(trained)
    mapped = {line.split()[-1]: line.split()[1] for line in Path("/proc/self/maps").read_text().splitlines()}
    assert mapped[str(trained)] == mapped[str(cache_folder() / f"table-v1-{model.fingerprint}.npy")] == "r--s"
