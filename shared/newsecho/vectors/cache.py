"""Files that are built once and shared by every process on a host."""

import os
from collections.abc import Callable
from pathlib import Path

import filelock
import numpy as np
import platformdirs

from newsecho.core.arrays import Floats
from newsecho.core.errors import ModelError


def cache_folder() -> Path:
    return Path(os.environ.get("NEWSECHO_CACHE") or platformdirs.user_cache_dir("newsecho"))


def cached_file(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's file of that name, built first if need be. A second process waits for the first."""
    path = cache_folder() / name
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{path}.lock"):
            if not path.exists():
                write_atomically(path, build)
    except OSError as error:
        raise ModelError(f"Cannot build {path}: {error}. NEWSECHO_CACHE names another folder.") from error
    return path


def cached_array(name: str, compute: Callable[[], Floats]) -> Floats:
    """Read-only, and mapped, so that processes share it."""
    path = cached_file(f"{name}.npy", lambda partial: np.save(partial, compute()))
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        raise ModelError(f"{path} is damaged. Delete it, and it is built again.") from error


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
