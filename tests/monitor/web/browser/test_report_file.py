import re

from playwright.sync_api import expect

from tests.monitor.web.browser.reading import assert_usable


def test_the_report_opens_offline_at_any_width_and_prints_on_a_few_pages(browser, fortnight, tmp_path):
    (file := tmp_path / "report.html").write_bytes(fortnight.call("api/report?last=7d")[2])
    tab, asked = browser.new_page(offline=True), []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(file.as_uri())
    expect(tab.get_by_role("img", name="with a peak of")).to_be_visible()
    for width in (1100, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert_usable(tab)
    assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 4
    tab.close()
    assert asked == [file.as_uri()]
