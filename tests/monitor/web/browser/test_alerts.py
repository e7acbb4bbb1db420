from playwright.sync_api import expect

from tests.monitor.scripted_day import DAM_TITLE, scripted_day
from tests.monitor.web.browser.fortnight import WHALE
from tests.monitor.web.browser.reading import exported, figure, link, refresh
from tests.monitor.web.served import served


def test_a_new_alert_shows_in_the_title_and_on_the_link_until_it_is_seen(tab, tmp_path):
    day = scripted_day()
    with served(tmp_path) as page:
        tab.goto(page.url)
        expect(tab).to_have_title("Stories · newsecho")
        page.deliver(day.burst, day.news)
        refresh(tab)
        expect(tab).to_have_title("(1) Stories · newsecho")
        expect(tab.locator("#stories .badge")).to_have_text("taking-off")
        link(tab, "Alerts 1 new").click()
        expect(tab.locator("#alerts")).to_contain_text(DAM_TITLE)
        link(tab, "Stories").click()
        expect(tab).to_have_title("Stories · newsecho")
        expect(link(tab, "Alerts")).to_be_visible()


def test_an_old_alert_leads_to_its_story_and_a_story_that_is_gone_says_so(tab, fortnight):
    tab.goto(f"{fortnight.url}#view=alerts&from=2026-05-13&to=2026-05-13")
    expect(tab.locator("#alerts .title")).to_have_text([WHALE])
    assert [row["title"] for row in exported(tab, "These alerts")] == [WHALE]
    tab.get_by_label("Period").select_option("")
    expect(tab.locator("#alerts li")).to_have_count(2)
    link(tab, WHALE).click()
    expect(tab.locator("#story-title")).to_have_text(WHALE)
    expect(figure(tab, "posts")).to_have_text("30")
    tab.goto(f"{fortnight.url}#story=forgotten")
    expect(tab.locator("#story-title")).to_have_text("This story is not here")
