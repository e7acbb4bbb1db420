"""Failures that a user can act on."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path
from types import ModuleType


class NewsechoError(Exception):
    """A failure whose message names the place, the cause and, where there is one, the remedy."""


class InputError(NewsechoError):
    """A file, a record or a setting cannot be used."""


class ModelError(NewsechoError):
    """A model, or a file tied to one, cannot be loaded or does not fit the rest."""


class SolveError(NewsechoError):
    """The transport solver did not reach the optimum."""


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import the module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise _not_installed(error.name, extra, purpose) from error


def require_installed(*packages: str, extra: str, purpose: str) -> None:
    """As `require`, for packages that must stay out of this process."""
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise _not_installed(package, extra, purpose)


def how_to_install(extra: str) -> str:
    """The end of a sentence that says how to add one of newsecho's extras."""
    return f"run this in the project's folder: {install_command(f'.[{extra}]')}"


def install_command(requirement: str) -> str:
    """The command that installs into the running environment. One that uv has made, as `make` does, has no pip."""
    python = f'"{sys.executable}"' if os.name == "nt" else shlex.quote(sys.executable)
    if importlib.util.find_spec("pip"):
        return f'{python} -m pip install "{requirement}"'
    own_uv = Path(sys.prefix).parent / ".tools" / "bin" / "uv"
    uv = shlex.quote(str(own_uv)) if own_uv.is_file() else "uv"
    # `make` installs the project in place, and a plain install would swap that for a copy.
    editable = "-e " if requirement.startswith(".") else ""
    return f'{uv} pip install --python {python} {editable}"{requirement}"'


def _not_installed(package: str | None, extra: str, purpose: str) -> NewsechoError:
    return NewsechoError(f"{purpose} needs {package}, which is not installed. To add it, {how_to_install(extra)}")
