import base64
import random
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from newsecho import Article, Matcher, Post
from newsecho.text.links import find_links, link_key, same_page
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
        f"https://webcache.googleusercontent.com/search?q=cache:{QUAKE}&hl=en",
        "https://webcache.googleusercontent.com/search?hl=en&q=cache:Zx3_k9-TqLwJ:courier.example/2031/05/"
        "quake-shakes-marlow+marlow+quake&cd=1",
        f"webcache.googleusercontent.com/search?q=cache%3A{ENCODED}",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__courier.example_2031_05_quake-2Dshakes-2Dmarlow&d=Dw",
        f"{QUAKE}/amp/1",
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
        f"~~{QUAKE}~~wrong",
        f"||{QUAKE}||",
        f"[url={QUAKE}]here[/url]",
        *(f"{QUAKE}{end}" for end in ["🙏🏽so", "❤️", "⚠", "\u2069", "\u200bnext", "—grim", "।", "،"]),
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
        ("a.example/view?articleclid=204", ["?articleclid=204&ttclid=E7"], ["?articleclid=205", "?gclid=E7"]),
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
        ("a.example/show.php?ref=quake-hits-town", ["?ref=quake-hits-town"], ["?ref=mayor-steps-down", ""]),
        ("a.example/show.php?ref=quake", ["?ref=quake&fbclid=1"], ["?ref=mayor", ""]),
        ("a.example/show.php?n=31&ref=top-story-box", ["?n=31", "?n=31&ref=most-read-list"], ["?n=32"]),
        ("a.example/bulletins?bulletin=31", ["?bulletin=31&page=2"], ["?page=2", ""]),
        ("a.example/bulletins?zq=31", ["?zq=31&page=2"], ["?page=2", "?zq=32"]),
        ("a.example/index.php?p=berita&n=31", ["?n=31&p=berita"], ["?p=berita", "?p=berita&page=2"]),
        ("a.example/newsView.html?seq=31", ["?seq=31"], ["?seq=32", ""]),
        ("a.example/notas-da-prefeitura?k=n31", ["?k=n31"], ["?k=n32"]),
        ("a.example/notas-da-prefeitura?k=ponte-cai-hoje", ["?k=ponte-cai-hoje"], ["?k=feira-muda-de-rua"]),
        ("a.example/app#main/item/31", ["#main/item/31"], ["#main/item/32", "#main", ""]),
        ("a.example/app#content-item-31", ["#content-item-31"], ["#content-item-32"]),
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


@pytest.mark.parametrize(
    ("page", "name", "shared"),
    [
        ("show.php", "seq={}", "zq=2210"),
        ("show.php", "breve{}", "zq=2210"),
        ("show.php", "seq={}", "desk=4&zq=2210"),
        ("show.php", "seq={}", "Itemid=9"),
        ("index.php", "view=article&id={}", "Itemid=9"),
        ("show.php", "id={}", "title=Headline+{}"),
        ("bulletins", "id={}", "item=all"),
    ],
)
def test_a_link_may_leave_out_what_the_window_shows_to_name_nothing(page, name, shared):
    def link(*parts, number):
        return f"a.example/{page}?{'&'.join(parts)}".replace("{}", str(number))

    index = index_of(link(name, shared, number=310), link(name, shared, number=311))
    assert [index.find(link(name, number=number)) for number in (310, 311, 312)] == [{0}, {1}, set()]
    assert index.find(link(shared, number=310)) in (set(), {0, 1})
    assert index.find(f"a.example/{page}") == set()
    index.remove(1)
    assert index.find(link(name, number=310)) == set()


def test_a_large_site_of_one_script_finds_its_pages_by_their_numbers_alone():
    index = index_of(*(f"a.example/show.php?id={number}&Itemid={number % 7}" for number in range(3000)))
    assert all(index.find(f"a.example/show.php?id={number}") == {number} for number in range(3000))
    assert index.find("a.example/show.php?Itemid=3") == set()


def test_a_word_can_be_the_name_beside_a_shared_code():
    index = index_of("a.example/show?k=quake&zq=2210", "a.example/show?k=mayor&zq=2210")
    assert [index.find(f"a.example/show?k={word}") for word in ("quake", "mayor", "recipe")] == [{0}, {1}, set()]


