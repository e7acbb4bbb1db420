"""torch stays out of the process that matches, and FAISS out of torch's."""

import os
import subprocess
import sys

import pytest

from newsecho.core.child_process import ChildProcess
from newsecho.core.errors import ModelError, NewsechoError

HOST_PROGRAM = """
import os, sys
before = {name for name in os.environ if name.startswith("POT_")}
from newsecho import Matcher, distance
import newsecho.offline.alignment.unsupervised, newsecho.offline.evaluation.report, newsecho.vectors.encoder
assert "scipy.stats" not in sys.modules, "POT was imported before any solve"
from newsecho.transport.solver import solve
import numpy
assert solve(numpy.ones(1), numpy.ones(1), numpy.ones((1, 1)))[0] == 1
assert "torch" not in sys.modules
assert before == {name for name in os.environ if name.startswith("POT_")}

import ot, torch
half, costs = torch.full([2], 0.5), torch.tensor([[1.0, 2.0], [2.0, 3.0]], requires_grad=True)
assert ot.emd2(half, half, costs).requires_grad
assert solve(half.numpy(), half.numpy(), costs.detach().numpy())[0] == 2
"""


class Probe:
    def __init__(self, *modules):
        for module in modules:
            __import__(module)

    def has_imported(self, module):
        os.write(1, b"noise on standard output")
        return module in sys.modules

    def fail(self, error):
        raise error

    def die(self):
        os._exit(9)


def test_the_api_leaves_torch_alone_and_the_programs_own_pot_still_computes_on_it():
    pytest.importorskip("torch")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("POT_")}
    subprocess.run([sys.executable, "-c", HOST_PROGRAM], env=environment, check=True)


def test_torchs_process_has_no_faiss():
    pytest.importorskip("torch")
    child = ChildProcess("Probing")
    child.create("tests.test_isolation:Probe", "newsecho.offline.alignment.adversarial", "newsecho.vectors.torch_model")
    assert (child.call("has_imported", "torch"), child.call("has_imported", "faiss")) == (True, False)


def test_a_childs_failure_or_death_is_an_error_with_the_cause():
    child = ChildProcess("Probing")
    child.create("tests.test_isolation:Probe")
    with pytest.raises(ModelError, match=r"^no weights$"):
        child.call("fail", ModelError("no weights"))
    with pytest.raises(NewsechoError, match="KeyError: 'layer'"):
        child.call("fail", KeyError("layer"))
    with pytest.raises(NewsechoError, match=r"Probing stopped.*status 9"):
        child.call("die")
