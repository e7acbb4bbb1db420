"""An object in a Python process of its own, which is where torch runs.

torch and FAISS each bundle an OpenMP runtime, and a process that loads both can crash on macOS.
`multiprocessing` would not do: its children inherit or re-import the calling program, and FAISS with it.
"""

import contextlib
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from typing import Any

from newsecho.core.errors import NewsechoError

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class ChildProcess:
    """Starts at once, and ends when it is closed or collected, or with this process."""

    def __init__(self, purpose: str) -> None:
        self._purpose, self._lock = purpose, threading.Lock()
        command = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._finalizer = weakref.finalize(self, _end, self._process)

    def create(self, class_name: str, *arguments: object) -> None:
        """Make the object, in place of any earlier one. Its class is named `module:Class`, and imported only there."""
        self._request(True, class_name, arguments)

    def call(self, method: str, *arguments: object) -> Any:
        """The result of the object's method. A failure is raised as `NewsechoError`."""
        return self._request(False, method, arguments)

    def close(self) -> None:
        """End the process."""
        self._finalizer()

    def _request(self, *request: object) -> Any:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            with self._lock:
                pickle.dump(request, requests)
                requests.flush()
                answer = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self._process.wait()
            raise NewsechoError(
                f"{self._purpose} stopped: its process ended with status {status}. It may have run out of memory."
            ) from None
        if isinstance(answer, NewsechoError):
            raise answer
        return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    # Leaving the block closes the pipes and waits.
    with contextlib.suppress(OSError), process:
        process.kill()


def serve() -> None:
    """The child's side: answers requests until its input is closed."""
    # Ctrl-C reaches both processes, and the parent's part is to end this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    held: object = None
    with contextlib.suppress(EOFError, BrokenPipeError), answers:
        while True:
            creates, name, arguments = pickle.load(sys.stdin.buffer)
            try:
                if creates:
                    held, answer = pkgutil.resolve_name(name)(*arguments), None
                else:
                    answer = getattr(held, name)(*arguments)
            except NewsechoError as error:
                answer = error
            except Exception as error:  # Unpickling one of torch's own errors would import torch in the parent.
                answer = NewsechoError(f"{name} failed: {type(error).__name__}: {error}")
                answer.add_note(traceback.format_exc())
            pickle.dump(answer, answers)
            answers.flush()
