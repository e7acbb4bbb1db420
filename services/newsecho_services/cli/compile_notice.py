"""Explaining the pause of a first run, before numba has cached its kernels."""

import functools
import sys

from numba.core import event

from newsecho_services.infra.console.terminal import complain


class _Notice(event.Listener):
    _given = False

    def on_start(self, _: event.Event) -> None:
        if not self._given and sys.stderr.isatty():
            complain("Compiling for this machine, on the first run only. It takes about half a minute.")
        self._given = True

    def on_end(self, _: event.Event) -> None:
        pass


@functools.cache
def announce_compiling() -> None:
    """From now on, say so on a terminal when numba first compiles."""
    event.register("numba:compile", _Notice())
