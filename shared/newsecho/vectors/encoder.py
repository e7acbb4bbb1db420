"""A sentence encoder from the hub, run with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from newsecho.arrays import Floats, unit_rows
from newsecho.vectors.hub import hub_file

MINILM = "Xenova/all-MiniLM-L6-v2"


class OnnxEncoder:
    """Mean-pooled unit vectors. With 8-bit weights, a text's vector varies slightly with its batch."""

    def __init__(self, repository: str = MINILM, *, max_tokens: int = 256, threads: int = 0) -> None:
        import onnxruntime
        import tokenizers

        weights = hub_file(repository, "onnx/model_quantized.onnx")
        tokenizer = tokenizers.Tokenizer.from_file(str(hub_file(repository, "tokenizer.json")))
        tokenizer.truncation = tokenizers.Truncation(max_length=max_tokens)
        tokenizer.padding = tokenizers.Padding()
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, texts: Sequence[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(list(texts))
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return unit_rows(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))
