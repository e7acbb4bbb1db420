import json
from datetime import UTC, datetime

import pytest

from newsecho.core.records import Article, Post
from newsecho.formats.dates import DateReader
from newsecho.formats.feeds import read_feed
from newsecho.formats.reading import parse_message, read_file
from tests.formats.harness import read, read_clean
from tests.formats.wire import rss

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="pt-BR"><title>Diário</title>
<entry><id>tag:daily.example,2027:1</id><title type="html">Chuva &amp;amp; &lt;b&gt;vento&lt;/b&gt;</title>
<link rel="alternate" href="https://www.daily.example/chuva"/><updated>2027-01-02T09:30:00-03:00</updated>
<summary>Curto</summary><content type="html"><![CDATA[<p>São <i>Pau</i>lo</p><script>track()</script>
<img alt="a > b" src="x"><p>alagada</p>]]></content></entry>
<entry><id>tag:daily.example,2027:2</id></entry></feed>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_atom_gives_plain_text_and_names_an_empty_entry(encoding):
    noon, url = datetime(2027, 1, 2, 12, 30, tzinfo=UTC), "https://www.daily.example/chuva"
    article = Article(
        "tag:daily.example,2027:1", "Chuva & vento", "Curto\nSão Paulo\nalagada", noon, url, "daily.example", "pt"
    )
    assert read(ATOM.encode(encoding), Article) == ([article], [(6, "the feed item has no title or text")])


def test_ids_survive_missing_reused_and_bare_guids():
    feed = rss(
        {"title": "A", "link": "https://daily.example/a?utm_source=rss&page=2"},
        {"title": "B", "link": "/b", "guid": "same"},
        {"title": "C", "link": "https://count.example/r/*https://daily.example/c", "guid": "same"},
        {"title": "D", "guid": "1042"},
        {"title": "E", "link": "javascript:alert(1)", "guid": "urn:e"},
    )
    articles = read_clean(feed, Article)
    assert [(article.id, article.url) for article in articles[1:]] == [
        ("daily.example/b", "https://daily.example/b"),
        ("daily.example/c", "https://daily.example/c"),
        ("daily.example#1042", None),
        ("urn:e", None),
    ]
    assert articles[0].id == "daily.example/a?page=2"
    assert parse_message(feed, Article) == articles


def test_dates_that_feedparser_gets_wrong_are_right():
    dates = ["Sáb, 02 Jan 2027 09:30:00 -0300", "Sat, 02 Jan 2027 09:30:00 BRT", "02/01/2027 12:30", "20/01/2027 15:07"]
    articles = read_clean(rss(*[{"title": date, "pubDate": date} for date in dates]), Article)
    assert [f"{one.published:%F %R}" for one in articles] == ["2027-01-02 12:30"] * 3 + ["2027-01-20 15:07"]


def test_a_feed_that_is_cut_short_gives_its_whole_items_only():
    feed = rss({"title": "Whole"}, {"title": "Cut", "description": "in the middle"})
    articles, [(_, cause)] = read(feed[: feed.index(b"middle")], Article)
    assert [article.title for article in articles] == ["Whole"] and "cut short" in cause


@pytest.mark.parametrize(
    ("document", "kind", "cause"),
    [
        (b"<html><body>Moved</body></html>", Article, "not an RSS or Atom feed"),
        (b'<!DOCTYPE rss [<!ENTITY a "aa">]><rss><channel><item><title>&a;', Article, "entities"),
        (b"<rss>&flaw;<channel><item>" + b"<a>" * 100_000, Article, "nested deeper"),
        (b"<rss>" + b" " * (11 << 20), Article, "10 MiB"),
        (rss({"title": "A"}), Post, "posts were expected"),
    ],
    ids=range(5),
)
def test_refusals(document, kind, cause):
    records, [bad] = read(document, kind)
    assert records == [] and cause in bad[1]