def test_other_pages_of_the_site_show_what_is_shared():
    index = index_of("a.example/show.php?seq=31&eid=22", "a.example/quake?eid=22", "a.example/mayor-steps-down?eid=22")
    assert [index.find(f"a.example/{tail}") for tail in ("show.php?seq=31", "quake", "show.php")] == [{0}, {1}, set()]


@pytest.mark.parametrize(
    ("held", "link"),
    [
        (["show?seq=31&desk=4", "show?seq=32&desk=4", "show?seq=33&desk=5"], "show?desk=5"),
        (["show?seq=31&desk=4", "show?seq=32&desk=5"], "show?desk=5"),
        (["show?id=31&lang=en", "video.php?id=31"], "show?lang=en"),
        (["city-hall-notices?id=1", "city-hall-tenders?id=1"], "city-hall-notices"),
        (["city-hall-notices?story=quake", "city-hall-notices?story=quake"], "city-hall-notices"),
    ],
)
def test_a_link_to_a_section_names_none_of_its_articles(held, link):
    assert index_of(*(f"a.example/{tail}" for tail in held)).find(f"a.example/{link}") == set()


@pytest.mark.parametrize(
    ("path", "is_same"),
    [
        ("/en/{}/a-68120457", True),
        ("/world/{}-6812045.html", True),
        ("/world/{}-n6812045", True),
        ("/article/{}-9f3c07d2e1", True),
        ("/city/{}/articleshow/168120457.cms", True),
        ("/news/article-6812045/{}.html", True),
        ("/2031/05/04/681204571/{}", True),
        ("/blog/6812045/{}", False),
        ("/world/{}-20310504", False),
        ("/world/{}-04052031", False),
        ("/20310504/{}", False),
        ("/world/{}-2500000", False),
        ("/news/{}-120000457.html", False),
        ("/news/{}-1935648000", False),
        ("/world/{}/2", False),
    ],
)
def test_an_articles_code_outlasts_its_slug(path, is_same):
    url, link = (f"a.example{path.format(slug)}" for slug in ("quake-hits-town", "nine-dead-in-marlow"))
    assert bool(index_of(url).find(link)) == (link_key(url) == link_key(link)) == is_same
    assert not index_of(url).find(link.replace("a.example", "b.example"))


def test_a_code_that_two_slugs_have_names_neither():
    urls = [f"a.example/{slug}-6812045" for slug in ("quake-hits-town", "mayor-steps-down", "new-bridge-opens")]
    assert list(map(index_of(*urls[:2]).find, urls)) == [{0}, {1}, set()]


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("www.daily.com/2031/05/04/quake/index.html", "amp.daily.com/daily/2031/05/04/quake"),
        ("daily.com/city/quake/articleshow/681.cms", "m.daily.com/city/quake/amp_articleshow/681.cms"),
        ("daily.ir/خبر/زمین\u200cلرزه", "daily.ir/خبر/زمین\u200cلرزه"),
        ("daily.com/wiki/Marlow–Eastwick_line?tag[]=1", "daily.com/wiki/Marlow–Eastwick_line?tag[]=1"),
    ],
)
def test_other_spellings_of_a_path(url, link):
    assert index_of(url).find(*find_links(f"see {link} now")) == {0}


@pytest.mark.parametrize("path", ["/20310504/new-rules-this-month", "/news/the-year-ahead"])
def test_two_countries_editions_do_not_share_a_slug(path):
    sites = ["herald.se", "herald.com", "herald.de", "herald.com.au"]
    found = [bool(index_of(f"herald.se{path}").find(f"{site}{path}")) for site in sites]
    assert found == [same_page(f"herald.se{path}", f"{site}{path}") for site in sites] == [True, True, False, False]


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
    page += draw.choice(["", "", "", "/town-hit-again-8812345", "/quake-toll-rises-8812345"])
    return f"https://{page}?{'&'.join(pairs)}{draw.choice(['', '', '', '#top', '#n1', '#/s/1', '#/s/2'])}"


@pytest.mark.parametrize("seed", range(20))
def test_answers_depend_on_the_articles_held_alone(seed):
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
