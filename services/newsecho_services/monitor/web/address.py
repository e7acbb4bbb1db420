"""Where the page listens."""

import ipaddress
from dataclasses import dataclass, field

from newsecho.core.errors import InputError

TOKEN_VARIABLE = "NEWSECHO_PAGE_TOKEN"
USUAL_PORT = 8765
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class PageAddress:
    """Raises InputError if other machines could reach the page without a long enough token."""

    host: str = "127.0.0.1"
    # None is the usual port, or any if that one is taken.
    port: int | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise InputError(f"A page on {self.host!r} is open to other machines, so it needs {TOKEN_VARIABLE}.")
        if self.token is not None and not (len(self.token) >= _SHORTEST_TOKEN and self.token.isascii()):
            raise InputError(f"{TOKEN_VARIABLE} needs {_SHORTEST_TOKEN} or more ASCII characters.")


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach it. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
