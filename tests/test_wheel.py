import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = shutil.which("uv", path=os.pathsep.join([str(ROOT / ".tools/bin"), os.environ["PATH"]]))


@pytest.mark.slow
@pytest.mark.skipif(UV is None, reason="needs uv, which `make test` installs")
def test_the_demo_runs_from_a_wheel_with_only_its_declared_dependencies(model, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
    run(UV, "venv", "--quiet", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--quiet", "--python", "env", *tmp_path.glob("*.whl"))
    assert "links to it" in run(tmp_path / "env/bin/newsecho", "demo")
