import string
import sys

import numpy as np
import pytest

from newsecho import Matcher
from newsecho.core.errors import NewsechoError
from newsecho.vectors import encoder, loading
from newsecho.vectors.hub import hub_file
from tests.offline.training.toys import run


@pytest.fixture
def torch_teacher(tmp_path):
    """A tiny BERT with random weights, saved as the hub would hold it."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    folder = tmp_path / "teacher"
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **shape)).save_pretrained(folder)
    transformers.BertTokenizer({piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    return str(folder)


def test_an_onnx_teacher_passes_on_its_meanings(tmp_path):
    folder, out = tmp_path / "teacher", tmp_path / "model.bin"
    folder.mkdir()
    (folder / "model.onnx").symlink_to(hub_file(encoder.MINILM, "onnx/model_quantized.onnx"))
    (folder / "tokenizer.json").symlink_to(hub_file(encoder.MINILM, "tokenizer.json"))
    options = ["--teacher", folder, "--languages", "en:800,DE-at:50", "--dim", 48]
    assert run("vectors", "distil", *options, "--out", out).exit_code == 0
    model = loading.load_model(out)
    assert (model.dim, "nicht" in model.words) == (48, True)
    mother, father, water = model.vectors(["mother", "father", "water"])
    assert mother @ father > mother @ water + 0.2


def test_torch_vectors_equal_a_padded_masked_mean(torch_teacher):
    import transformers

    texts = ["flood", "a", "river bank", "storm"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(torch_teacher)
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(torch_teacher)(**inputs)[0].detach()
    sums = (states * inputs["attention_mask"][..., None]).sum(dim=1).numpy()
    expected = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    np.testing.assert_allclose(encoder.load_encoder(torch_teacher).encode(texts), expected, atol=1e-5)


def test_multilingual_is_built_once_from_four_languages_and_shows_its_progress(torch_teacher, monkeypatch, capsys):
    teachers = [encoder.TorchEncoder(torch_teacher)]
    monkeypatch.setattr(encoder, "TorchEncoder", teachers.pop)
    few_words = dict.fromkeys(loading._MULTILINGUAL_VOCABULARY, 60)
    monkeypatch.setattr(loading, "_MULTILINGUAL_VOCABULARY", few_words)
    model = Matcher("multilingual").setup.model
    assert "Building the model, once: encoding words" in capsys.readouterr().err
    assert {"with", "não", "pero", "avec"} <= set(model.words)
    assert loading.load_model("multilingual").fingerprint == model.fingerprint
    assert not capsys.readouterr().err


def test_multilingual_without_torch_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(NewsechoError, match=r"needs torch.*\[torch\]"):
        loading.load_model("multilingual")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--languages", "xx"], "No word list for 'xx'"), (["--languages", "en:9", "--runtime", "onnx"], "has none of")],
)
def test_an_unusable_language_or_teacher_is_explained(tmp_path, options, message):
    result = run("vectors", "distil", "--teacher", tmp_path, "--out", tmp_path / "model.bin", *options)
    assert result.exit_code == 1
    assert message in result.stderr
