"""Array types, and the compiler settings that all numba kernels share."""

from collections.abc import Callable, Sequence, Sized
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a loop. Sums may be reordered so that they vectorise; NaN and infinity keep their meaning."""
    compile_ = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
    )
    return cast(_Function, compile_(function))


def offsets_of(rows: Sequence[Sized]) -> Longs:
    """Where each row starts once the rows are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=offsets[1:])
    return offsets


def unit_rows(matrix: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays zero."""
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return cast(Floats, matrix / np.where(lengths > 0, lengths, 1))
