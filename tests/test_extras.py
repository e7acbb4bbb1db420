import importlib.util
import shlex
import sys

import pytest

from newsecho.core.errors import NewsechoError, require


@pytest.mark.parametrize(
    ("has_pip", "has_own_uv", "expected"),
    [
        (True, True, "{python} -m pip install .[plots]"),
        (False, True, "{folder}/.tools/bin/uv pip install --python {python} -e .[plots]"),
        (False, False, "uv pip install --python {python} -e .[plots]"),
    ],
)
def test_a_missing_extra_names_an_installer_that_is_there(has_pip, has_own_uv, expected, tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    python = folder / ".venv/bin/python"
    (folder / ".tools/bin").mkdir(parents=True)
    if has_own_uv:
        (folder / ".tools/bin/uv").touch()
    monkeypatch.setattr(sys, "prefix", str(folder / ".venv"))
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: has_pip or None)
    with pytest.raises(NewsechoError, match="--plot needs no_such_package") as caught:
        require("no_such_package", extra="plots", purpose="--plot")
    command = shlex.split(str(caught.value).partition("folder: ")[2])
    assert command == [word.format(python=python, folder=folder) for word in expected.split()]
