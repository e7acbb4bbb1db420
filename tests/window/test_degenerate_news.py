import tracemalloc

from msgspec.structs import replace

from newsecho import Article, Post
from newsecho.window.pages import Pages
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of

FLOOD, FLOOD_POST = SAMPLE_NEWS[0], SAMPLE_POSTS[0]


def copies(count):
    return [replace(FLOOD, id=f"copy{number:04}", url=None) for number in range(count)]


def test_a_search_widened_by_copies_finds_what_faiss_does(model, monkeypatch):
    inventor = Inventor(model)
    news = inventor.news(200)
    posts = [*SAMPLE_POSTS, *(replace(post, text=f"{FLOOD.title} {post.text}") for post in inventor.posts(news, 40))]
    matcher = matcher_of(model, [*copies(700), *news], min_score=0, top=10)
    monkeypatch.setattr("newsecho.matching.by_means._PAIRS_AT_ONCE", 5000)
    by_sorting = matcher.decide(posts).matches
    monkeypatch.undo()
    monkeypatch.setattr("newsecho.window.sketches.MOST_BY_HEAP", 10**6)
    assert by_sorting == matcher.decide(posts).matches != {}


def test_memory_is_not_posts_times_copies(model):
    matcher, posts = matcher_of(model, copies(3000)), [replace(FLOOD_POST, id=str(number)) for number in range(1500)]
    matcher.match(posts[:1])
    tracemalloc.start()
    matched = len(matcher.match(posts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matched == len(posts)
    assert peak < 3000 * 1500 * 8


def test_a_site_of_one_page_is_told_apart_by_its_parameters():
    pages, site = Pages(), "https://site.example/news.php"
    for slot in range(50):
        pages.add(slot, f"{site}?desk=city&id={slot}")
    pages.remove(7, f"{site}?desk=city&id=7")
    found = [pages.find(f"{site}?id={slot}&from=app&desk=city") for slot in range(50)]
    assert found == [[slot] if slot != 7 else [] for slot in range(50)]
    assert pages.find(f"{site}?desk=city") == pages.find(f"{site}?id=3") == []


def test_matches_do_not_repeat_a_huge_title(model):
    (match,) = matcher_of(model, [replace(FLOOD, title=FLOOD.title + " ." * 50_000)]).match([FLOOD_POST])
    assert match.title.startswith(FLOOD.title)
    assert len(match.title) == 1000


def test_wordless_articles_match_by_link_alone_and_all_can_be_deleted(model):
    news = [Article("a", "the", url="https://site.example/a"), Article("b", "東京 地震"), Article("c")]
    matcher = matcher_of(model, news, min_score=0, top=5)
    posts = [Post("empty"), Post("link", "https://site.example/a"), FLOOD_POST]
    assert [(match.post_id, match.wmd) for match in matcher.match(posts)] == [("link", None)]
    matcher.add_news(Article(article.id, deleted=True) for article in news)
    assert matcher.decide(posts).matches == {}
