"""Long work on the event loop, in pieces between which the page is answered."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

# A reader does not notice a wait of this length.
_SECONDS_A_TURN = 0.1
_FIRST_TURN = 128


async def in_turns(work: Sequence[object], most: int) -> AsyncIterator[slice]:
    """Slices of `most` items or fewer, as many as the caller can deal with in a turn."""
    start, size = 0, min(most, _FIRST_TURN)
    while start < len(work):
        if start:
            # A request takes several turns of the loop, and would wait for a piece of work in each after `sleep(0)`.
            await asyncio.sleep(0.001)
        began = time.perf_counter()
        yield slice(start, start + size)
        start += size
        size = min(int(size * _SECONDS_A_TURN / max(time.perf_counter() - began, 1e-6)) + 1, most)
