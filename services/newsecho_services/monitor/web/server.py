"""Serving the page."""

import contextlib
import logging
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from newsecho.core.errors import InputError, NewsechoError
from newsecho_services.infra.health import log
from newsecho_services.monitor.queries import NotFoundError, Queries
from newsecho_services.monitor.web.access import add_headers, guard
from newsecho_services.monitor.web.address import USUAL_PORT, PageAddress
from newsecho_services.monitor.web.api import Api
from newsecho_services.monitor.web.downloads import Downloads
from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.openapi.document import document_route
from newsecho_services.monitor.web.records_api import RecordsApi
from newsecho_services.monitor.web.report import report_route
from newsecho_services.monitor.web.text_matcher import TextMatcher

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SERVER_LOG = logging.getLogger("newsecho.page")


def application_of(queries: Queries, text_matcher: TextMatcher, token: str | None, intake: Intake) -> web.Application:
    """All the routes, behind the rules of access."""
    application = web.Application(middlewares=[guard(token), _explain_failures])
    application.on_response_prepare.append(add_headers)
    application.add_routes([*Api(queries, text_matcher).routes(), *Downloads(queries).routes(), report_route(queries)])
    application.add_routes([*RecordsApi(text_matcher, intake).routes(), document_route()])
    application.router.add_get("/healthz", _health, name="health")
    application.router.add_get(r"/{name:((\w+/)?\w+\.(html|js|css|svg))?}", _static, name="static")
    return application


@contextlib.asynccontextmanager
async def serving(
    queries: Queries, text_matcher: TextMatcher, address: PageAddress, intake: Intake | None = None
) -> AsyncIterator[str]:
    """Serve the page for as long as the block runs, and give its URL. With no `intake`, it stores no records."""
    if intake is None:
        intake = Intake()
        intake.has_news.set()
    application = application_of(queries, text_matcher, address.token, intake)
    _SERVER_LOG.addFilter(_is_our_fault)
    runner = web.AppRunner(application, access_log=None, logger=_SERVER_LOG, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, address)
        host = f"[{address.host}]" if ":" in address.host else address.host
        yield f"http://{host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The sender of a malformed request is told so. aiohttp's traceback would quote it, with its posts or token."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


@web.middleware
async def _explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except NotFoundError as error:
        raise web.HTTPNotFound(text=str(error)) from None
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except NewsechoError as error:
        log.error("%s", error)
        raise web.HTTPServiceUnavailable(text=str(error)) from None


async def _listen(runner: web.AppRunner, address: PageAddress) -> None:
    for port in (USUAL_PORT, 0) if address.port is None else (address.port,):
        try:
            return await web.TCPSite(runner, address.host, port).start()
        except OSError as error:
            cause = error
    raise NewsechoError(f"Cannot serve the page on {address.host}:{port}: {cause.strerror}. See --host and --port.")


async def _health(_: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


async def _static(request: web.Request) -> web.Response:
    path = _STATIC / (request.match_info["name"] or "index.html")
    if not path.is_file():
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")
