from datetime import UTC, datetime

from newsecho import Post
from tests.formats.wire import rss
from tests.monitor.scripted_day import write_lines
from tests.services.deployment import wait_for
from tests.sources.servers import FeedServer
from tests.sources.web_pages import SUMMARY, TITLE, web_page

CANONICAL = "https://daily.example/2031/05/marlow-dam-bursts"


def test_earlier_posts_match_by_the_pages_text_and_its_canonical_link(start, tmp_path):
    texts = f"wow {CANONICAL}", "Volunteers in kayaks rescued forty alpacas from a flooded farm"
    write_lines(tmp_path / "posts.jsonl", [Post(text[:3], text, datetime.now(UTC)) for text in texts])
    with FeedServer({"/r/1": web_page(head=f'<link rel="canonical" href="{CANONICAL}">')}) as server:
        server.pages["/feed"] = rss({"title": TITLE, "description": SUMMARY, "link": f"{server.url}/r/1"})
        _, page = start("--feeds", f"{server.url}/feed", "--full-text", "--posts", tmp_path / "posts.jsonl")
        wait_for(lambda: page("status")["posts_matched"] == 2, "both posts")
        assert page("status")["articles"] == 1
