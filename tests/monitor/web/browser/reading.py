"""Reading and working the page as a user would."""

import csv

from axe_playwright_python.sync_playwright import Axe

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}

_SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def figure(tab, label):
    return tab.locator(".figures div", has=tab.get_by_text(label, exact=True)).locator("dd")


def cell(tab, row, column):
    return tab.locator("tbody tr", has=link(tab, row)).locator(f"[data-label='{column}']")


def post(tab, post_id):
    return tab.locator(f"#posts [data-post='{post_id}']")


def story_url(page, title, **parameters):
    return "&".join([f"{page.url}#story={page.story(title)['id']}", *map("=".join, parameters.items())])


def refresh(tab):
    """What coming back to the tab does. It saves waiting for the next poll."""
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def exported(tab, label):
    """The rows that an item of the Export menu gives."""
    tab.locator("#export summary").click()
    with tab.expect_download() as download:
        tab.locator("#export").get_by_role("button", name=f"{label} CSV", exact=True).click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_usable(tab):
    """Nothing runs off the side of the screen, and axe-core finds nothing serious."""
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(Axe().axe_script)
    assert tab.evaluate(_SERIOUS_FINDINGS) == []
