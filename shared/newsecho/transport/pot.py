"""POT, the optimal transport library, imported without the frameworks that it can compute on."""

import functools
import importlib
import os
import sys
import threading
from types import ModuleType

# POT imports each of these that is installed. torch costs seconds and 500 MB, and brings a second OpenMP.
_SWITCHES = [f"POT_BACKEND_DISABLE_{backend}" for backend in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW")]
_IMPORTING = threading.Lock()


@functools.cache
def pot() -> ModuleType:
    """The `ot` package. It is imported at the first solve, to spare a second in commands that solve nothing."""
    with _IMPORTING:
        return _import_for_numpy()


@functools.cache
def _import_for_numpy() -> ModuleType:
    """Leaves the environment and `sys.modules` as they were, so a program's own `import ot` gets every backend."""
    if "ot" in sys.modules:
        return sys.modules["ot"]
    unset = [switch for switch in _SWITCHES if switch not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        return importlib.import_module("ot")
    finally:
        for switch in unset:
            del os.environ[switch]
        for name in list(sys.modules):
            if name.partition(".")[0] == "ot":
                del sys.modules[name]
