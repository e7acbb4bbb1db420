import base64
import random
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from newsecho import Article, Matcher, Post
from newsecho.text.links import find_links, link_key
from newsecho.text.wrappers import hides_address, unwrap
from newsecho.window.urls import UrlIndex

QUAKE = "https://courier.example/2031/05/quake-shakes-marlow"
ENCODED = quote(QUAKE, safe="")


def index_of(*urls):
    index = UrlIndex()
    for slot, url in enumerate(urls):
        index.add(slot, url, f"Title {slot}")
    return index


def google_news(payload):
    length = bytes([len(payload)]) if len(payload) < 128 else bytes([len(payload) & 127 | 128, len(payload) >> 7])
    token = base64.urlsafe_b64encode(b'\x08\x13"' + length + payload.encode() + b"\xd2\x01\x00").decode()
    return f"https://news.google.com/rss/articles/{token.rstrip('=')}?oc=5"


@pytest.mark.parametrize(
    "link",
    [
        f"https://lm.facebook.com/l.php?u={ENCODED}%3Ffbclid%3D1&h=x",
        f"https://www.google.co.uk/url?rct=j&amp;sa=t&amp;url={QUAKE}&amp;ct=ga",
        f"https://eur01.safelinks.protection.outlook.com/?url={ENCODED}&data=05",
        f"https://duckduckgo.com/l/?uddg={ENCODED}",
        f"https://out.example/go?unheard_of={quote(ENCODED)}",
        f"https://www.google.com/url?q={quote(f'https://l.facebook.com/l.php?u={ENCODED}', safe='')}",
        f"https://web.archive.org/web/20310504id_/{QUAKE}",
        f"web.archive.org/web/2031/{QUAKE.removeprefix('https://')}",
        f"https://archive.ph/newest/{QUAKE.replace('//', '/')}",
        f"https://href.li/?{QUAKE}",
        f"https://urldefense.com/v3/__{QUAKE}__;!!abc$",
        f"https://r.search.yahoo.com/_ylt=A;_ylu=B/RV=2/RU={ENCODED}/RK=2/RS=x-",
        "https://www.google.com.br/amp/s/courier.example/2031/05/quake-shakes-marlow.amp",
        "https://courier-example.cdn.ampproject.org/v/s/amp.courier.example/2031/05/quake-shakes-marlow?amp_js_v=0.1",
        "https://courier-example.translate.goog/2031/05/quake-shakes-marlow?_x_tr_sl=en",
        "HTTP://www2.Courier.example:443/2031/amp/05/quake-shakes-marlow/index.html#:~:text=shakes",
        google_news(QUAKE),
        google_news(f"{QUAKE}?from={'x' * 150}"),
    ],
)
def test_an_address_is_found_inside_another_link_on_either_side(link):
    assert index_of(QUAKE).find(link) == index_of(link).find(QUAKE) == {0}
    assert link_key(link) == link_key(QUAKE)


@pytest.mark.parametrize(
    "link",
    [
        f"{QUAKE}?url=https://other.example/a",
        "https://courier.example/quake?ref=https://other.example/a",
        "https://courier.example/read.php?id=7&back=https://courier.example/",
        "https://courier.example/quake?guce_referrer=https%3A%2F%2Fsearch.example%2Fq",
        "https://courier.example/quake?redirect=https://courier.example/",
        "https://courier.example/news/55120?unheard_of=https://other.example/a",
        "https://out.example/go?url=javascript:alert(1)",
        "https://courier.example/tech/https-explained",
        "https://news.google.com/articles/A",
        google_news("AU_yqLOpaque"),
    ],
)
def test_other_links_are_not_unwrapped(link):
    assert unwrap(link) == link


