"""Failures that a user can act on."""


class NewsechoError(Exception):
    """A failure whose message names the place, the cause and, where there is one, the remedy."""


class InputError(NewsechoError):
    """A file, a record or a setting cannot be used."""


class ModelError(NewsechoError):
    """A model, or a file tied to one, cannot be loaded or does not fit the rest."""


class SolveError(NewsechoError):
    """The transport solver did not reach the optimum."""
