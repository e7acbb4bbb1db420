"""A stored record: one line that names the format, a SHA-256 checksum, then the body."""

import hashlib
from pathlib import Path

from newsecho.errors import ModelError

_FORMAT = b"1"
_CHECKSUM_BYTES = 32
# Room for a matrix of 8,000 × 8,000.
_LARGEST_FILE = 1 << 28


def read_stored(path: Path, kind: str) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_LARGEST_FILE)
    except OSError as error:
        raise ModelError(f"{path}: cannot read the {kind}: {error.strerror}.") from error


def seal(body: bytes, kind: str) -> bytes:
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
