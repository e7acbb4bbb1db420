import os
import random
import resource
import signal

import numpy as np
import pytest

from newsecho.core.errors import ModelError
from newsecho.vectors.cache import cached_array, cached_file
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext


def vectors(seed=0):
    return np.random.default_rng(seed).standard_normal((2000, 64), np.float32)


def write_model(path, seed=0):
    write_fasttext(FastTextFile([f"w{row}" for row in range(2000)], np.arange(2000, 0, -1), vectors(seed)), path)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NEWSECHO_CACHE", str(tmp_path))


USES = {"model.bin": lambda: cached_file("model.bin", write_model), "table.npy": lambda: cached_array("table", vectors)}
DAMAGES = {
    "second half zeroed": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "first half zeroed": lambda data: data[len(data) // 2 :].rjust(len(data), b"\0"),
    "a page zeroed": lambda data: data[:300_000] + bytes(4096) + data[304_096:],
    "a page of words zeroed": lambda data: data[:4096] + bytes(4096) + data[8192:],
    "a page of garbage": lambda data: data[:300_000] + random.Random(0).randbytes(4096) + data[304_096:],
    "cut short": lambda data: data[:-5000],
    "emptied": lambda data: b"",
}


def overwrite(path, data):
    """As a tool that restores files would: with the old time of change."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", USES)
def test_a_damaged_file_is_built_again(tmp_path, name, damage, has_checksums):
    USES[name]()
    whole = (tmp_path / name).read_bytes()
    overwrite(tmp_path / name, DAMAGES[damage](whole))
    if not has_checksums:
        (tmp_path / f"{name}.checksums").unlink()
    USES[name]()
    assert (tmp_path / name).read_bytes() == whole


def test_checksums_catch_a_single_bit():
    path = cached_file("model.bin", write_model)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1001] + bytes([whole[-1001] ^ 1]) + whole[-1000:])
    assert cached_file("model.bin", write_model).read_bytes() == whole


def test_a_sound_file_without_checksums_is_kept_and_judged_once(tmp_path):
    np.save(tmp_path / "table.npy", vectors())
    write_model(tmp_path / "model.bin")
    inode = (tmp_path / "table.npy").stat().st_ino
    cached_array("table", vectors)
    assert np.array_equal(cached_array("table", pytest.fail), vectors())
    assert (tmp_path / "table.npy").stat().st_ino == inode
    cached_file("model.bin", pytest.fail)
    cached_file("model.bin", pytest.fail, is_sound=pytest.fail)


def test_a_model_copied_from_another_host_is_kept():
    path = cached_file("model.bin", write_model)
    write_model(path, seed=1)
    theirs = path.read_bytes()
    assert cached_file("model.bin", write_model).read_bytes() == theirs


def test_what_a_killed_build_has_left_is_removed(tmp_path):
    (left := tmp_path / ".partial-1-model.bin").write_bytes(b"half a model")
    cached_file("model.bin", write_model)
    assert not left.exists()


def test_a_damaged_file_that_cannot_be_built_again_is_named():
    def offline(path):
        raise ModelError("Go online.")

    cached_file("model.bin", write_model).write_bytes(b"")
    with pytest.raises(ModelError, match=r"model\.bin is damaged, and cannot be built again: Go online"):
        cached_file("model.bin", offline)


@pytest.mark.parametrize("room", [10, 100_000, 512_100])
@pytest.mark.parametrize("name", USES)
def test_a_disk_that_fills_gives_the_place_and_the_remedy(tmp_path, name, room):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(ModelError, match=rf"Cannot build .*{name}.*Make room there.*NEWSECHO_CACHE"):
            USES[name]()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == []
