import tracemalloc

import numpy as np
from msgspec.structs import replace

from newsecho import Article, Post
from newsecho.retrieval.bm25 import by_terms
from newsecho.retrieval.means import by_means
from newsecho.retrieval.queries import make_queries, mean_vectors
from newsecho.window.urls import UrlIndex
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of

FLOOD, FLOOD_POST = SAMPLE_NEWS[0], SAMPLE_POSTS[0]


def copies(count):
    return [replace(FLOOD, id=f"copy{number:04}", url=None) for number in range(count)]


def test_copies_crowd_no_other_story_out(model):
    inventor = Inventor(model)
    news = inventor.news(200)
    posts = [*SAMPLE_POSTS, *(replace(post, text=f"{FLOOD.title} {post.text}") for post in inventor.posts(news, 40))]
    found = []
    for count in (1, 700):
        matcher = matcher_of(model, [*copies(count), *news])
        queries, places = (
            make_queries(matcher.pipeline.embedded(posts), matcher.window, None),
            np.arange(40),
        )
        nearest = by_means(matcher.window, queries, places, mean_vectors(queries, places), 10)
        found.append([matcher.window[slot].article.id for slot in nearest.flat])
    assert found[0] == found[1]
    assert "copy0000" in found[0]


def test_memory_is_not_posts_times_copies(model):
    matcher, posts = matcher_of(model, copies(3000)), [Post(str(n), f"{FLOOD_POST.text} {n}") for n in range(1500)]
    matcher.match(posts[:1])
    tracemalloc.start()
    matched = len(matcher.match(posts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matched == len(posts)
    assert peak < 3000 * 1500 * 8


def test_a_site_of_one_page_is_told_apart_by_its_parameters():
    pages, site = UrlIndex(), "https://site.example/news.php"
    for slot in range(50):
        pages.add(slot, f"{site}?desk=city&id={slot}")
    pages.remove(7)
    found = [pages.find(f"{site}?id={slot}&from=app&desk=city") for slot in range(50)]
    assert found == [{slot} - {7} for slot in range(50)]
    assert pages.find(f"{site}?desk=city") == pages.find(f"{site}?id=3&desk=sport") == set()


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


def test_a_full_text_is_not_buried_by_a_window_of_summaries(model):
    invent = Inventor(model)
    full = Article("full", "Inquiry ends", f"{'Voltara battery recall. ' * 3} {invent.text(1500)}")
    summaries = [Article(f"other{n}", invent.text(4), invent.text(8)) for n in range(1500)]
    partial = [Article(f"partial{n}", invent.text(4), f"{invent.text(7)} battery") for n in range(10)]
    matcher = matcher_of(model, [full, *summaries, *partial])
    queries = make_queries(matcher.pipeline.embedded([Post("p", "Voltara battery recall")]), matcher.window, None)
    assert by_terms(matcher.window.arrays(), queries, np.arange(1), 1)[0].item() == matcher.window.slot_of("full")