def test_only_the_opaque_kind_of_google_news_link_hides_its_address():
    assert [hides_address(link) for link in (google_news("AU_yqL"), google_news(QUAKE), QUAKE)] == [True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        f"[{QUAKE}]({QUAKE})",
        f"see [this]({QUAKE})and more",
        f'<a href="{QUAKE}">here</a>',
        f"<{QUAKE}|report>",
        f"**{QUAKE}**",
        f"https://other.example/a,{QUAKE}",
        f"地震{QUAKE}。次",
    ],
)
def test_a_link_is_found_in_markup(text):
    assert index_of(QUAKE).find(find_links(text)[-1]) == {0}


@pytest.mark.parametrize(
    ("url", "same", "others"),
    [
        ("a.example/read?id=7&zq=k2", ["?id=7", "?zz=1&ID=7#top"], ["?id=8", "?id=8&zq=k2", ""]),
        ("a.example/spip.php?breve88", ["?breve88=&fbclid=1", "?breve88&lang=fr"], ["?breve89", ""]),
        ("a.example/view?ref=204", ["?ref=204&utm_source=x"], ["?ref=205", "?ref=twitter", ""]),
        ("a.example/ficha?ref=204", ["?ref=204"], ["?ref=205"]),
        ("a.example/ficha?k=quake", ["?k=quake"], ["?k=recipe"]),
        ("a.example/?p=12", ["?p=12"], ["?p=13", ""]),
        ("a.example/#!/item/5", ["#/item/5/", "#/item/5?from=app"], ["#!/item/6", "", "#top"]),
        ("a.example/app#n204", ["#n204"], ["#n205", ""]),
        ("a.example/index.php", ["", "?s=09"], ["?id=4", "#/item/5"]),
        ("a.example/news/full-length-report?id=7", ["?id=7"], ["?id=8", ""]),
        ("a.example/quake?odd=en-rss-all-1573", ["", "?odd=en-twitter-sharing"], []),
        ("a.example/world/quake-hits-town?zq=k2&xy=abc#0", ["", "?xy=def", "#comment-4", "?id=3"], []),
        ("a.example/world/quake-hits-town?ito=1490", ["?ito=share_top", "#Echobox=17"], []),
        ("a.example/news/55120?tag=AB-00-1c", ["?tag=AB-00-2d"], []),
        ("a.example/latest-press-releases?n=55", ["?n=55"], ["?n=56"]),
        ("a.example/press-releases?about=quake", ["?about=quake"], ["?about=recipe"]),
        ("a.example/2031/read.php?n=204", ["?n=204"], ["?n=205", ""]),
        ("a.example/view?ref=7", ["?ref=7"], ["?ref=8", ""]),
        ("a.example/view?n=204&rss=1&ref=2", ["?n=204"], ["?n=205&rss=1&ref=2"]),
        ("a.example/view?n=204&source=77", ["?n=204"], ["?n=205&source=77"]),
        ("a.example/quake.php#rss", [""], []),
        ("a.example/watch?v=abRSSgh1", ["?v=abRSSgh1&t=9"], ["?v=cdEFGhi2"]),
        ("a.example/news#topic-7", ["#topic-7"], ["#topic-8"]),
        ("a.example/world/quake-hits-88123.php?cid=41", ["", "?cid=52"], []),
    ],
)
def test_one_article_is_enough_to_tell_its_links_from_others(url, same, others):
    page, index = url.replace("#", "?").partition("?")[0], index_of(url)
    assert [tail for tail in same + others if index.find(page + tail)] == same


def test_the_window_shows_which_parts_tell_articles_apart():
    live, other = "a.example/2031/vote-count-live", "a.example/2031/storm-watch-live"
    urls = [f"{other}?seat=west", live, f"{live}?seat=north&zq=a", f"{live}?seat=south&zq=b"]
    assert index_of(urls[0]).find(f"{other}?seat=east") == {0}
    index = index_of(*urls)
    links = [f"{other}?seat=east", other, live, f"{live}?seat=south", f"{live}?zq=c&seat=north"]
    assert [index.find(link) for link in links] == [set(), {0}, {1}, {3}, {2}]


