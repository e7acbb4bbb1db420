import re
import shutil
from collections import defaultdict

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


@pytest.fixture(scope="package")
def spare_tabs(browser):
    """By their options. Opening a tab costs more than most tests do."""
    return defaultdict(list)


@pytest.fixture
def open_tab(browser, spare_tabs):
    """Opens tabs. The test fails if a script throws, the policy is broken, or another server is asked for anything."""
    tabs, faults = [], []
    checks = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        "request": lambda asked: re.match(r"(blob:)?http://127\.0\.0\.1:", asked.url) or faults.append(asked),
    }

    def open_tab(**choices):
        options = {"locale": "en-GB", "timezone_id": "UTC"} | DESKTOP | choices
        spare = spare_tabs[repr(options)]
        tab = spare.pop() if spare else browser.new_page(**options)
        for event, check in checks.items():
            tab.on(event, check)
        tabs.append((tab, spare))
        return tab

    yield open_tab
    for tab, spare in tabs:
        tab.unroute_all()
        tab.goto("about:blank")
        for event, check in checks.items():
            tab.remove_listener(event, check)
        spare.append(tab)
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
