"""What `TorchEncoder` runs in its child process. No other module may import this one."""

import numpy as np
import torch
import transformers

from newsecho.core.arrays import Floats, unit_rows
from newsecho.core.errors import ModelError
from newsecho.vectors.hub import pinned_revision


class TorchModel:
    """A transformer from the hub, loaded without running any of its repository's code."""

    def __init__(self, repository: str, max_tokens: int) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        revision = pinned_revision(repository)
        try:
            self._model = transformers.AutoModel.from_pretrained(
                repository, revision=revision, use_safetensors=True, trust_remote_code=False, dtype="float32"
            ).eval()
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                repository, revision=revision, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"{repository}: cannot load the encoder: {error}") from error
        self._max_tokens = max_tokens

    def encode(self, texts: list[str]) -> Floats:
        """Mean-pooled unit vectors, (texts, hidden size)."""
        ids = self._tokenizer(texts, truncation=True, max_length=self._max_tokens)["input_ids"]
        lengths = np.array([len(row) for row in ids])
        vectors = np.empty((len(ids), self._model.config.hidden_size), np.float32)
        # Texts of one length run together, so no time goes on padding.
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            with torch.inference_mode():
                states = self._model(input_ids=torch.tensor([ids[row] for row in rows]))[0]
            vectors[rows] = states.mean(dim=1).numpy()
        return unit_rows(vectors)
