import random
import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from wordfreq import top_n_list

from newsecho.monitor.rules import Rule
from newsecho.stages.pipeline import Mode
from tests.monitor.scripted_day import DAM_TITLE, scripted_day
from tests.monitor.web.browser.fortnight import ARK, CHEESE, SUMMIT, TRAM, WHALE, WIRE, article, links
from tests.monitor.web.browser.reading import PHONE, exported, figure, link
from tests.monitor.web.served import served

STORIES, POSTS = 55, 210


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """More stories, alerts and posts than fit on a page. Each story has an outlet and an alert of its own."""
    words = iter(random.Random(0).sample(top_n_list("en", 20_000)[5000:], 8 * STORIES))
    news = [article(f"a{n}", " ".join(next(words) for _ in range(8)), f"Outlet{n}", 0) for n in range(STORIES)]
    with served(tmp_path_factory.mktemp("crowd"), rules=[Rule("pair", min_authors=2)]) as page:
        page.deliver([post for one in news for post in links(one, POSTS if one is news[0] else 2, 1, 0.1)], news)
        yield page


def titles(tab):
    return tab.locator("#stories .title")


def test_the_order_and_search_survive_a_reload_going_back_and_sharing(open_tab, fortnight):
    tab = open_tab()
    tab.goto(fortnight.url)
    link(tab, "Most posts").click()
    tab.locator("#search").press_sequentially("gazette")
    expect(titles(tab)).to_have_text([re.compile(DAM_TITLE), ARK])
    address, other = tab.url, open_tab()

    def go_back():
        link(tab, "Outlets").click()
        expect(tab.locator("table")).to_be_visible()
        tab.go_back()

    for reader, arrive in ((tab, tab.reload), (tab, go_back), (other, lambda: other.goto(address))):
        arrive()
        expect(titles(reader)).to_have_text([re.compile(DAM_TITLE), ARK])
        expect(reader.locator("#search")).to_have_value("gazette")
        expect(link(reader, "Most posts")).to_have_attribute("aria-current", "true")
    tab.go_back()
    expect(tab.locator("#search")).to_have_value("")
    expect(titles(tab)).to_have_count(3)


def test_a_search_ignores_punctuation_and_the_kind_of_quote(tab, fortnight):
    tab.goto(fortnight.url)
    for words, found in (("Noah's", [ARK]), ("Lula,", [SUMMIT]), ('"has not been"', [ARK]), ("unicorn", [])):
        tab.locator("#search").fill(words)
        expect(titles(tab)).to_have_text(found)
    expect(tab.locator("#list")).to_contain_text("No story has those words.")


def test_the_stories_export_follows_the_search_and_the_order(tab, fortnight):
    for order, expected in (("total", [WHALE, "Kestrel"]), ("now", ["Kestrel", WHALE])):
        # The dam has 30 posts, as the whale has, until its last hours are left out.
        tab.goto(f"{fortnight.url}#search=herald&order={order}&from=2026-05-01&to=2026-05-19T10:00:00Z")
        expect(titles(tab)).to_contain_text(expected)
        assert [row["title"] for row in exported(tab, "Listed stories")] == titles(tab).all_inner_texts()


def test_a_period_is_chosen_in_local_days_goes_along_to_other_views_and_marks_its_estimates(open_tab, fortnight):
    tab = open_tab(timezone_id="America/Sao_Paulo")
    tab.goto(fortnight.url)
    tab.get_by_label("Period").select_option("7d")
    expect(titles(tab)).to_have_count(4)
    tab.get_by_label("Period").select_option("dates")
    tab.get_by_label("From").fill("2026-05-05")
    tab.get_by_label("To", exact=True).fill("2026-05-06")
    expect(titles(tab)).to_have_text([TRAM, CHEESE])
    expect(tab.locator("#period")).to_have_text(re.compile("5 May 2026.*00:00.*7 May 2026.*00:00 GMT-3"))
    expect(figure(tab, "posts")).to_have_text("20")
    expect(figure(tab, "authors")).to_have_text(re.compile("≈(19|20|21)"))
    expect(tab.locator("#story")).to_contain_text(re.compile("An estimate.*No such post of this period is kept"))
    expect(tab.locator("#summary")).to_contain_text("First post of the period in the hour from")
    link(tab, "Outlets").click()
    expect(tab.locator("tbody th").first).to_have_text(WIRE)
    expect(figure(tab, "posts")).to_contain_text("28")


def test_every_story_alert_outlet_and_post_can_be_reached(tab, crowd):
    for address, items, name, total in (
        ("", "#stories a", "id", STORIES),
        ("view=alerts", "#alerts a", "href", STORIES),
        ("view=outlets", "tbody th a", "href", STORIES),
        (f"order=total&sort=earliest&skip={POSTS - 50}", "#posts > li", "data-post", 50),
    ):
        tab.goto(f"{crowd.url}#{address}")
        seen, pager = [], tab.locator(".pager").last if name == "data-post" else tab.locator(".pager").first
        while True:
            expect(pager).to_contain_text(f"{(POSTS - 50 if name == 'data-post' else 0) + len(seen) + 1}–")
            expect(tab.locator(items).first).to_be_visible()
            seen += tab.locator(items).evaluate_all("(all, name) => all.map((one) => one.getAttribute(name))", name)
            if not link(pager, "Next").count():
                break
            link(pager, "Next").click()
        assert len(seen) == len(set(seen)) == total


def test_the_list_keeps_its_place_and_the_keyboard_its_focus(open_tab, crowd):
    for tab in (open_tab(), open_tab(**PHONE)):
        tab.goto(crowd.url)
        row = tab.locator("#stories a").nth(30)
        row.focus()
        tab.keyboard.press("Enter")
        expect(tab.locator("#story-title")).to_be_focused()
        expect(tab.locator("#story-title")).to_be_in_viewport()
        tab.go_back()
        expect(row).to_be_focused()
        expect(row).to_be_in_viewport()
        tab.reload()
        expect(row).to_be_in_viewport()


def test_the_export_menu_closes_on_escape_and_on_a_click_elsewhere(tab, fortnight):
    tab.goto(fortnight.url)
    opener, menu = tab.locator("#export summary"), tab.locator("#export .menu")
    opener.press("Enter")
    tab.keyboard.press("Tab")
    expect(menu.locator("button").first).to_be_focused()
    tab.keyboard.press("Escape")
    expect(menu).to_be_hidden()
    expect(opener).to_be_focused()
    opener.click()
    expect(menu).to_be_visible()
    tab.locator("#period").click()
    expect(menu).to_be_hidden()


def test_posts_with_no_times_get_a_note_and_no_invented_time(tab, tmp_path):
    day = scripted_day()
    with served(tmp_path, mode=Mode.REPLAY) as page:
        page.deliver([replace(post, created_at=None) for post in day.burst], day.news)
        tab.goto(page.url)
        expect(figure(tab, "posts")).to_have_text("30")
        expect(tab.locator("#notices")).to_contain_text("These posts have no times")
        expect(tab.locator("body")).not_to_contain_text(re.compile("Peak|last hour|taking-off|First post"))
        expect(tab.locator(".chart, .sparkline, .period")).to_have_count(0)
        expect(tab.locator("#status, #posts .byline")).not_to_contain_text([re.compile(r"\d\d:\d\d")])
        assert {row["created_at"] for row in exported(tab, "This story's posts")} == {""}
        link(tab, "Compare").click()
        expect(tab.locator("main")).to_contain_text("Posts with no times cannot be charted.")
        link(tab, "Alerts").click()
        expect(tab.locator("main")).to_contain_text("No rule has been met yet.")
