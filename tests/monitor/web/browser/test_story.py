import re

from playwright.sync_api import expect

from newsecho.core.records import Post
from tests.monitor.made_up import at
from tests.monitor.scripted_day import DAM_POSTS, DAM_TITLE, SECRET, dam_url, scripted_day
from tests.monitor.web.browser.fortnight import ARK, GAZETTE
from tests.monitor.web.browser.reading import PHONE, button, cell, exported, figure, link, post, refresh, story_url
from tests.monitor.web.served import served


def test_a_story_says_how_its_posts_came_who_was_first_and_what_people_add(tab, fortnight):
    tab.goto(story_url(fortnight, DAM_TITLE))
    figures = {"posts": 30, "by text": 14, "by link": 11, "by reply": 3, "by quote or repost": 2}
    for label, value in figures.items():
        expect(figure(tab, label)).to_have_text(str(value))
    expect(tab.locator(".articles .byline")).to_have_text(
        [re.compile(one) for one in ("Wirefirst", "Gazetteours.*8 min later", "Herald.*20 min later")]
    )
    expect(tab.locator(".words")).to_contain_text("sirens")
    expect(tab.locator(".words")).not_to_contain_text("kestrel")
    watch = post(tab, "watch")
    expect(watch).to_contain_text(re.compile("@valleywatch.*1,200 likes45 reposts56,000 followers"))
    expect(watch.get_by_role("link", name="19 May 2026, 08:20 UTC")).to_have_attribute(
        "href", "https://social.example/1"
    )
    button(watch, "Why").click()
    watch.locator(".text mark", has_text="Kestrel").hover()
    expect(watch.locator("blockquote [data-lit]").first).to_have_text("Kestrel")

    tab.get_by_label("Kind of post").select_option("link")
    first = tab.locator("#posts > li").first
    expect(first).to_contain_text("links to the article")
    button(first, "Why").click()
    expect(first).to_contain_text("The post links to the article")
    expect(tab.locator("#posts .chip, #posts mark")).to_have_count(0)
    tab.locator("#stories").get_by_text(ARK).click()
    expect(tab.locator("#summary .field")).to_have_text("verdict: false")


def test_people_are_ranked_by_what_they_drew_or_by_who_was_earliest_and_lead_to_their_posts(tab, fortnight):
    tab.goto(story_url(fortnight, DAM_TITLE))
    link(tab, "People").click()
    expect(tab.locator("tbody .author").first).to_have_text("@valleywatch")
    for column, value in {"Replies": "3", "Quotes": "2", "Reposts": "45", "Followers": "56,000"}.items():
        expect(cell(tab, "@valleywatch", column)).to_have_text(value)
    link(tab, "Earliest").click()
    expect(tab.locator("tbody .author").first).to_have_text("@witness")
    assert [row["handle"] for row in exported(tab, "This story's people")[:2]] == ["witness", "valleywatch"]
    link(tab, "@witness").click()
    expect(tab.locator("#posts .text")).to_have_text([DAM_POSTS[1]])


def test_a_story_narrowed_to_an_outlet_has_its_headline_link_and_export(tab, fortnight):
    tab.goto(story_url(fortnight, DAM_TITLE, via="link"))
    for narrow in (link(tab.locator(".articles"), GAZETTE), tab.locator(".articles .credit").nth(1)):
        narrow.click()
        headline = link(tab.locator("#story-title"), f"{DAM_TITLE}, officials say")
        expect(headline).to_have_attribute("href", "https://gazette.example/dam-Gazette")
        assert [row["source"] for row in exported(tab, "This story's posts")] == [GAZETTE] * 7
        tab.get_by_role("link", name="Remove the filter").click()
        expect(figure(tab, "posts")).to_have_text("30")


def test_a_tap_or_an_arrow_key_reads_out_a_bar_with_its_year_and_zone(open_tab, fortnight):
    tab = open_tab(**PHONE, timezone_id="America/Sao_Paulo")
    tab.goto(story_url(fortnight, DAM_TITLE))
    bars, reading = tab.locator(".plot rect.posts"), tab.locator(".reading")
    bars.first.tap(force=True)
    expect(reading).to_have_text(re.compile(r"^1 post, 1 author 19 May 2026, 05:10.*GMT-3"))
    tallest = max(bars.all(), key=lambda bar: bar.bounding_box()["height"])
    tallest.tap(force=True)
    expect(reading).to_have_text(re.compile(r"^Peak: 12 posts, 12 authors 19 May 2026, 05:30.*GMT-3"))
    tab.get_by_role("slider").press("ArrowRight")
    expect(reading).to_have_text(re.compile(r"^0 posts 19 May 2026, 05:35"))


def test_a_deleted_post_leaves_the_list_which_holds_still_and_still_offers_new_and_further_posts(tab, tmp_path):
    day = scripted_day()
    copies = [Post(f"copy-{n}", f"{DAM_POSTS[1]} &amp; more", at(505), author=f"copier-{n}") for n in range(5)]
    secret = Post("secret", f"{DAM_POSTS[0]} {SECRET}", at(506), author="regretful")
    others = [Post(f"other-{n}", f"{dam_url(0)} {'ha' * (n + 1)}", at(507 + n), author=f"by-{n}") for n in range(25)]
    with served(tmp_path) as page:
        tab.goto(page.url)
        expect(tab.locator("#list")).to_contain_text("No match yet")
        page.deliver([*copies, secret, *others], day.news)
        expect(tab.locator("#posts > li").first).to_contain_text(re.compile("& more.*posted by 5"))
        top = tab.locator("#posts > li").first.get_attribute("data-post")
        gone = [Post(one.id, deleted=True) for one in copies if one.id != top][:2]
        page.deliver([*gone, Post("new", DAM_POSTS[2], at(540), author="late")], [])
        refresh(tab)
        expect(post(tab, top)).to_contain_text("posted by 3")
        button(tab, "Show 1 new post").click()
        expect(tab.locator("#posts > li").first).to_have_attribute("data-post", "new")

        link(tab, "Earliest").click()
        expect(post(tab, "secret")).to_contain_text(SECRET)
        page.deliver([Post("secret", deleted=True), Post("newer", DAM_POSTS[2], at(541), author="later")], [])
        refresh(tab)
        expect(tab.locator("body")).not_to_contain_text(SECRET)
        expect(tab.locator("#posts > li")).to_have_count(19)
        expect(button(tab, "Show 1 new post")).to_be_visible()
        link(tab, "Next").click()
        expect(tab.locator("#posts > li").first).to_have_attribute("data-post", "other-16")