def test_copies_from_two_feeds_teach_nothing():
    index = UrlIndex()
    for slot, feed in enumerate(["world", "top"]):
        index.add(slot, f"{QUAKE}?zq={feed}", "Quake shakes Marlow")
    assert index.find(QUAKE) == index.find(f"{QUAKE}?zq=phone") == {0, 1}


def test_sister_domains_share_their_specific_pages():
    urls = ["bbc.co.uk/news/uk", "daily.com.br/news/c4g7x2k9d1po", "daily.com/news/7", "ann.blog.com/my-first-post"]
    index = index_of(*urls)
    links = ["www.bbc.com/news/uk", "daily.pt/news/c4g7x2k9d1po", "daily.de/news/7", "bob.blog.com/my-first-post"]
    assert [index.find(link) for link in links] == [{0}, {1}, set(), set()]
    assert index_of("daily.com/the-year-ahead", "daily.fr/the-year-ahead").find("daily.fr/the-year-ahead") == {1}


@pytest.mark.parametrize("path", ["/news/weather-warning", "/node/55120", "/2031/05/04/live"])
def test_namesakes_in_two_countries_do_not_share_a_common_path(path):
    index = index_of(f"herald.ie{path}")
    assert [index.find(f"{site}{path}") for site in ("www.herald.ie", "herald.co.zw")] == [{0}, set()]


def random_url(draw):
    pairs = [f"{draw.choice(['id=', 'ref=', 'k=', 'zq=', 'utm_id=', ''])}{draw.choice(['11', '12', 'rss', 'oak'])}"]
    pairs = [*pairs, f"{draw.choice(['k', 'p', 'ref'])}={draw.choice(['11', 'elm'])}"][: draw.randrange(3)]
    page = draw.choice(["a.com", "www.a.co.uk"]) + draw.choice(["/", "/read.php", "/ficha", "/quake-hits-town"])
    return f"https://{page}?{'&'.join(pairs)}{draw.choice(['', '', '', '#top', '#n1', '#/s/1', '#/s/2'])}"


@pytest.mark.parametrize("seed", range(20))
def test_answers_depend_on_the_articles_held_and_more_articles_only_narrow_them(seed):
    draw = random.Random(seed)
    articles = {slot: (random_url(draw), draw.choice("ABC")) for slot in range(60)}
    churned, fresh = UrlIndex(), UrlIndex()
    for slot in draw.sample(list(articles), 60):
        churned.add(slot, *articles[slot])
    for slot in draw.sample(list(articles), 25):
        churned.remove(slot)
        del articles[slot]
    for slot, article in articles.items():
        fresh.add(slot, *article)
    for link in [random_url(draw) for _ in range(150)]:
        assert churned.find(link) == fresh.find(link)
        for url in (articles[slot][0] for slot in fresh.find(link)):
            assert index_of(url).find(link)
            assert link_key(url) == link_key(link)
    assert all(slot in fresh.find(url) for slot, (url, _) in articles.items() if index_of(url).find(url))
    for slot in articles:
        churned.remove(slot)
    assert vars(churned) == vars(UrlIndex())


def test_a_link_that_fits_unrelated_articles_falls_back_to_the_text(model):
    def matched(text, day):
        post = Post(f"{text}{day}", f"{text} https://courier.example/now", monday + timedelta(days=day, hours=3))
        return [(match.article_id, match.via) for match in matcher.match([post])]

    monday, matcher = datetime(2031, 5, 5, tzinfo=UTC), Matcher(model)
    news = {
        "quake": ("Earthquake destroys bridges and schools in Marlow", 0),
        "strike": ("Train drivers begin national strike over wages", 1),
        "later": ("Strike by train drivers empties stations", 2),
    }
    matcher.add_news(
        Article(name, title, "", monday + timedelta(days=day), "https://courier.example/now")
        for name, (title, day) in news.items()
    )
    assert matched("wow", 0) == [("quake", "link")]
    assert matched("wow", 1) == []
    assert matched("Earthquake destroys bridges and schools in Marlow", 1) == [("quake", "text")]
    assert matched("wow", 2) == [("later", "link")]
