"""Array types, and the compiler settings that all numba kernels share."""

import zlib
from collections.abc import Callable, Sequence, Sized
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Points = NDArray[np.uint32]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Array = TypeVar("_Array", bound=NDArray[Any])


def kernel(function: _Function) -> _Function:
    """Compile a loop. Sums may be reordered so that they vectorise; NaN and infinity keep their meaning."""
    return _compile(function)


def hot_kernel(function: _Function) -> _Function:
    """A kernel that makes no array. It is spared reference counting, which dwarfs the work of a short loop."""
    return _compile(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """An accessor that is pasted into the kernels that call it, so that hot ones may use the view it returns."""
    return _compile(function, inline="always")


def _compile(function: _Function, **options: Any) -> _Function:
    # numba's cache notices changes to a kernel's own file only, but what it imports is compiled in too.
    imported = [
        value.py_func.__qualname__ if isinstance(value, Dispatcher) else value
        for value in function.__globals__.values()
        if isinstance(value, Dispatcher | int | float)
    ]
    stamp = zlib.crc32(Path(function.__code__.co_filename).read_bytes() + repr(imported).encode())
    function.__qualname__ += f"_{stamp:x}"
    fast = {"reassoc", "contract", "nsz"}
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast, **options)(function))


def offsets_of(rows: Sequence[Sized]) -> Longs:
    """Where each row starts once the rows are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=offsets[1:])
    return offsets


def points_of(text: str) -> Points:
    """The text's code points, as kernels can read them."""
    # Quicker than naming the byte order, though the first point is then its mark.
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32)[1:]


def unit_rows(matrix: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays zero."""
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return cast(Floats, matrix / np.where(lengths > 0, lengths, 1))


def nonzero_rows(matrix: Floats) -> Flags:
    """For each row, whether it has any length."""
    return np.einsum("rc,rc->r", matrix, matrix) > 0


def grown(array: _Array, length: int) -> _Array:
    """The array itself if it has that many rows, or else a copy with room to spare."""
    if len(array) >= length:
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return cast(_Array, larger)
