"""Reading a request's parameters and body. Whatever is not known is refused."""

import asyncio
from collections.abc import Collection
from typing import TypeVar

import msgspec
from aiohttp import web

_Request = TypeVar("_Request", bound=msgspec.Struct)

_LARGEST_BODY = 256 * 1024
# A sender that has stalled must not keep its place among the requests in hand.
_SECONDS_FOR_A_BODY = 60


class NoQuery(msgspec.Struct, forbid_unknown_fields=True):
    """For the routes that take no parameter."""


def query_of(request: web.Request, kind: type[_Request], refused: Collection[str] = ()) -> _Request:
    """The parameters, of which an empty one counts as left out. Only those that are tuples in `kind` may repeat."""
    repeats = {
        field.encode_name: field.default == () for field in msgspec.structs.fields(kind) if field.name not in refused
    }
    given: dict[str, object] = {}
    for name in dict.fromkeys(request.query):
        values = list(filter(None, request.query.getall(name)))
        if name not in repeats:
            known = f"This takes {', '.join(repeats)}." if repeats else "This takes none."
            raise web.HTTPBadRequest(text=f"Unknown parameter {name!r:.40}. {known}")
        if len(values) > 1 and not repeats[name]:
            raise web.HTTPBadRequest(text=f"{name} is given more than once.")
        if values:
            given[name] = values if repeats[name] else values[0]
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise web.HTTPBadRequest(text=str(error)) from None


async def body_of(request: web.Request, kind: type[_Request]) -> _Request:
    """The JSON body of a request that takes no parameter."""
    body = await json_bytes_of(request, _LARGEST_BODY)
    try:
        return msgspec.json.decode(body, type=kind)
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None


async def json_bytes_of(request: web.Request, largest: int) -> bytes:
    """The same before it is decoded. It is refused past `largest` bytes, once any compression is undone."""
    query_of(request, NoQuery)
    # A form on another site cannot send this type.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
    if (request.content_length or 0) > largest:
        raise _too_large(largest)
    body = bytearray()
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY):
            async for part in request.content.iter_any():
                body += part
                if len(body) > largest:
                    raise _too_large(largest)
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"The body did not arrive within {_SECONDS_FOR_A_BODY} s.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise web.HTTPBadRequest(text="The body is cut short, or is not in its Content-Encoding.") from None
    return bytes(body)


def _too_large(largest: int) -> web.HTTPError:
    return web.HTTPRequestEntityTooLarge(largest, 0, text=f"The size of the body can be {largest:,} bytes at most.")
