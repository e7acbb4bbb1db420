import re

from playwright.sync_api import expect

from newsecho import Bridging
from newsecho.stages.setup import Setup
from tests.alignment.test_matching_across import NEWS, foreign, spaces  # noqa: F401
from tests.monitor.scripted_day import CHATTER, DAM_POSTS
from tests.monitor.web.browser.reading import button
from tests.monitor.web.served import served


def test_a_verdict_goes_with_its_text_and_the_wait_for_the_next_is_shown(tab, fortnight):
    tab.goto(f"{fortnight.url}#view=try")
    field, verdict, held = tab.locator("#try-text"), tab.locator("#verdict"), []
    field.fill(DAM_POSTS[0])
    button(tab, "Match").click()
    expect(verdict).to_contain_text("It matches.")
    field.fill(CHATTER)
    expect(verdict).to_be_empty()
    expect(tab.locator("#candidates li")).to_have_count(0)
    tab.route(re.compile("/api/try"), lambda route: held.append(route))
    button(tab, "Match").click()
    expect(verdict).to_have_text("Matching…")
    while not held:
        tab.wait_for_timeout(10)
    held[0].continue_()
    expect(verdict).to_contain_text("No article is near")


def test_a_text_is_tried_in_the_language_chosen(tab, tmp_path, spaces):  # noqa: F811
    english, routes, _ = spaces
    with served(tmp_path / "state", setup=Setup.load(english, bridging=Bridging(routes))) as page:
        page.deliver([], NEWS)
        tab.goto(f"{page.url}#view=try")
        tab.locator("#try-text").fill(foreign(NEWS[3].title, "pt"))
        # The same spellings mean the article before in the other language.
        for language, article in (("pt", NEWS[3]), ("es", NEWS[2])):
            tab.get_by_label("Language").select_option(language)
            button(tab, "Match").click()
            expect(tab.locator("#candidates li").first).to_contain_text(re.compile(f"^match.*{article.title}"))
