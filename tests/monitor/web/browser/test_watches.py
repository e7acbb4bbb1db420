from playwright.sync_api import expect

from newsecho.core.records import Post
from newsecho.monitor.rules import Rule
from tests.monitor.made_up import at
from tests.monitor.scripted_day import DAM_TITLE, scripted_day
from tests.monitor.web.browser.reading import PHONE, assert_usable, button, exported, figure, link, refresh
from tests.monitor.web.served import served

NAME = "Quillfeather <b>&copy;</b>"


def posts_on_the_name(numbers):
    texts = ["Why has Ana Quillfeather resigned? <b>now</b>", "#anaquillfeather is out", "ANA QUILLFEATHER's last day"]
    return [Post(f"q{number}", texts[number % 3], at(number), author=f"reader{number}") for number in numbers]


def test_a_watch_goes_from_its_creation_to_an_alert_and_is_changed_and_removed(tab, tmp_path):
    with served(tmp_path) as page:
        page.deliver(posts_on_the_name(range(3)), [])
        tab.goto(f"{page.url}#view=watches")
        link(tab, "Add a watch").click()
        tab.get_by_label("Any of these").fill("Ana Quillfeather, ???")
        tab.get_by_label("Name", exact=True).fill(NAME)
        button(tab, "Start watching").click()
        expect(tab.get_by_role("alert")).to_contain_text("'???' has no word to look for")
        assert_usable(tab)
        tab.get_by_label("Any of these").fill("Ana Quillfeather")
        button(tab, "Start watching").click()
        expect(tab.locator("#title")).to_have_text(NAME)
        expect(figure(tab, "posts")).to_have_text("3")
        expect(tab.locator("#watched li").last.locator("mark")).to_have_text(["Ana", "Quillfeather"])

        link(tab, "Add a rule").click()
        expect(tab.get_by_label(NAME)).to_be_checked()
        expect(tab.locator("#verdict")).to_have_text("It would have raised no alert.")
        tab.get_by_label("Authors, at least").fill("3")
        expect(tab.locator("#verdict")).to_have_text("It would have raised 1 alert.")
        tab.get_by_label("Authors, at least").fill("6")
        button(tab, "Save").click()
        expect(tab.locator("#watch-alerts")).to_contain_text("6 authors within 15 minutes")

        page.deliver(posts_on_the_name(range(3, 8)), [])
        refresh(tab)
        link(tab, "Alerts 1 new").click()
        expect(tab.locator("#alerts")).to_contain_text("6 authors in 15 min")
        link(tab, f"Watch: {NAME}").click()
        expect(figure(tab, "authors")).to_have_text("8")
        assert (tab.locator("main b").count(), len(exported(tab, "This watch's posts"))) == (0, 8)
        link(tab, "People").click()
        link(tab, "reader4").click()
        expect(tab.locator("#watched .text")).to_have_text(["#anaquillfeather is out"])

        link(tab, "Change").click()
        tab.get_by_label("A sentence").check()
        tab.get_by_label("Sentence", exact=True).fill("Quillfeather resigns")
        button(tab, "Save").click()
        expect(figure(tab, "posts")).to_have_text("3")
        link(tab, "Change").click()
        button(tab, "Remove…").click()
        button(tab, "Remove").click()
        expect(tab.locator("#watches")).to_contain_text("Nothing is watched yet")
        assert [rule["name"] for rule in page("rules")["rules"]] == ["taking-off"]


def test_a_phone_previews_adds_pauses_and_removes_a_rule_beside_those_of_a_file(open_tab, tmp_path):
    day, tab = scripted_day(), open_tab(**PHONE, color_scheme="dark")
    with served(tmp_path, rules=[Rule("filed", min_authors=500)]) as page:
        page.deliver(day.burst, day.news)
        page("watches", {"words": ["dam"]})
        tab.goto(f"{page.url}#view=watches")
        expect(link(tab, "dam")).to_be_visible()
        assert_usable(tab)
        link(tab, "dam").click()
        expect(tab.locator("#watch-stories")).to_contain_text(DAM_TITLE)
        assert_usable(tab)

        link(tab, "Alerts").click()
        link(tab, "Rules").click()
        expect(tab.locator("#rules li")).to_contain_text("from the rules file")
        assert tab.locator("#rules button").count() == 0
        link(tab, "Add a rule").click()
        tab.get_by_label("Name", exact=True).fill("Dams")
        tab.get_by_label("The article has any of").fill("dams, dykes")
        tab.get_by_label("Within").select_option("1h")
        expect(tab.locator("#preview li")).to_contain_text("10 authors in 1 h")
        assert_usable(tab)
        button(tab, "Save").click()
        expect(tab.locator("#rules li").last).to_contain_text("Any story with “dams” or “dykes”")
        button(tab, "Pause Dams").click()
        expect(tab.locator("#rules .light")).to_have_text(["On", "Paused"])
        assert_usable(tab)
        link(tab, "Change Dams").click()
        expect(tab.get_by_label("Within")).to_have_value("1h")
        button(tab, "Remove…").click()
        button(tab, "Remove").click()
        expect(tab.locator("#rules h2")).to_have_text(["filed"])
