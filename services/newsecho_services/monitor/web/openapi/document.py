"""Making the document. Its schemas come from the types by which requests are checked."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from aiohttp import web

from newsecho_services.monitor.answers.shapes.common import Error
from newsecho_services.monitor.web.address import TOKEN_VARIABLE
from newsecho_services.monitor.web.openapi.operations import OPERATIONS, Operation
from newsecho_services.monitor.web.parameters import NoQuery, query_of

_Schema = dict[str, Any]

_JSON = "application/json"
_ERRORS = {
    400: "A parameter or the body is wrong.",
    401: "The token is missing or wrong.",
    403: "With no token set, the request is from another site, or names a host that is not this machine.",
    404: "What it names has expired or never was.",
    408: "The body took too long to arrive.",
    409: "This run stores no records.",
    413: "The body is too large, or has too many records.",
    415: "The body is not sent as JSON.",
    429: "Too many requests are in hand. Try again after Retry-After seconds.",
    503: "The disk or Kafka has failed.",
}
_OF_EVERY_ROUTE, _OF_A_BODY = (400, 401, 403, 404, 503), (408, 413, 415)


def document_route() -> web.RouteDef:
    """GET /api/openapi.json."""

    async def send(request: web.Request) -> web.Response:
        query_of(request, NoQuery)
        return web.Response(body=_encoded(), content_type=_JSON)

    return web.get("/api/openapi.json", send)


@cache
def _encoded() -> bytes:
    given = (kind for one in OPERATIONS.values() for kind in (one.body, one.answer))
    kinds = list(dict.fromkeys([Error, *(kind for kind in given if not isinstance(kind, str | None))]))
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, references, strict=True))
    paths: dict[str, _Schema] = {}
    for route, operation in OPERATIONS.items():
        method, path = route.lower().split()
        paths.setdefault(path, {})[method] = _operation(method, path, operation, schemas)
    token = {"type": "http", "scheme": "bearer", "description": f"Needed if the server has {TOKEN_VARIABLE} set."}
    errors = {
        str(status): {"description": cause, "content": {_JSON: {"schema": schemas[Error]}}}
        for status, cause in _ERRORS.items()
    }
    document = {
        "openapi": "3.1.0",
        "info": {"title": "newsecho", "version": version("newsecho")},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {"schemas": components, "responses": errors, "securitySchemes": {"token": token}},
    }
    return msgspec.json.encode(document)


def _operation(method: str, path: str, operation: Operation, schemas: dict[Any, _Schema]) -> _Schema:
    answer, is_open = operation.answer, path == "/healthz"
    content = {answer: {}} if isinstance(answer, str) else {_JSON: {"schema": schemas[answer]}}
    errors = (
        [403] if is_open else sorted([*_OF_EVERY_ROUTE, *(_OF_A_BODY if operation.body else ()), *operation.errors])
    )
    in_path = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}] if "{id}" in path else []
    described: _Schema = {
        "operationId": "_".join([method, *re.findall(r"\w+", path.removeprefix("/api"))]),
        "summary": operation.summary,
        "parameters": [*in_path, *_parameters(operation)],
        "responses": {
            "200": {"description": "Done.", "content": content},
            **{str(status): {"$ref": f"#/components/responses/{status}"} for status in errors},
        },
    }
    if operation.body:
        described["requestBody"] = {"required": True, "content": {_JSON: {"schema": schemas[operation.body]}}}
    if is_open:
        described["security"] = []
    return described


def _parameters(operation: Operation) -> list[_Schema]:
    properties = msgspec.json.schema(operation.query)["$defs"][operation.query.__name__]["properties"]
    return [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in properties.items()
        if name not in operation.refused
    ]
