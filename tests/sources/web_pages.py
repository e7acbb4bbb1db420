"""An invented article's page, with the furniture that a news site puts around it."""

from tests.sources.servers import Page

TITLE = "Marlow dam bursts after a week of rain"
SUMMARY = "Hundreds of homes were evacuated overnight."
PARAGRAPHS = [
    "The dam above Marlow burst shortly before midnight, after a week of rain had filled the reservoir to its brim.",
    "Engineers had warned in spring that the spillway was cracked, but the council put off the repairs to save money.",
    "Volunteers in kayaks rescued forty alpacas from a flooded farm and led them to the cricket pavilion on the hill.",
    "The mayor promised an inquiry, and said that families could expect to go back to their houses within ten days.",
]
BODY = "\n".join(PARAGRAPHS)
CONSENT = [
    "This site and its 812 vendors store and read information on your device, in order to personalise advertising.",
    "You may give your permission for these purposes, or open the settings to choose among them and among vendors.",
    "Your choices apply to this site alone, and you can change them at any time from the link at the foot of a page.",
]


def html(title=TITLE, paragraphs=PARAGRAPHS, head=""):
    return (
        f"<!doctype html><html><head>{head}<title>{title} | Example Daily</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/sport">Sport</a></nav><script>track("visit")</script>'
        f"<article><h1>{title}</h1>{''.join(f'<p>{paragraph}</p>' for paragraph in paragraphs)}</article>"
        '<aside class="related"><a href="/cheese">Cheese prices fall</a></aside><footer>All rights reserved</footer>'
        "</body></html>"
    )


def web_page(**parts):
    return Page(html(**parts).encode(), headers={"Content-Type": "text/html; charset=utf-8"})
