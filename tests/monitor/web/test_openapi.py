import json
import re
from unittest.mock import Mock

import pytest
from openapi_schema_validator import OAS31Validator, oas31_format_checker
from openapi_spec_validator import validate

from newsecho_services.monitor.web.intake import Intake
from newsecho_services.monitor.web.server import application_of
from tests.monitor.made_up import default_setup
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, scripted_day
from tests.monitor.web.served import served
from tests.topics import town


class Checked:
    """A client that holds each request and answer to the served document, and allows no field that it omits."""

    def __init__(self, page):
        self._page, self.document, self.answered = page, page("openapi.json"), set()
        self.operations = {
            f"{method.upper()} {path}": operation
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }
        schemas = self.document["components"]["schemas"]
        self._strict = {"schemas": {name: one | {"additionalProperties": False} for name, one in schemas.items()}}

    def __call__(self, route, body=None, *, id="", query="", status=200):
        (method, path), operation = route.split(), self.operations[route]
        if status == 200 and body is not None:
            self._check(body, operation["requestBody"]["content"]["application/json"]["schema"])
        found, headers, answer = self._page.call(f"{path[1:].format(id=id)}?{query}", body, method)
        assert found == status, (route, answer)
        described = operation["responses"][str(status)]
        if "$ref" in described:
            described = self.document["components"]["responses"][described["$ref"].rpartition("/")[2]]
        if schema := described["content"][headers.get_content_type()].get("schema"):
            self._check(answer := json.loads(answer), schema)
        self.answered |= {route} if status == 200 else set()
        return answer

    def _check(self, value, schema):
        OAS31Validator(schema | {"components": self._strict}, format_checker=oas31_format_checker).validate(value)

    def get_all(self, ids, query=""):
        """Every GET that needs nothing but one of these ids, by the name of its list."""
        for route, operation in self.operations.items():
            names = [one["name"] for one in operation["parameters"]]
            given = "&".join(part for part in query.split("&") if part.partition("=")[0] in names)
            needs_story = re.search(r"api/(compare|people)", route) and "story=" not in given
            key = route.split("/")[2] if "{id}" in route else None
            if route.startswith("GET") and not needs_story and (key is None or key in ids):
                self(route, id=ids.get(key), query=given)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with served(tmp_path_factory.mktemp("state"), setup=default_setup().with_settings(verify=False)) as client:
        yield client


def test_the_document_is_valid_and_has_exactly_the_servers_routes(page):
    api = Checked(page)
    validate(api.document)
    routes = application_of(Mock(), Mock(), None, Intake()).router.routes()
    real = {f"{one.method} {one.resource.canonical}" for one in routes if one.method != "HEAD" and one.name != "static"}
    assert real == set(api.operations)


def test_each_route_takes_the_parameters_that_the_document_gives(page):
    api = Checked(page)
    for route, operation in api.operations.items():
        if route not in ("GET /healthz", "GET /metrics"):
            cause = api(route, id="none", query="unheard_of=1", status=400)["error"]
            names = [one["name"] for one in operation["parameters"] if one["in"] == "query"]
            assert cause.endswith(f"This takes {', '.join(names) or 'none'}."), route


def test_every_route_answers_as_the_document_says(page):
    api, day = Checked(page), scripted_day()
    api.get_all({})
    ids = {"watches": api("POST /api/watches", {"words": ["dam"]})["id"]}
    page.deliver(town.in_order(town.chatter(7), town.burst()), [])
    ids["topics"] = api("GET /api/topics")["topics"][0]["id"]
    api.get_all(ids)
    page.deliver([], [town.outage_article(425)])
    page.deliver(day.morning + day.burst + day.aftermath, day.news)

    article = {"id": "flood", "title": "River Wend bursts its banks and floods Port Alder", "extra": {"desk": "home"}}
    api("POST /api/articles", {"articles": [article, {"id": "empty"}]})
    api("POST /api/posts", {"posts": [{"id": "p", "text": DAM_POSTS[0], "created_at": "2026-05-05T09:00:00Z"}]})
    matched = api("POST /api/match", {"posts": [article["title"], {"id": "q", "text": "hello"}, {"id": "bad"}]})
    assert [len(matched[name]) for name in ("matches", "unmatched", "errors")] == [1, 1, 1]
    [candidate, *_] = api("POST /api/try", {"text": DAM_POSTS[0]})["candidates"]
    api("POST /api/settings", {"ours": [candidate["article"]["outlet"]]})
    ids["stories"] = page.story(DAM_TITLE)["id"]
    post = api("GET /api/stories/{id}/posts", id=ids["stories"])["posts"][0]
    mark = {"post_id": post["post_id"], "article_id": post["article"]["id"], "right": False, "move_to": "flood"}
    api("POST /api/marks", mark)
    api("GET /api/stories/{id}/posts", id=ids["stories"], query="order=wrong")
    rule = api("POST /api/rules", {"name": "talk", "kind": "watch", "min_authors": 2})
    api("PUT /api/rules/{id}", {"name": "talk", "kind": "watch", "paused": True}, id=rule["id"])
    assert api("POST /api/rules/preview", {"name": "any", "min_authors": 2})["alerts"]
    api("PUT /api/watches/{id}", {"name": "The dam", "words": ["dam"]}, id=ids["watches"])
    for period in "", "last=1h", "from=2020-01-01&to=2020-01-02":
        api.get_all(ids, f"{period}&story={ids['stories']}")
    api("DELETE /api/rules/{id}", id=rule["id"])
    api("DELETE /api/watches/{id}", id=ids["watches"])
    api("GET /api/watches/{id}", id=ids["watches"], status=404)
    api("POST /api/articles", {"articles": [{}] * 1001}, status=413)

    assert api.answered == set(api.operations)
