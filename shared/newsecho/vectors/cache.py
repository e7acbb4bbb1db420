"""Files that are built once and shared by every process on a host."""

import contextlib
import operator
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import filelock
import msgspec
import numpy as np
import platformdirs

from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError, NewsechoError
from newsecho.vectors.fasttext_file import read_fasttext

# A file is summed in this many pieces, and the first page of each is read at every start.
_PIECES, _PAGE = 64, 4096
# No word vector is this long, while random bytes read as floats nearly always are.
_LONGEST_VECTOR = 1e4


class _Checksums(msgspec.Struct, frozen=True):
    """Kept beside a file. While its `stamp` is unchanged, the whole file need not be read again."""

    format: Literal[1]
    stamp: list[int]
    pieces: list[int]


def cache_folder() -> Path:
    """`NEWSECHO_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("NEWSECHO_CACHE") or platformdirs.user_cache_dir("newsecho"))


def _is_sound_model(path: Path) -> bool:
    """Whether it reads as a fastText model, with no blank word, and no row of zeros or garbage."""
    model = read_fasttext(path)
    squares = np.einsum("rc,rc->r", model.matrix, model.matrix)
    has_words = bool(model.words) and all(model.words)
    return has_words and bool(((squares > 0) & (squares < _LONGEST_VECTOR**2)).all())


def cached_file(name: str, build: Callable[[Path], None], is_sound: Callable[[Path], bool] = _is_sound_model) -> Path:
    """The cache's file of that name, built first if it is missing or damaged. A second process waits for the first.

    `is_sound` judges a file that has no checksums, such as one copied from another host. Raises ModelError if the
    file cannot be built.
    """
    path = cache_folder() / name
    if _is_whole(path, is_sound):
        return path
    task = f"Cannot build {path}"
    try:
        if is_damaged := path.exists():
            task = f"{path} is damaged, and cannot be built again"
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{path}.lock"):
            if not _is_whole(path, is_sound):
                # Left by builds that were killed, and as large as a model.
                for partial in path.parent.glob(f".partial-*-{path.name}"):
                    partial.unlink(missing_ok=True)
                write_atomically(path, build)
                _remember(path, _Checksums(1, _stamp(path), _sum_pieces(path)))
    except OSError as error:
        # NumPy reports a short write with no error number.
        cause = error.strerror or f"the disk seems full ({error})"
        raise ModelError(f"{task}: {cause}. Make room there, or name another folder in NEWSECHO_CACHE.") from error
    except NewsechoError as error:
        if not is_damaged:
            raise
        raise ModelError(f"{task}: {error}") from error
    return path


def cached_array(name: str, compute: Callable[[], Floats]) -> Floats:
    """The array that `compute` gives, read-only and mapped, so that processes share it."""

    def build(partial: Path) -> None:
        array = np.ascontiguousarray(compute())
        # `np.save` can lose the end of a file on a full disk, and raise nothing.
        with partial.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
            file.write(array.data)

    def is_sound(path: Path) -> bool:
        stored, expected = np.load(path, mmap_mode="r"), compute()
        # Another CPU may have rounded otherwise. Piece by piece, since the comparison makes several copies.
        pieces = zip(np.array_split(stored, _PIECES), np.array_split(expected, _PIECES), strict=True)
        return stored.shape == expected.shape and all(np.allclose(*pair, atol=1e-5) for pair in pieces)

    return np.asarray(np.load(cached_file(f"{name}.npy", build, is_sound), mmap_mode="r"))


def _is_whole(path: Path, is_sound: Callable[[Path], bool]) -> bool:
    try:
        known, stamp = _recall(path), _stamp(path)
        if known and known.stamp == stamp:
            return True
        pieces = _sum_pieces(path)
        # A file that differs nearly everywhere may be another build, put here on purpose so that hosts agree.
        before = known.pieces if known else []
        is_same_build = sum(map(operator.eq, before, pieces)) > _PIECES // 2
        whole = pieces == before if is_same_build else is_sound(path)
    except (OSError, ValueError, EOFError, ModelError):
        return False
    if whole:
        _remember(path, _Checksums(1, stamp, pieces))
    return whole


def _stamp(path: Path) -> list[int]:
    """What any write through the file system changes, and a sample of pages for wide damage beneath it."""
    with path.open("rb") as file:
        status, sample = os.fstat(file.fileno()), 0
        for piece in range(_PIECES):
            file.seek(piece * status.st_size // _PIECES)
            sample = zlib.crc32(file.read(_PAGE), sample)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, sample]


def _sum_pieces(path: Path) -> list[int]:
    size = -(-path.stat().st_size // _PIECES)
    with path.open("rb") as file:
        return [zlib.crc32(file.read(size)) for _ in range(_PIECES)]


def _recall(path: Path) -> _Checksums | None:
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(Path(f"{path}.checksums").read_bytes(), type=_Checksums)
    return None


def _remember(path: Path, checksums: _Checksums) -> None:
    # A read-only cache still works; its files are checked in full at each start.
    with contextlib.suppress(OSError):
        write_atomically(Path(f"{path}.checksums"), lambda partial: partial.write_bytes(msgspec.json.encode(checksums)))


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """Readers see the old file or the whole new one, even after a crash."""
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        write(partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
