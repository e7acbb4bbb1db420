import contextlib
import http.server
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from newsecho.vectors.cache import cached_file
from newsecho.vectors.encoder import MINILM, MULTILINGUAL_MINILM
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext

BUILD_ONCE = """
import sys, time
from newsecho.vectors.cache import cached_file

def build(path):
    print("built")
    path.write_text("first half")
    time.sleep(0.5)
    path.write_text("whole")

print(cached_file("model", build).read_text())
"""


def run(arguments, tmp_path, **variables):
    environment = os.environ | {"NEWSECHO_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")} | variables
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=300)


def run_distance(tmp_path, *options, **variables):
    program = "from newsecho_services.cli.main import main; main()"
    return run(["-c", program, "distance", "flood", "comet", *options], tmp_path, **variables)


def test_processes_that_start_together_build_once(tmp_path):
    with ThreadPoolExecutor() as threads:
        outputs = list(threads.map(lambda _: run(["-c", BUILD_ONCE], tmp_path).stdout.split(), range(3)))
    assert sorted(outputs) == [["built", "whole"], ["whole"], ["whole"]]


def test_a_failed_build_leaves_nothing_to_load(tmp_path, monkeypatch):
    def build(path):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setenv("NEWSECHO_CACHE", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached_file("model", build)
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_first_use_offline_says_what_to_do(tmp_path):
    result = run_distance(tmp_path, HF_HUB_OFFLINE="1")
    assert result.returncode == 1
    assert "cannot be reached" in result.stderr
    assert "--model" in result.stderr
    assert "Traceback" not in result.stderr


@contextlib.contextmanager
def hub_serving(body_at):
    """Yields the address of a hub whose file at each path is `body_at(path)`, or missing."""

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            body, revision = body_at(self.path) or b"", self.path.partition("/resolve/")[2].partition("/")[0]
            self.send_response(200 if body else 404)
            commit = revision if len(revision) == 40 else "0" * 40
            for name, value in {"ETag": '"abc"', "X-Repo-Commit": commit, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(body_at(self.path) or b"")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_hub_repository_is_fetched(tmp_path):
    write_fasttext(FastTextFile(["flood", "comet"], np.array([2, 1]), np.eye(2, dtype=np.float32)), tmp_path / "model")
    with hub_serving({"/maker/vectors/resolve/main/model.bin": (tmp_path / "model").read_bytes()}.get) as hub:
        result = run_distance(tmp_path, "--model", "maker/vectors", HF_ENDPOINT=hub)
    assert result.stdout.startswith("WMD  1.4142"), result.stderr


@pytest.mark.parametrize("repository", [MINILM, MULTILINGUAL_MINILM])
def test_a_change_upstream_does_not_reach_a_built_in_model(tmp_path, repository):
    program = f"from newsecho.vectors.hub import hub_file; print(hub_file({repository!r}, 'config.json').read_text())"
    with hub_serving(lambda path: b"changed" if "/main/" in path else b"pinned") as hub:
        result = run(["-c", program], tmp_path, HF_ENDPOINT=hub)
    assert result.stdout == "pinned\n", result.stderr
