"""Reading a request's parameters and body. Whatever is not known is refused."""

from collections.abc import Collection
from typing import TypeVar

import msgspec
from aiohttp import web

_Request = TypeVar("_Request", bound=msgspec.Struct)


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
    query_of(request, NoQuery)
    # A form on another site cannot send this type.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (ValueError, RecursionError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None
