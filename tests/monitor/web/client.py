"""Calling the page's API."""

import json
import re
import urllib.error
import urllib.request

from tests.services.deployment import wait_for


class Client:
    def __init__(self, url):
        self.url = url

    def call(self, path, body=None, method=None, **headers):
        """The status, the headers and the body."""
        headers = {"Content-Type": "application/json"} | {key.replace("_", "-"): one for key, one in headers.items()}
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            response = urllib.request.urlopen(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def __call__(self, path, body=None, method=None):
        status, _, answer = self.call(f"api/{path}", body, method)
        assert status == 200, answer
        return json.loads(answer)

    def story(self, title):
        [row] = [row for row in self("stories")["stories"] if row["title"] == title]
        return self(f"stories/{row['id']}")

    def counts(self):
        """In the form of the scripted day's `EXPECTED`."""
        stories = [self(f"stories/{row['id']}") for row in self("stories")["stories"]]
        return {one["title"]: {key: one[key] for key in ("posts", "authors", "by_link", "outlets")} for one in stories}


def page_of(service):
    """A client of a running command's page."""

    def announced():
        service.check_running()
        return re.findall(r"page is at (http://\S+/)", service.output())

    return Client(wait_for(announced, "the page")[-1])