def test_elements_that_the_parser_gives_in_another_form_cost_one_item_at_most():
    feed = b"""<rss version="2.0" xmlns:feedburner="http://rssnamespace.org/feedburner/ext/1.0"><channel>
<item><title>A</title><link>https://daily.example/a</link>
<feedburner:origLink type="x">https://daily.example/b</feedburner:origLink></item>
<item><title_detail>B</title_detail><description>text</description></item>
<item><title>C</title></item></channel></rss>"""
    articles, problems = read(feed, Article)
    assert [(article.title, article.url) for article in articles] == [("A", "https://daily.example/a"), ("C", None)]
    assert problems == [(4, "the feed item has an element of an unexpected form")]


def test_items_with_no_guid_get_their_own_ids_whatever_tells_them_apart():
    tails = ["spip.php?breve7", "spip.php?breve8", "app/#/item/7", "view?ref=204", "now", "now", "now"]
    items = [
        {"title": title, "link": f"https://daily.example/{tail}"} for title, tail in zip("ABCDEFF", tails, strict=True)
    ]
    *ids, one, other, repeat = (article.id for article in read_clean(rss(*items), Article))
    assert ids == [
        f"daily.example/{id_}" for id_ in ("spip.php#breve7", "spip.php#breve8", "app#item/7", "view#ref=204")
    ]
    assert one != other == repeat
    assert [article.id for article in read_clean(rss(items[5], items[4]), Article)] == [other, one]


SUMMARY = "<description>Crews walked out.</description>"
CAPTION = '<media:group><media:description type="plain">A ferry at the quay in May</media:description></media:group>'


@pytest.mark.parametrize(
    ("elements", "text"),
    [
        (SUMMARY + CAPTION, "Crews walked out."),
        (CAPTION + SUMMARY, "Crews walked out."),
        (
            SUMMARY + '<content:encoded><![CDATA[<p class="x wp-caption-text">A ferry at the quay in May</p>]]>'
            "</content:encoded>",
            "Crews walked out.",
        ),
        (
            "<description>Crews walked out. The post Ferry appeared first on Lantern.</description>"
            f"<content:encoded>{'Sign in to go on. ' * 4}</content:encoded>",
            "Crews walked out.\n" + ("Sign in to go on. " * 4).strip(),
        ),
        (CAPTION, "A ferry at the quay in May"),
        (
            "<description><![CDATA[<figcaption>A quay</figcaption>Crews walked out.]]></description>",
            "Crews walked out.",
        ),
        (
            SUMMARY + "<content:encoded>Subscribe to read all of…</content:encoded>",
            "Crews walked out.\nSubscribe to read all of…",
        ),
        ('<description><![CDATA[<a>Ferry</a> <font color="#6f6f6f">Lantern</font>]]></description>', "Ferry"),
    ],
)
def test_a_caption_a_stub_or_an_outlets_label_does_not_displace_the_summary(elements, text):
    spaces = 'xmlns:media="http://search.yahoo.com/mrss/" xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    feed = f'<rss version="2.0" {spaces}><channel><item><title>Ferry</title>{elements}</item></channel></rss>'
    assert [(one.title, one.text) for one in read_clean(feed, Article)] == [("Ferry", text)]


def test_an_ending_that_only_the_feeds_title_shows_to_be_the_outlet_is_cut():
    feed = rss({"title": "Ferry strike ends - Lantern"}, {"title": "Lantern: ferry strike ends"})
    titles = [one.title for one in read_clean(feed.replace(b"Example Daily", b"Lantern"), Article)]
    assert titles == ["Ferry strike ends", "Lantern: ferry strike ends"]


def test_a_json_feed_is_read_from_a_file_and_from_a_download():
    item = {
        "id": "7",
        "url": "https://daily.example/7",
        "content_html": "<p>Ferry</p>",
        "date_modified": "2027-01-02T09:00Z",
    }
    feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Daily", "items": [item, {"id": "8"}]})
    [article], [_] = read(feed, Article)
    assert article == Article(
        "daily.example#7", "", "Ferry", datetime(2027, 1, 2, 9, tzinfo=UTC), item["url"], "daily.example"
    )
    good, bad = read_feed(feed.encode(), DateReader())
    assert (good.article.id, good.article.text, bad.article) == ("daily.example#7", "Ferry", None)
    with pytest.raises(ValueError, match="not a JSON feed"):
        read_feed(b'{"error": "blocked"}', DateReader())


