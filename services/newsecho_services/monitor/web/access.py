"""Who may call the page.

With a token, every call to the API carries it in a header, which no other site can make a browser send. With
none, the page is on loopback, where the danger is a site open in the user's browser: it can send requests here,
or point its own name at this address.
"""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from newsecho_services.monitor.web.address import is_loopback

# These tell nothing of the state, and a probe of health can send no token.
_OPEN = ("static", "health")
_KEPT_HEADERS = ("Allow", "Retry-After", "WWW-Authenticate")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A browser's cache would keep deleted posts.
    "Cache-Control": "no-store",
}


def guard(token: str | None) -> Middleware:
    """Refuses the requests that may not be answered, and gives every error as JSON."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if token is None:
                _require_local_name(request)
            if request.match_info.route.name not in _OPEN:
                _require_token(request, token) if token else _require_same_origin(request)
            return await handler(request)
        except web.HTTPError as error:
            headers = {name: error.headers[name] for name in _KEPT_HEADERS if name in error.headers}
            return web.json_response({"error": error.text}, status=error.status, headers=headers)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    """Keep other sites and the browser's cache away from a response."""
    response.headers.update(_HEADERS)


def _require_local_name(request: web.Request) -> None:
    host = request.headers.get("Host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        raise web.HTTPForbidden(text="Without a token, the page answers only to localhost or a loopback address.")


def _require_same_origin(request: web.Request) -> None:
    own = f"http://{request.host}"
    site, origin = request.headers.get("Sec-Fetch-Site", "none"), request.headers.get("Origin", own)
    if site not in ("same-origin", "none") or origin != own:
        raise web.HTTPForbidden(text="Requests from other sites are refused.")


def _require_token(request: web.Request, token: str) -> None:
    given = request.headers.get("Authorization", "")
    if not (given.isascii() and hmac.compare_digest(given, f"Bearer {token}")):
        raise web.HTTPUnauthorized(
            text="Send the token as Authorization: Bearer.", headers={"WWW-Authenticate": "Bearer"}
        )
