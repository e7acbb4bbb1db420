"""Sentence encoders from the hub or a folder, run with ONNX Runtime or torch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from newsecho.core.arrays import Floats, unit_rows
from newsecho.core.child_process import ChildProcess
from newsecho.core.errors import ModelError, require_installed
from newsecho.vectors.hub import hub_file, hub_listing

MINILM = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_QUANTISED_ONNX = "onnx/model_quantized.onnx"
_ONNX_FILES = (_QUANTISED_ONNX, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class Encoder(Protocol):
    """A sentence encoder."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""


class OnnxEncoder:
    """Mean-pooled unit vectors. With 8-bit weights, a text's vector varies slightly with its batch."""

    def __init__(
        self,
        repository: str = MINILM,
        *,
        max_tokens: int = 256,
        threads: int = 0,
        file: str = _QUANTISED_ONNX,
    ) -> None:
        import onnxruntime

        weights, tokenizer = hub_file(repository, file), hub_file(repository, "tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = _padding_tokenizer(tokenizer, max_tokens)
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise direct subclasses of Exception.
            raise ModelError(f"{repository}: cannot load {file} and its tokenizer: {error}") from error
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        encodings = self._tokenizer.encode_batch(list(texts))
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return unit_rows(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))


class TorchEncoder:
    """Mean-pooled unit vectors from any encoder that transformers knows. Only safetensors are loaded."""

    def __init__(self, repository: str = MULTILINGUAL_MINILM, *, max_tokens: int = 256) -> None:
        purpose = f"Running {repository}"
        require_installed("torch", "transformers", extra="torch", purpose=purpose)
        self._child = ChildProcess(purpose)
        self._child.create("newsecho.vectors.torch_model:TorchModel", repository, max_tokens)

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        return self._child.call("encode", list(texts))


def load_encoder(repository: str, runtime: str = "auto") -> Encoder:
    """`runtime` is "onnx", "torch", or "auto" for ONNX where the repository has such weights."""
    if runtime != "torch":
        listed = hub_listing(repository)
        if file := next((name for name in _ONNX_FILES if name in listed), None):
            # Weights of over 2 GB lie beside the graph.
            if f"{file}_data" in listed:
                hub_file(repository, f"{file}_data")
            return OnnxEncoder(repository, file=file)
        if runtime == "onnx":
            raise ModelError(f"{repository} has none of {', '.join(_ONNX_FILES)}. Try --runtime torch.")
    return TorchEncoder(repository)


def _padding_tokenizer(path: Path, max_tokens: int) -> Any:
    """Works with tokenizers 1.x and with 0.23, which transformers requires: their setters differ."""
    import tokenizers

    truncation = {"direction": "Right", "max_length": max_tokens, "strategy": "LongestFirst", "stride": 0}
    padding = {
        "direction": "Right",
        "strategy": "BatchLongest",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "",
    }
    settings = json.loads(path.read_bytes()) | {"truncation": truncation, "padding": padding}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
