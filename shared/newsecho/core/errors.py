"""Failures that a user can act on."""

import importlib.util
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


def _not_installed(package: str | None, extra: str, purpose: str) -> NewsechoError:
    return NewsechoError(
        f"{purpose} needs {package}, which is not installed. In the project's folder, run: pip install '.[{extra}]'"
    )
