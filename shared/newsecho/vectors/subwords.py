"""Character n-grams, hashed as fastText hashes them."""

from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Bytes, Floats, Longs, kernel, offsets_of

_FNV_START = 2166136261
_FNV_PRIME = 16777619


def ngram_buckets(words: Sequence[str], min_n: int, max_n: int, buckets: int) -> tuple[Longs, Longs]:
    """The buckets of all the words' n-grams, and the offset at which each word's begin."""
    spelled = [f"<{word}>".encode(errors="replace") for word in words]
    letters = np.frombuffer(b"".join(spelled), np.uint8)
    return _hash_ngrams(letters, offsets_of(spelled), min_n, max_n if buckets else 0, buckets)


@kernel
def _hash_ngrams(letters: Bytes, bounds: Longs, min_n: int, max_n: int, buckets: int) -> tuple[Longs, Longs]:
    found = np.empty(len(letters) * max(max_n - min_n + 1, 0), np.int64)
    offsets = np.zeros(len(bounds), np.int64)
    count = 0
    for word in range(len(bounds) - 1):
        first, end = bounds[word], bounds[word + 1]
        for start in range(first, end):
            if letters[start] & 0xC0 == 0x80:
                continue
            digest, length = _FNV_START, 0
            for position in range(start, end):
                # fastText hashes UTF-8 bytes as signed numbers, but counts length in characters.
                digest = ((digest ^ np.int64(np.int8(letters[position]))) * _FNV_PRIME) & 0xFFFFFFFF  # type: ignore[assignment]
                if position + 1 < end and letters[position + 1] & 0xC0 == 0x80:
                    continue
                length += 1
                if length > max_n:
                    break
                if length >= min_n and not (length == 1 and (start == first or position + 1 == end)):
                    found[count] = digest % buckets
                    count += 1
        offsets[word + 1] = count
    return found[:count], offsets


@kernel
def average_rows(matrix: Floats, own_rows: Longs, rows: Longs, offsets: Longs) -> Floats:
    """For each word, the mean of its n-grams' rows and, unless that is negative, its own row."""
    means = np.zeros((len(own_rows), matrix.shape[1]), np.float32)
    for word, own_row in enumerate(own_rows):
        mean = means[word]
        count = offsets[word + 1] - offsets[word]
        for position in range(offsets[word] - (own_row >= 0), offsets[word + 1]):
            row = matrix[own_row if position < offsets[word] else rows[position]]
            for axis in range(len(mean)):
                mean[axis] += row[axis]
        mean /= np.float32(max(count + (own_row >= 0), 1))
    return means
