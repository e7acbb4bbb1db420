"""Where mail is handed over, and who sends it, as users write them."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from newsecho.core.errors import InputError

PASSWORD_VARIABLE = "NEWSECHO_SMTP_PASSWORD"

_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
# No name, comment, quotes or encoded word, so that an address can be nothing else in a header or a command.
_ADDRESS = re.compile(r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(?:\.[\w-]+)*", re.ASCII)
_LONGEST_ADDRESS = 254


def check_address(address: str) -> str:
    """The address, if it is one. Raises InputError otherwise."""
    if len(address) > _LONGEST_ADDRESS or not _ADDRESS.fullmatch(address):
        raise InputError(f"{address!r:.80} is not one plain mail address, such as desk@gazette.example.")
    return address


@dataclass(frozen=True)
class MailServer:
    """`scheme` is smtp for STARTTLS, smtps for TLS from the start, or smtp+plain for neither."""

    scheme: str
    host: str
    port: int
    sender: str
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    @classmethod
    def from_url(cls, url: str, sender: str | None, password: str | None) -> Self:
        """The sender may be left out if the user's name is an address. Raises InputError, without quoting the URL."""
        try:
            parts = urlsplit(url)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port or _PORTS[parts.scheme]
            if not host or parts.scheme not in _PORTS or parts.path.strip("/") or parts.query:
                raise ValueError
        except (ValueError, KeyError):
            raise InputError(
                "--smtp is like smtp://USER@HOST:PORT, or starts with smtps:// or smtp+plain://."
            ) from None
        user = unquote(parts.username or "") or None
        if parts.password is not None:
            raise InputError(f"--smtp takes no password. Put it in the environment variable {PASSWORD_VARIABLE}.")
        if user and parts.scheme == "smtp+plain":
            raise InputError("smtp+plain:// would send the password in the clear. Use smtp:// or smtps://.")
        if user and not password:
            raise InputError(f"--smtp names a user, whose password must be in the variable {PASSWORD_VARIABLE}.")
        if not (sender or "@" in (user or "")):
            raise InputError("Give --mail-from, the address that mail comes from.")
        return cls(parts.scheme, host, port, check_address(sender or user or ""), user, password if user else None)
