import re

import pytest
from playwright.sync_api import expect

from newsecho.core.records import Post
from tests.monitor.made_up import at
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, RATES_POST, RATES_TITLE, scripted_day
from tests.monitor.web.browser.reading import PHONE, assert_usable, button, figure, link, post, refresh, story_url
from tests.monitor.web.served import served


@pytest.fixture
def page(tmp_path):
    """The dam has five posts, of which three are copies."""
    texts = [DAM_POSTS[0], DAM_POSTS[1], *[DAM_POSTS[2]] * 3, RATES_POST]
    with served(tmp_path) as page:
        posts = [Post(f"p{n}", text, at(510 + n), author=f"by-{n}") for n, text in enumerate(texts)]
        page.deliver(posts, scripted_day().news)
        yield page


def test_a_wrong_post_leaves_the_counts_with_its_copies_and_can_be_brought_back(tab, page):
    tab.goto(story_url(page, DAM_TITLE, sort="earliest"))
    for post_id, label in (("p0", "Right"), ("p2", "Wrong")):
        mark = button(post(tab, post_id), label)
        mark.press("Enter")
        expect(mark).to_have_attribute("aria-pressed", "true")
        expect(mark).to_be_focused()
    expect(figure(tab, "posts")).to_have_text("2")
    expect(post(tab, "p3")).to_contain_text("Not counted")
    tab.reload()
    expect(tab.locator("#posts > li")).to_have_count(2)
    tab.locator("#export summary").click()
    with tab.expect_download() as marks:
        tab.get_by_role("button", name="2 marks").click()
    assert marks.value.suggested_filename == "newsecho-marks.zip"
    link(tab, "Marked wrong (3)").click()
    button(post(tab, "p2"), "Wrong").click()
    expect(figure(tab, "posts")).to_have_text("5")


def test_a_post_is_moved_to_the_right_story_and_back(open_tab, page):
    tab = open_tab(**PHONE)
    tab.goto(story_url(page, DAM_TITLE))
    move = button(post(tab, "p0"), "Move…")
    move.click()
    tab.keyboard.press("Escape")
    expect(move).to_be_focused()
    move.click()
    tab.keyboard.type("vestland")
    expect(tab.locator(".mover li")).to_have_text([f"{RATES_TITLE} 1 post"])
    assert_usable(tab)
    tab.locator(".mover button").click()
    expect(figure(tab, "posts")).to_have_text("4")
    link(post(tab, "p0"), RATES_TITLE).click()
    expect(post(tab, "p0")).to_contain_text("moved here")
    expect(figure(tab, "posts")).to_have_text("2")
    button(post(tab, "p0"), "Undo the move").click()
    expect(figure(tab, "post")).to_have_text("1")
    assert page.story(DAM_TITLE)["posts"] == 5


def test_a_mark_that_cannot_be_saved_says_why_beside_its_post_until_it_is_saved(tab, page, tmp_path):
    (obstacle := tmp_path / "marks/.qrels.tsv.draft").mkdir(parents=True)
    tab.goto(story_url(page, DAM_TITLE))
    wrong, failure = button(post(tab, "p0"), "Wrong"), post(tab, "p0").get_by_role("alert")
    wrong.click()
    expect(failure).to_contain_text(f"The mark was not saved. Cannot save the marks in {tmp_path}")
    with tab.expect_response(re.compile("/posts")):
        refresh(tab)
    expect(failure).to_be_visible()
    expect(wrong).to_have_attribute("aria-pressed", "false")
    expect(figure(tab, "posts")).to_have_text("5")

    obstacle.rmdir()
    tab.route(re.compile("/api/marks"), lambda route: route.abort(), times=1)
    wrong.click()
    expect(failure).to_have_text("The mark may not have been saved. newsecho is not answering.")
    wrong.click()
    expect(wrong).to_have_attribute("aria-pressed", "true")
    expect(failure).to_have_count(0)
