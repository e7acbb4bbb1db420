"""Packages that only an optional extra installs."""

import importlib
from types import ModuleType

from newsecho.errors import NewsechoError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import the module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise NewsechoError(
            f"{purpose} needs {error.name}, which is not installed. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from error
