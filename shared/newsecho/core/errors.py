"""Failures that a user can act on."""

import importlib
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
        raise NewsechoError(
            f"{purpose} needs {error.name}, which is not installed. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from error
