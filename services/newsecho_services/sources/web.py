"""HTTP for the sources: bounded in time and size, and never led by a server to a private address."""

import asyncio
import contextlib
import ipaddress
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self, TypeVar

import aiohttp
from yarl import URL

from newsecho_services.infra.retry_after import retry_after

_Answer = TypeVar("_Answer")

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
_LONGEST_LINE = 4 << 20
_LONGEST_WAIT = 6 * 3600
# IPv6 ranges that stand for the IPv4 address in their last 32 bits.
_CARRYING_IPV4 = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96", "::/96")))


class SourceError(Exception):
    """A connection or a poll failed. `cause` is a metric's label; the message holds no URL, token or post."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class StatusError(SourceError):
    """Any answer from 300 up."""

    def __init__(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        super().__init__("rate_limit" if status == 429 else "http", f"the server answered HTTP {status}")
        self.status = status
        self.headers = headers
        self.body = body

    def asked_wait(self) -> float:
        """The seconds that the server asks us to stay away."""
        return retry_after(self.status, self.headers, _LONGEST_WAIT)


class _PrivateAddressError(OSError):
    pass


class Download(NamedTuple):
    """A whole answer, and the URL that gave it."""

    url: URL
    headers: Mapping[str, str]
    body: bytes


def is_public(host: str) -> bool:
    """Whether an IP address, or the IPv4 address that it carries, is on the open internet."""
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        carried = any(address in network for network in _CARRYING_IPV4)
        address = ipaddress.IPv4Address(address.packed[-4:]) if carried else address.sixtofour or address
    return address.is_global and not address.is_multicast


@contextlib.contextmanager
def as_source_errors(timeout_cause: str, timeout_message: str) -> Iterator[None]:
    """Turns the network's errors into `SourceError`. Their own messages may quote a URL or a response."""
    try:
        yield
    except TimeoutError:
        raise SourceError(timeout_cause, timeout_message) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, UnicodeError) as error:
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
        if isinstance(cause, _PrivateAddressError):
            raise SourceError("private_address", f"sent on to a private address: {cause}") from None
        reason = cause.strerror if isinstance(cause, OSError) else None
        raise SourceError("network", f"the connection failed: {reason or type(error).__name__}") from None


class HttpClient:
    """The hosts that the user named may be anywhere. Any other must be public, or in an allowed network."""

    def __init__(self, configured_urls: Iterable[str], allowed_networks: Iterable[str], user_agent: str) -> None:
        self._configured = {(url.host, url.port) for url in map(URL, configured_urls)}
        # A site at its usual port may send us from http to https.
        self._configured |= {(host, 443) for host, port in self._configured if port == 80}
        self.user_agent = user_agent
        self._allowed = [ipaddress.ip_network(network, strict=False) for network in allowed_networks]
        self.unguarded = _session(aiohttp.TCPConnector(limit=0), user_agent)
        self._guarded = _session(aiohttp.TCPConnector(limit=0, socket_factory=self._public_socket), user_agent)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.unguarded.close()
        await self._guarded.close()

    def session_for(self, url: URL) -> aiohttp.ClientSession:
        """Its requests raise `StatusError` rather than follow a redirect, so a token goes to one host only."""
        return self.unguarded if (url.host, url.port) in self._configured else self._guarded

    async def fetch(self, url: URL, headers: Mapping[str, str], deadline: float, most_bytes: int) -> Download:
        """Follows redirects, so `headers` must hold no secret. The deadline covers all of it."""
        async with within(deadline):
            return await following_redirects(url, lambda hop: self.get(hop, headers, most_bytes))

    async def get(self, url: URL, headers: Mapping[str, str], most_bytes: int) -> Download:
        """One request, to be made `within` a deadline. A redirect raises `StatusError`."""
        try:
            async with self.session_for(url).get(url, headers=headers) as response:
                return Download(url, response.headers, await read_body(response, most_bytes))
        except aiohttp.ClientError:
            raise
        except ValueError:
            raise SourceError("http", "the address cannot be sent in a request") from None

    def _public_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        # This is the very address about to be dialled, so DNS has no second chance to change its answer.
        family, kind, protocol, _, (host, *_) = target
        address = ipaddress.ip_address(host)
        if not (is_public(str(host)) or any(address in network for network in self._allowed)):
            raise _PrivateAddressError("--allow-address permits one")
        return socket.socket(family, kind, protocol)


@contextlib.asynccontextmanager
async def within(deadline: float) -> AsyncIterator[None]:
    """A download that raises `SourceError` if it fails, or takes more than that many seconds."""
    with as_source_errors("deadline", f"the download took more than {deadline:g} s"):
        async with asyncio.timeout(deadline):
            yield


async def following_redirects(url: URL, request: Callable[[URL], Awaitable[_Answer]]) -> _Answer:
    """What `request` gives for the URL, or for wherever its `StatusError` sends us on."""
    for _ in range(_MOST_REDIRECTS + 1):
        try:
            return await request(url)
        except StatusError as answer:
            url = _redirected(url, answer)
    raise SourceError("http", f"more than {_MOST_REDIRECTS} redirects")


async def read_body(response: aiohttp.ClientResponse, most_bytes: int) -> bytes:
    """The decompressed body. Raises `SourceError` as soon as it is too large."""
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > most_bytes:
            raise SourceError("too_large", f"the answer is over {most_bytes >> 20} MiB once decompressed")
    return bytes(body)


async def stream_lines(response: aiohttp.ClientResponse, silence: float) -> AsyncIterator[bytes]:
    """Whole lines, blank ones too. Raises TimeoutError when none comes for `silence` seconds."""
    rest = b""
    while True:
        lines: list[bytes] = []
        async with asyncio.timeout(silence):
            while not lines:
                if not (piece := await response.content.readany()):
                    return
                *lines, rest = (rest + piece).split(b"\n")
                if len(rest) > _LONGEST_LINE:
                    raise SourceError("too_large", f"a line is over {_LONGEST_LINE >> 20} MiB")
        for line in lines:
            yield line.rstrip(b"\r")


def _session(connector: aiohttp.TCPConnector, user_agent: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        headers={"User-Agent": user_agent},
        timeout=aiohttp.ClientTimeout(total=None),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_raise_for_status],
        # News sites send very long security policies.
        max_field_size=1 << 16,
    )


async def _raise_for_status(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    response = await send(request)
    if response.status < 300:
        return response
    async with response:
        body = await response.content.read(4096) if response.status >= 400 else b""
    raise StatusError(response.status, response.headers, body)


def _redirected(url: URL, answer: StatusError) -> URL:
    if answer.status not in _REDIRECTS:
        raise answer
    with contextlib.suppress(ValueError, KeyError):
        target = url.join(URL(answer.headers["Location"]))
        if target.scheme in ("http", "https") and target.host and target.port:
            return target
    raise SourceError("http", "a redirect leads to no web address")
