"""From what a user names to a loaded model."""

import re
import zlib
from pathlib import Path

from newsecho.core.errors import ModelError
from newsecho.core.iteration import Progress
from newsecho.core.progress import show_progress
from newsecho.core.records import stable_id
from newsecho.vectors.cache import cached_file
from newsecho.vectors.fasttext_file import MAGIC, read_fasttext, write_fasttext
from newsecho.vectors.hub import hub_file
from newsecho.vectors.model import Model
from newsecho.vectors.word2vec_file import read_word2vec

DEFAULT_MODEL = "default"
MULTILINGUAL_MODEL = "multilingual"
_DEFAULT_VOCABULARY = {"en": 60_000, "pt": 30_000}
_MULTILINGUAL_VOCABULARY = {"en": 60_000, "pt": 50_000, "es": 25_000, "fr": 25_000}
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MODEL_SUFFIXES = {".bin", ".vec", ".txt", ".gz", ".ftz"}


def load_model(name: str | Path = DEFAULT_MODEL, *, unit: bool = True, progress: Progress = show_progress) -> Model:
    """Load word vectors, to share among matchers and calls of `distance`. A built-in model is built on first use.

    Args:
        name: "default", "multilingual", a fastText or word2vec file, or a hub repository that has a `model.bin`.
        unit: Scale every vector to length 1. The choice is part of the model's fingerprint.
        progress: Shows how far the building has come. The default writes to standard error.

    Returns:
        The model.

    Raises:
        NewsechoError: If there is no such model, or it cannot be read.
    """
    path = _locate(str(name), progress)
    try:
        return Model(read_fasttext(_as_fasttext(path)), str(name), unit=unit)
    except (OSError, EOFError, zlib.error, MemoryError) as error:
        raise ModelError(f"{path}: cannot load the model: {str(error) or 'out of memory'}.") from error


def _locate(name: str, progress: Progress) -> Path:
    if name == DEFAULT_MODEL:
        return cached_file("default-v1.bin", lambda path: _distil_default(path, _once(progress)))
    if name == MULTILINGUAL_MODEL:
        return cached_file("multilingual-v1.bin", lambda path: _distil_multilingual(path, _once(progress)))
    path = Path(name).expanduser()
    if path.exists():
        return path
    if _REPOSITORY.fullmatch(name) and path.suffix not in _MODEL_SUFFIXES:
        return hub_file(name, "model.bin")
    raise ModelError(f"{name}: no such model. Give a .bin or .vec file, a hub repository, 'default' or 'multilingual'.")


def _once(progress: Progress) -> Progress:
    """Says why a command that asked for no model is busy with words."""
    return lambda steps, description: progress(steps, f"Building the model, once: {description.lower()}")


def _as_fasttext(path: Path) -> Path:
    """The file itself, or a converted copy that can be memory-mapped."""
    with path.open("rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            return path
    status = path.stat()
    key = stable_id(str(path.resolve()), str(status.st_size), str(status.st_mtime_ns))
    return cached_file(f"converted-v1-{key}.bin", lambda target: write_fasttext(read_word2vec(path), target))


def _distil_default(path: Path, progress: Progress) -> None:
    from newsecho.vectors.distil import common_words, distil
    from newsecho.vectors.encoder import OnnxEncoder

    write_fasttext(distil(OnnxEncoder().encode, common_words(_DEFAULT_VOCABULARY), progress=progress), path)


def _distil_multilingual(path: Path, progress: Progress) -> None:
    from newsecho.vectors.distil import common_words, distil
    from newsecho.vectors.encoder import TorchEncoder

    teacher = TorchEncoder()
    write_fasttext(distil(teacher.encode, common_words(_MULTILINGUAL_VOCABULARY), progress=progress), path)
