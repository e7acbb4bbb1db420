import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from newsecho.core.records import Post
from tests.monitor.made_up import at
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, RATES_TITLE, scripted_day
from tests.monitor.web.browser.fortnight import ARK, GAZETTE, SUMMIT
from tests.monitor.web.browser.reading import DESKTOP, PHONE, assert_usable, button, link, story_url
from tests.monitor.web.served import served

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> <b>&copy;</b>'
SCRIPT_LINK = "javascript:window.ran=1"


@pytest.mark.parametrize("screen", [DESKTOP, PHONE | {"color_scheme": "dark"}], ids=["desktop", "dark phone"])
def test_each_view_shows_its_figures_fits_the_screen_and_is_accessible(open_tab, fortnight, screen):
    tab = open_tab(**screen)
    for address, place, text in (
        (fortnight.url, "#stories", ARK),
        (story_url(fortnight, DAM_TITLE), "#posts", "@valleywatch"),
        (story_url(fortnight, DAM_TITLE, tab="people"), "table", "56,000"),
        (f"{fortnight.url}#view=outlets&last=7d", "table[aria-label=Outlets]", GAZETTE),
        (f"{fortnight.url}#view=ours&from=2026-05-13&to=2026-05-19", "#missed", SUMMIT),
        (f"{fortnight.url}#view=compare", ".legend", DAM_TITLE),
        (f"{fortnight.url}#view=alerts", "#alerts", "taking-off"),
        (f"{fortnight.url}#view=sources", "main", "This is a replay"),
    ):
        tab.goto(address)
        expect(tab.locator(place)).to_contain_text(text)
        expect(tab.locator(place)).to_be_visible()
        assert_usable(tab)
    tab.get_by_role("link", name="Try").click()
    tab.locator("#try-text").fill(DAM_POSTS[0])
    button(tab, "Match").click()
    expect(tab.locator("#candidates li").first).to_contain_text(DAM_TITLE)
    assert_usable(tab)


def test_markup_and_script_links_stay_text(tab, tmp_path):
    title, text = f"{DAM_TITLE} {MARKUP}", f"{DAM_POSTS[0]} {DAM_POSTS[1]} {DAM_POSTS[2]} {MARKUP} {SCRIPT_LINK}"
    article = replace(scripted_day().wire_copies[0], title=title, url=SCRIPT_LINK, source=MARKUP, extra={"a": MARKUP})
    posts = [Post(f"{MARKUP}{n}", text, at(510), author=f"{MARKUP}{n}", permalink=SCRIPT_LINK) for n in range(10)]

    def shows_markup(*places):
        for place in places:
            expect(tab.locator(place).first).to_contain_text(MARKUP)
        assert tab.locator("main img, main script, main b, [href^=javascript]").count() == 0

    with served(tmp_path) as page:
        page.deliver(posts, [article])
        page("settings", {"ours": [MARKUP]})
        # The page must be safe without its content security policy too.
        tab.route(page.url, lambda route: route.fulfill(body=page.call("")[2], content_type="text/html"))
        tab.goto(page.url)
        expect(tab.locator("#posts .text").first).to_have_text(text)
        button(tab, "Why").first.click()
        shows_markup("#stories .title", "#story-title", ".field", ".outlet", "#posts .author", "#posts blockquote")
        for name, place in (
            ("People", "tbody .author"),
            ("Outlets", "[aria-label=Outlets] tbody"),
            ("Ours", "#ours"),
            ("Compare", ".legend"),
            ("Alerts", "#alerts"),
        ):
            link(tab, name).click()
            shows_markup(place)
        link(tab, "Try a text").click()
        tab.locator("#try-text").fill(text)
        button(tab, "Match").click()
        shows_markup("#candidates .text")
        assert tab.evaluate("window.ran") is None


def test_a_phone_signs_in_shows_one_pane_at_a_time_and_gets_the_report(open_tab, tmp_path):
    day, token, tab = scripted_day(), "an-invented-token-for-tests", open_tab(**PHONE)
    with served(tmp_path, token) as page:
        page.deliver([replace(post, author="x" * 200) for post in day.morning], day.news)
        tab.goto(page.url)
        for attempt, shown in (("wrong", "That token is not right."), (token, "Spreading now")):
            tab.locator("#token").fill(attempt)
            button(tab, "Open").click()
            expect(tab.get_by_text(shown)).to_be_visible()
        expect(tab.locator("#pane")).to_be_hidden()
        tab.locator("#stories").get_by_text(RATES_TITLE).click()
        expect(tab.locator("#story-title")).to_have_text(RATES_TITLE)
        expect(tab.locator("#list")).to_be_hidden()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        tab.get_by_role("link", name="All stories").click()
        expect(tab.locator("#stories a", has_text=RATES_TITLE)).to_be_focused()

        tab.get_by_label("Period").select_option("24h")
        expect(tab.locator("#period")).to_contain_text("4 May 2026")
        with tab.expect_request("**/api/report?last=24h&timezone=UTC"), tab.expect_download() as report:
            button(tab, "Report").click()
        assert report.value.suggested_filename.endswith(".html")
        assert RATES_TITLE in report.value.path().read_text()


def test_an_address_that_makes_no_sense_says_why_and_offers_a_way_out(tab, fortnight):
    for nonsense in ("last=soon", "from=never&to=", "order=loudest", "offset=-1", "view=compare&last=0"):
        tab.goto(f"{fortnight.url}#{nonsense}")
        expect(tab.locator("#notices")).to_contain_text("This view could not be shown.")
        link(tab, "Start again").click()
        expect(tab.locator("#stories")).to_contain_text(DAM_TITLE)
