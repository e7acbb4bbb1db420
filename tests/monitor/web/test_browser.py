import os
import re
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from newsecho import Bridging
from newsecho.core.records import Post
from newsecho.stages.setup import Setup
from tests.alignment.test_matching_across import NEWS, foreign, spaces  # noqa: F401
from tests.monitor.made_up import at
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, RATES_TITLE, SECRET, scripted_day
from tests.monitor.web.client import page_of
from tests.monitor.web.served import served
from tests.services.deployment import Service

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> <b>&amp;</b>'
SCRIPT_LINK = "javascript:window.ran=1"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("not installed: chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def tab(browser):
    """Fails the test if a script throws, or the page asks anything of another server."""
    tab, faults = browser.new_page(locale="en-GB", timezone_id="UTC"), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: re.match(r"(blob:)?http://127\.0\.0\.1:", request.url) or faults.append(request))
    yield tab
    tab.close()
    assert faults == []


def test_an_analyst_reads_marks_and_exports_and_a_deleted_post_disappears(tab, tmp_path):
    day = scripted_day()
    with served(tmp_path) as page:
        tab.goto(page.url)
        expect(tab.locator("#list-note")).to_contain_text("No match yet")
        page.deliver(day.morning + day.burst, day.news)
        expect(tab.locator("#stories li").first).to_contain_text(re.compile(f"{DAM_TITLE}.*taking-off.*5 outlets"))
        expect(tab.locator(".articles li")).to_have_count(5)

        tab.get_by_role("button", name="Earliest").click()
        first = tab.locator("#posts li[data-post=early-0]")
        expect(first).to_contain_text("1.3 h before the article")
        expect(tab.locator("#posts li[data-post=burst-3]")).to_contain_text(SECRET)
        if not first.locator("details[open]").count():
            first.get_by_text("Why").click()
        first.locator(".text mark", has_text="Kestrel").hover()
        expect(first.locator("blockquote .lit").first).to_have_text("Kestrel")

        for post, label in (("burst-3", "Right"), ("early-0", "Wrong")):
            button = tab.locator(f"#posts li[data-post={post}]").get_by_role("button", name=label)
            button.click()
            expect(button).to_have_attribute("aria-pressed", "true")
        assert (tmp_path / "marks/qrels.tsv").read_text() == "burst-3\tdam-0\t1\nearly-0\tdam-0\t0\n"

        page.deliver(day.aftermath, [])
        expect(tab.locator("body")).not_to_contain_text(SECRET)
        assert SECRET not in (tmp_path / "marks/posts.jsonl").read_text()
        page.deliver([Post("newest", DAM_POSTS[0], at(601))], [])
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Export CSV").click()
        assert len(download.value.path().read_text().splitlines()) == 1 + page.story(DAM_TITLE)["posts"] < 1 + 31


def test_a_mark_that_cannot_be_saved_says_why_and_is_not_shown_as_made(tab, tmp_path):
    day = scripted_day()
    with served(tmp_path) as page:
        page.deliver(day.burst, day.news)
        (tmp_path / "marks/.qrels.tsv.draft").mkdir(parents=True)
        tab.goto(page.url)
        button = tab.locator("#posts li").first.get_by_role("button", name="Right")
        button.click()
        expect(tab.locator("#notice")).to_contain_text(f"Cannot save the marks in {tmp_path}")
        assert (page("status")["marks"], len(list((tmp_path / "marks").iterdir()))) == (0, 1)
        (tmp_path / "marks/.qrels.tsv.draft").rmdir()
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")


def test_markup_and_script_links_stay_text(tab, tmp_path):
    day = scripted_day()
    article = replace(day.wire_copies[0], title=f"{DAM_TITLE} {MARKUP}", url=SCRIPT_LINK, source=MARKUP)
    text = f"{DAM_POSTS[0]} {DAM_POSTS[1]} {DAM_POSTS[2]} {MARKUP} {SCRIPT_LINK}"
    with served(tmp_path) as page:
        page.deliver([Post(f"{MARKUP}{n}", text, at(510), author=f"{MARKUP}{n}") for n in range(10)], [article])
        # The page must be safe without its content security policy too.
        tab.route(page.url, lambda route: route.fulfill(body=page.call("")[2], content_type="text/html"))
        tab.goto(page.url)
        expect(tab.locator("#posts .text").first).to_have_text(text.replace("&amp;", "&"))
        for place in ("#stories .title", "#summary h2", ".articles .outlet", "#posts .author", "#posts blockquote"):
            expect(tab.locator(place).first).to_contain_text(MARKUP)
        tab.locator("#summary h2").click()
        tab.get_by_role("link", name="Alerts").click()
        expect(tab.locator("#alert-list")).to_contain_text(MARKUP)
        tab.get_by_role("link", name="Try a text").click()
        tab.locator("#try-text").fill(text)
        tab.get_by_role("button", name="Match", exact=True).click()
        expect(tab.locator("#candidates .text")).to_have_text(text)
        assert tab.locator("main img, main script, main b, [href^=javascript]").count() == 0
        assert tab.evaluate("window.ran") is None


def test_a_text_is_tried_in_the_language_chosen(tab, tmp_path, spaces):  # noqa: F811
    english, routes, _ = spaces
    with served(tmp_path / "state", setup=Setup.load(english, bridging=Bridging(routes))) as page:
        page.deliver([], NEWS)
        tab.goto(f"{page.url}#view=try")
        tab.locator("#try-text").fill(foreign(NEWS[3].title, "pt"))
        # The same spellings mean the article before in the other language.
        for language, article in (("pt", NEWS[3]), ("es", NEWS[2])):
            tab.get_by_label("Language").select_option(language)
            tab.get_by_role("button", name="Match", exact=True).click()
            expect(tab.locator("#candidates li").first).to_contain_text(re.compile(f"^match.*{article.title}"))


def test_a_phone_signs_in_and_shows_one_pane_at_a_time(tab, tmp_path):
    day, token = scripted_day(), "an-invented-token-for-tests"
    tab.set_viewport_size({"width": 360, "height": 700})
    with served(tmp_path, token) as page:
        page.deliver([replace(post, author="x" * 200) for post in day.morning], day.news)
        tab.goto(page.url)
        for attempt, shown in (("wrong", "That token is not right."), (token, "Spreading now")):
            tab.locator("#token").fill(attempt)
            tab.get_by_role("button", name="Open").click()
            expect(tab.get_by_text(shown)).to_be_visible()
        expect(tab.locator("#pane")).to_be_hidden()
        tab.locator("#stories").get_by_text(RATES_TITLE).click()
        expect(tab.locator("#summary h2")).to_have_text(RATES_TITLE)
        expect(tab.locator("#list")).to_be_hidden()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        tab.get_by_role("link", name="All stories").click()
        expect(tab.locator("#list")).to_be_visible()


def test_the_demo_shows_the_sample_and_says_when_it_has_stopped(tab, tmp_path):
    demo = Service(["demo", "--web", "--port", "0"], os.environ, tmp_path / "log")
    try:
        tab.goto(page_of(demo).url)
        expect(tab.locator("#stories li").first).to_contain_text(re.compile("Harbour Bridge.*taking-off.*4 outlets"))
    finally:
        assert demo.stop() == 0
    expect(tab.locator("#notice")).to_contain_text("not answering")
