"""The report, for the page's button."""

from aiohttp import web

from newsecho.formats.dates import parse_zone
from newsecho_services.monitor.answers.requests import PeriodQuery
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.report.document import make_report
from newsecho_services.monitor.web.parameters import query_of


class ReportQuery(PeriodQuery, frozen=True):
    """A period, and the time zone in which the report gives its times."""

    timezone: str = "UTC"


def report_route(queries: Queries) -> web.RouteDef:
    """GET /api/report, which answers with the file."""

    async def download(request: web.Request) -> web.Response:
        query = query_of(request, ReportQuery)
        try:
            zone = parse_zone(query.timezone)
        except ValueError as error:
            raise web.HTTPBadRequest(text=f"timezone: {error}.") from None
        report = make_report(queries, query, zone)
        headers = {"Content-Disposition": f'attachment; filename="{report.filename}"'}
        return web.Response(text=report.html, content_type="text/html", headers=headers)

    return web.get("/api/report", download)
