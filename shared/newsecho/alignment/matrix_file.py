"""The stored matrix: a MessagePack record in an envelope."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from newsecho.alignment.mapping import Centre, Mapping
from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError
from newsecho.core.records import stable_id
from newsecho.vectors.cache import write_atomically
from newsecho.vectors.model import Model

Method = Literal["dictionary", "identical", "unsupervised"]

_ORTHOGONALITY_TOLERANCE = 1e-3


class Quality(msgspec.Struct, frozen=True):
    """How a matrix was fitted, and how well it tested."""

    method: Method
    # Word pairs that the matrix was fitted on.
    pairs: int
    # Source words kept out of the fit, and the share of them whose best target by CSLS is right.
    held_out: int = 0
    precision_at_1: float | None = None
    # The same by plain cosine.
    precision_at_1_cosine: float | None = None
    # With no labels: the share of common words that two independent runs translate alike.
    agreement: float | None = None
    converged: bool | None = None


@dataclass(frozen=True, eq=False)
class Alignment:
    """A mapping, tied to the two models it joins."""

    mapping: Mapping
    source_fingerprint: str
    target_fingerprint: str
    quality: Quality
    created_at: datetime | None = None

    @cached_property
    def version(self) -> str:
        """The same for the same numbers and models, whenever they were fitted."""
        return stable_id(self.mapping.digest, self.source_fingerprint, self.target_fingerprint)[:16]


class _Side(msgspec.Struct, frozen=True):
    fingerprint: str
    dim: Annotated[int, msgspec.Meta(gt=0)]
    mean: bytes
    radius: Annotated[float, msgspec.Meta(gt=0, le=2)]


class _Record(msgspec.Struct, frozen=True):
    version: str
    source: _Side
    target: _Side
    # Little-endian float32, row by row.
    matrix: bytes
    quality: Quality
    created_at: datetime | None


def save_alignment(alignment: Alignment, path: Path) -> None:
    """Write the matrix file atomically."""
    write_atomically(path, lambda partial: partial.write_bytes(encode_alignment(alignment)))


def load_alignment(path: Path, source: Model, target: Model) -> Alignment:
    """Refuses a damaged file, and one made for other models."""
    alignment = decode_alignment(read_stored(path, "matrix"), str(path))
    check_models(alignment, source, target, str(path))
    return alignment


def encode_alignment(alignment: Alignment) -> bytes:
    """The bytes of a matrix file."""
    mapping = alignment.mapping
    record = _Record(
        version=alignment.version,
        source=_side(alignment.source_fingerprint, mapping.source_centre),
        target=_side(alignment.target_fingerprint, mapping.target_centre),
        matrix=mapping.matrix.astype("<f4").tobytes(),
        quality=alignment.quality,
        created_at=alignment.created_at,
    )
    return seal(msgspec.msgpack.encode(record), "matrix")


def decode_alignment(data: bytes, place: str) -> Alignment:
    """Follow it with `check_models`. `place` says in messages where the bytes came from."""
    try:
        body = unseal(data, "matrix", place, "align fit")
        return _rebuild(msgspec.msgpack.decode(body, type=_Record))
    except ValueError as error:
        raise ModelError(f"{place}: the matrix is cut short or damaged ({error}). Fit it again.") from error


def check_models(alignment: Alignment, source: Model, target: Model, place: str) -> None:
    """Raise ModelError unless the matrix was fitted for these two models."""
    rows, columns = alignment.mapping.matrix.shape
    if (rows, columns) != (source.dim, target.dim):
        raise ModelError(
            f"{place}: the matrix maps {rows} dimensions to {columns}, "
            f"but {source.name} has {source.dim} and {target.name} has {target.dim}."
        )
    sides = ("source", source, alignment.source_fingerprint), ("target", target, alignment.target_fingerprint)
    for role, model, fingerprint in sides:
        if model.fingerprint != fingerprint:
            raise ModelError(
                f"{place}: the matrix was fitted for another {role} model ({fingerprint}), "
                f"not for {model.name} ({model.fingerprint}). Use that model, or fit the matrix again."
            )


def _side(fingerprint: str, centre: Centre) -> _Side:
    return _Side(fingerprint, len(centre.mean), centre.mean.astype("<f4").tobytes(), centre.radius)


def _rebuild(record: _Record) -> Alignment:
    source, target = record.source, record.target
    matrix = stored_numbers(record.matrix, source.dim, target.dim)
    if np.abs(np.linalg.svd(matrix, compute_uv=False) - 1).max() > _ORTHOGONALITY_TOLERANCE:
        raise ValueError("it is not orthogonal")
    centres = [Centre(stored_numbers(side.mean, side.dim), side.radius) for side in (source, target)]
    mapping = Mapping(matrix, *centres)
    return Alignment(mapping, source.fingerprint, target.fingerprint, record.quality, record.created_at)


def stored_numbers(data: bytes, *shape: int) -> Floats:
    """Little-endian float32 as an array of that shape. Raises ValueError unless they fit it and are finite."""
    numbers = np.frombuffer(data, "<f4").reshape(shape).astype(np.float32)
    if not np.isfinite(numbers).all():
        raise ValueError("it holds NaN or infinity")
    return numbers


_FORMAT = b"1"
_CHECKSUM_BYTES = 32
# Room for a matrix of 8,000 × 8,000.
_LARGEST_FILE = 1 << 28


def read_stored(path: Path, kind: str) -> bytes:
    """The file's bytes, up to the largest size allowed. `kind` names it in messages."""
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_FILE)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the {kind}: {error.strerror}.") from error


def seal(body: bytes, kind: str) -> bytes:
    """The body in its envelope: a line with the kind and the format's version, then a SHA-256."""
    return f"newsecho {kind} ".encode() + _FORMAT + b"\n" + hashlib.sha256(body).digest() + body


def unseal(data: bytes, kind: str, place: str, maker: str) -> bytes:
    """The body. Raises ValueError if it is damaged. `maker` is the command that writes such files."""
    name = f"newsecho {kind} ".encode()
    if not data.startswith(name):
        raise ModelError(f"{place}: not a newsecho {kind}. `newsecho {maker}` makes one.")
    stored_format, _, rest = data.removeprefix(name).partition(b"\n")
    if stored_format != _FORMAT and stored_format.isdigit():
        raise ModelError(f"{place}: {kind} format {stored_format[:9].decode()} needs a newer newsecho.")
    checksum, body = rest[:_CHECKSUM_BYTES], rest[_CHECKSUM_BYTES:]
    if stored_format != _FORMAT or hashlib.sha256(body).digest() != checksum:
        raise ValueError("its checksum is wrong")
    return body
