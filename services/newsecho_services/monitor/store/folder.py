"""Keeping a state's folder to one process at a time."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import filelock

from newsecho_services.monitor.store.database import StateError


@contextlib.contextmanager
def locked(folder: Path, *, read_only: bool = False) -> Iterator[None]:
    """Keep other processes out of a folder. Unless `read_only`, make it first, for its owner alone to read."""
    with contextlib.ExitStack() as stack:
        try:
            if read_only and sys.platform != "win32":
                _lock_untouched(folder / "lock", stack)
            else:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(folder / "lock").acquire(blocking=False))
        except (filelock.Timeout, BlockingIOError):
            raise StateError(f"Another newsecho is using {folder}. Stop it, or use another --state.") from None
        except OSError as error:
            remedy = "Give it room and make it writable, or use another --state."
            raise StateError(f"Cannot use the folder {folder}: {error.strerror}. {remedy}") from error
        yield


def _lock_untouched(path: Path, stack: contextlib.ExitStack) -> None:
    """Take the lock that `filelock` takes, without making or truncating its file."""
    import fcntl

    if path.exists():
        fcntl.flock(stack.enter_context(path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