@pytest.mark.parametrize("layout", [{}, {"indent": 1}, {"indent": 1, "sort_keys": True}])
@pytest.mark.parametrize("piece", [None, 64])
def test_a_json_feed_names_its_items_as_rss_does(layout, piece):
    items = [
        {"title": "Ferry strike ends - Lantern", "guid": "1", "link": "https://daily.example/a"},
        {"title": "Bridge shuts", "guid": "1", "link": "/b"},
        {"title": "Tolls rise", "guid": "2"},
        {"title": "Harbour dredged", "guid": "3", "link": "https://daily.example/now"},
        {"title": "Mayor resigns", "guid": "3", "link": "https://daily.example/now"},
    ]
    wanted = read_clean(
        rss(*[item | {"description": "-"} for item in items]).replace(b"Example Daily", b"Lantern"), Article
    )
    rows = [
        {"id": int(one["guid"]), "url": one.get("link"), "title": one["title"], "content_text": "-"} for one in items
    ]
    feed = {"version": "https://jsonfeed.org/version/1", "title": "Lantern", "home_page_url": "https://daily.example/"}
    text = json.dumps(feed | {"language": wanted[0].lang, "items": rows}, **layout)
    assert read_clean(text, Article, piece=piece) == wanted == parse_message(text.encode(), Article)
    assert len({article.id for article in wanted}) == 5 and wanted[0].title == "Ferry strike ends"


@pytest.mark.parametrize(
    ("columns", "article_id", "url"),
    [
        ({"id": "url"}, "https://daily.example/a", "https://daily.example/a"),
        ({"id": "id"}, "7", "https://daily.example/a"),
        ({"id": "_desk.ref"}, "D-1", "https://daily.example/a"),
        ({"id": "external_url"}, "https://wire.example/b", "https://daily.example/a"),
        ({"url": "external_url"}, "wire.example#7", "https://wire.example/b"),
        ({"id": "of_another_file"}, "daily.example#7", "https://daily.example/a"),
    ],
)
def test_a_json_feed_takes_the_named_fields(columns, article_id, url):
    links = {"url": "https://daily.example/a", "external_url": "https://wire.example/b"}
    item = {"id": "7", "title": "Ferry", "_desk": {"ref": "D-1"}, **links}
    feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [item]})
    assert [(one.id, one.url) for one in read_clean(feed, Article, columns=columns)] == [(article_id, url)]


def test_a_json_feed_with_no_address_is_the_outlet_of_its_items():
    feed = {"version": "https://jsonfeed.org/version/1", "title": "Lantern", "items": [{"id": "1", "title": "Ferry"}]}
    assert read_clean(json.dumps(feed), Article) == [Article("1", "Ferry", source="Lantern")]
    [item] = read_feed(json.dumps(feed).encode(), DateReader(), url="https://daily.example/feed.json")
    assert item.article == Article("daily.example#1", "Ferry", source="daily.example")


def test_a_wrapped_link_is_unwrapped_and_one_that_cannot_be_is_noted(tmp_path):
    links = [
        "https://out.example/go?u=https%3A%2F%2Fdaily.example%2Fa",
        "https://news.google.com/rss/articles/CBMiBkFVX3lxTA",
    ]
    (path := tmp_path / "feed.xml").write_bytes(
        rss(*[{"title": "A", "link": link, "guid": link[-1]} for link in links])
    )
    with pytest.warns(UserWarning, match="Google News links hide"):
        wrapped, opaque = read_file(path, Article)
    assert (wrapped.id, wrapped.url, wrapped.source) == ("out.example#a", "https://daily.example/a", "daily.example")
    assert opaque.url == links[1]
