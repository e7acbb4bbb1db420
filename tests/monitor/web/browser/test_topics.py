from msgspec.structs import replace
from playwright.sync_api import expect

from newsecho.core.records import Article, Post
from newsecho.formats.reading import read_file
from newsecho.monitor.rules import Rule
from newsecho_services import sample
from tests.monitor.web.browser.reading import PHONE, assert_usable, exported, figure, link, post, refresh, story_url
from tests.monitor.web.served import served
from tests.topics.town import OUTAGE, at, burst, chatter, in_order, outage_article

GAS = "Gas leak empties Tanners Row in Marlow Cross"


def test_the_demos_gas_leak_goes_from_alert_to_topic_to_story(tab, open_tab, tmp_path):
    *news, article = [one for path in (sample.NEWS, sample.DAY_NEWS) for one in read_file(path, Article)]
    posts = [one for one in read_file(sample.DAY_POSTS, Post) if one.created_at < article.published]
    with served(tmp_path, rules=[Rule("tip", kind="topic")]) as page:
        page.deliver([], news)
        page.deliver(posts, [])
        phone = open_tab(**PHONE)
        phone.goto(f"{page.url}#view=topics")
        expect(phone.locator("#topics li", has_text="tanners")).to_contain_text("16 posts by 16 authors")
        assert_usable(phone)

        tab.goto(f"{page.url}#view=alerts")
        tab.locator("#alerts .title", has_text="tanners").click()
        expect(tab.locator("#topic .badge").first).to_have_text("no article yet")
        expect(tab.locator("#talk li")).to_have_count(16)
        page.deliver([], [article])
        refresh(tab)
        expect(tab.locator("#topic .led")).to_contain_text("In the news 1.4 h after the first post")
        assert_usable(tab)
        link(tab, GAS).click()
        expect(tab.locator("#story-title")).to_have_text(GAS)
        expect(tab.locator("#summary .led")).to_contain_text("The talk led the news by 1.4 h")
        link(tab, "Read how it began").click()
        expect(tab.locator("#talk li").first).to_contain_text("strong smell of gas")


def test_a_story_whose_talk_is_too_early_to_match_is_listed_and_shows_that_talk(tab, open_tab, tmp_path):
    article = outage_article(600)
    with served(tmp_path) as page:
        page.deliver(in_order(chatter(10), burst()), [])
        page.deliver([], [article])
        tab.goto(page.url)
        expect(tab.locator("#stories li")).to_contain_text(["Talk came first: 16 posts by 16 authors"])
        expect(tab.locator("#summary .led")).to_contain_text("16 posts by 16 authors")
        assert tab.locator("#summary blockquote").inner_text() in OUTAGE
        expect(figure(tab, "posts")).to_have_count(0)
        assert_usable(tab)
        phone = open_tab(**PHONE)
        phone.goto(story_url(page, article.title))
        expect(phone.locator("#summary .led")).to_be_visible()
        assert_usable(phone)

        page.deliver([Post("link", article.url, at(605), author="reader")], [])
        refresh(tab)
        expect(figure(tab, "post")).to_have_text("1")
        expect(tab.locator("#stories li")).to_contain_text(["1 post, 1 author"])
        link(tab, "Read how it began").click()
        expect(tab.locator("#talk li")).to_have_count(16)
        assert [row["text"] for row in exported(tab, "This topic's posts")] == OUTAGE
        link(tab, "← All topics").click()
        expect(tab.locator("#topics")).to_be_attached()
        assert exported(tab, "Listed topics") == []
        link(tab, "In the news since (1)").click()
        expect(tab.locator("#topics li")).to_have_count(1)
        assert [row["title"] for row in exported(tab, "Listed topics")] == [article.title]


def test_a_posts_lead_is_over_the_storys_first_article_whichever_it_matched(tab, tmp_path):
    first = outage_article(60)
    later = replace(first, id="later", published=at(80), url="https://herald.example/water", source="Invented Herald")
    times = {"early": at(45), "between": at(70)}
    with served(tmp_path) as page:
        page.deliver([Post(name, f"{name} {later.url}", time) for name, time in times.items()], [first, later])
        [story] = page("stories")["stories"]
        assert {one["led_by"] for one in page(f"stories/{story['id']}/posts")["posts"]} == {35 * 60, 10 * 60}
        tab.goto(story_url(page, first.title))
        expect(post(tab, "early").locator(".badge")).to_have_text("15 min before the news")
        expect(post(tab, "between")).to_be_visible()
        expect(post(tab, "between").locator(".badge")).to_have_count(0)
