import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.monitor.web.browser.fortnight import GAZETTE, deliveries
from tests.monitor.web.browser.reading import DESKTOP, QUIET
from tests.monitor.web.served import served

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("not installed: chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_tab(browser):
    """Opens tabs. The test fails if a script throws, the policy is broken, or another server is asked for anything."""
    tabs, faults = [], []

    def open_tab(**options):
        tab = browser.new_page(**{"locale": "en-GB", "timezone_id": "UTC"} | DESKTOP | options)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda asked: re.match(r"(blob:)?http://127\.0\.0\.1:", asked.url) or faults.append(asked))
        tabs.append(tab)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert faults == []


@pytest.fixture
def tab(open_tab):
    return open_tab()


@pytest.fixture(scope="package")
def fortnight(tmp_path_factory):
    """A monitor that has seen the invented fortnight. Tests leave it as they found it."""
    with served(tmp_path_factory.mktemp("fortnight")) as page:
        for posts, articles in deliveries():
            page.deliver(posts, articles)
        page("settings", {"ours": [GAZETTE]})
        yield page
