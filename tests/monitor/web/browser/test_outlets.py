import re

from playwright.sync_api import expect

from tests.monitor.scripted_day import COMET_TITLE, DAM_TITLE
from tests.monitor.web.browser.fortnight import ARK, GAZETTE, HERALD, SUMMIT, WHALE, WIRE
from tests.monitor.web.browser.reading import button, cell, exported, figure, link


def test_outlets_show_links_apart_from_shared_talk_and_the_change_on_the_week_before(tab, fortnight):
    tab.goto(f"{fortnight.url}#view=outlets&last=7d")
    expect(tab.locator("tbody th")).to_have_text([HERALD, GAZETTE, WIRE])
    columns = ("Posts", "Change", "Share", "Links", "Shared talk", "First")
    for outlet, *values in (
        (HERALD, "30", "new", "58%", "30", "19", "0"),
        (GAZETTE, "12", "+50%", "23%", "12", "19", "0"),
        (WIRE, "10", "−50%", "19%", "10", "19", "1"),
    ):
        assert [cell(tab, outlet, column).inner_text() for column in columns] == values
    expect(cell(tab, HERALD, "Authors")).to_contain_text("≈")
    tab.locator("thead").get_by_role("link", name="First").click()
    expect(tab.locator("tbody th").first).to_have_text(WIRE)
    assert [row["outlet"] for row in exported(tab, "These outlets")] == tab.locator("tbody th").all_inner_texts()
    link(tab, HERALD).click()
    expect(tab.locator("#stories .title")).to_have_count(2)
    expect(tab.locator("#stories")).to_contain_text(WHALE)


def test_naming_our_outlet_shows_our_stories_what_we_missed_and_who_was_first(tab, fortnight):
    tab.goto(f"{fortnight.url}#view=ours&last=7d")
    button(tab, f"Remove {GAZETTE}").click()
    expect(tab.locator("#title")).to_have_text("Which outlet is yours?")
    tab.get_by_label("Our outlet").fill(GAZETTE)
    button(tab, "Add").click()
    expect(figure(tab, "posts on our articles")).to_have_text("12 +50%")
    for section, titles in {
        "ours": [DAM_TITLE, ARK, COMET_TITLE],
        "missed": [WHALE, SUMMIT],
        "silent": [COMET_TITLE],
    }.items():
        expect(tab.locator(f"#{section} tbody th a")).to_contain_text(titles)
        expect(tab.locator(f"#{section} tbody tr")).to_have_count(len(titles))
    expect(tab.locator("#ours tbody tr").first).to_contain_text(f"{WIRE}8 min before us")
    assert [row["title"] for row in exported(tab, "Big stories that we have not covered")] == [WHALE, SUMMIT]
    link(tab, SUMMIT).click()
    expect(tab.locator("#stories .title")).to_have_text([WHALE, SUMMIT])

    link(tab, "Outlets").click()
    for ours in ([GAZETTE, WIRE], [GAZETTE]):
        button(tab, f"Ours: {WIRE}").click()
        expect(tab.locator("tr.ours th")).to_have_text(ours)
        assert fortnight("settings")["ours"] == ours


def test_up_to_five_stories_and_outlets_share_a_chart(tab, fortnight):
    tab.goto(f"{fortnight.url}#last=7d")
    button(tab, "Compare this story").click()
    link(tab, "Outlets").click()
    for outlet in (GAZETTE, WIRE, HERALD):
        button(tab, f"Compare {outlet}").click()
        expect(button(tab, f"Compare {outlet}")).to_have_attribute("aria-pressed", "true")
    link(tab, "Compare 4").click()
    button(tab, f"Compare {ARK}").click()
    expect(tab.locator(".plot polyline")).to_have_count(5)
    expect(button(tab, f"Compare {SUMMIT}")).to_be_disabled()
    tab.reload()
    for outlet, figures in {GAZETTE: ["0", "12"], HERALD: ["30", "30"]}.items():
        expect(tab.locator(".legend tr", has=link(tab, outlet)).locator("td")).to_have_text(figures)
    assert exported(tab, "This chart")
    link(tab, f"Remove {ARK}").click()
    expect(tab.locator(".plot polyline")).to_have_count(4)

    tab.goto(f"{fortnight.url}#view=compare&compare=story:expired")
    expect(tab.locator(".card .empty").first).to_contain_text(re.compile("no such story", re.IGNORECASE))
    expect(tab.locator("#export")).to_have_count(0)
    link(tab, "Largest outlets").click()
    expect(tab.locator(".legend")).to_contain_text(GAZETTE)
    tab.get_by_role("searchbox").fill("nowhere")
    expect(tab.locator("#offered-outlet")).to_contain_text("None was found")
    expect(tab.locator(".legend")).to_contain_text(GAZETTE)
