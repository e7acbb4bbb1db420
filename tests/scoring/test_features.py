import pytest
from msgspec.structs import replace

from newsecho import Article, Post
from newsecho.scoring.feature_table import FEATURES, GROUPS, QUICK_FEATURES
from newsecho.transport.solver import solve
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor
from tests.scoring.described import Described
from tests.scoring.reference import Reference, exact_wmd


def awkward_stream(model, seed):
    """Dated and undated, with copies, a retelling, a long article, phrases, inflections, and vectorless words."""
    invent = Inventor(model, seed)
    news = [*SAMPLE_NEWS, *invent.news(25, hours=100), Article("long", invent.text(5), invent.text(900))]
    news += [replace(one, id=f"copy-{one.id}") for one in news[8:11]]
    news.append(Article("sequel", "Flood waters rise in river town", "Rescue boats reach flooded homes 東京で"))
    news.append(Article("retold", "Port Alder under water", "Army helps families as the river Wend floods homes"))
    news.append(
        Article("quake", "Magnitude 6.2 earthquake strikes off northern Chile", "Mayor Pedro Silva saw no harm")
    )
    titles = [one.title.split() for one in invent.draw.sample(news[8:], 3)]
    texts = [
        *(" ".join(words) for title in titles for words in (title[:1], title[:2], title[:3:2], title + title[:2])),
        *(
            f"{' '.join(one.text.split()[start : start + 4])} {invent.text(30)}"
            for one in news[-5:]
            for start in (0, 38)
        ),
        "floods flooding flood river 東京で qwrtzxp boats",
        "army rescue boats on the river Wend in Port Alder",
        "zebras zebra river floood",
        "Magnitude 6.1 earthquake strikes off northern Japan",
        "so the Chilean earthquake was magnitude 7.4, says Helen Murphy on Tuesday",
        "Earthquake Strikes Off Northern Peru, AWFUL",
        "Chile evacuates",
    ]
    posts = [*SAMPLE_POSTS[:5], *invent.posts(news, 12, hours=100), *(Post(text, text) for text in texts)]
    return news, posts


@pytest.fixture(scope="module", params=[(0, True), (1, False)], ids=["idf", "tf"])
def both(request, model):
    seed, by_idf = request.param
    news, posts = awkward_stream(model, seed)
    product = Described(model, news, posts, by_idf)
    reference = Reference(model, news, product.story_of, by_idf)
    return product, reference, [post for post in posts if post.id in product.pairs]


def test_each_pairs_features_are_the_references(both):
    product, reference, posts = both
    values = {name: set() for name in FEATURES}
    for post in posts:
        pairs = product.pairs[post.id]
        assert set(pairs) <= set(reference.eligible(post))
        # Only the best story by BM25 has several candidates, and its best is the others' rival.
        first = product.leading[post.id][:1]
        leaders = first + [one for one in pairs if product.story_of[one] not in map(product.story_of.get, first)]
        for own, expected in zip(pairs.values(), reference.pairs(post, list(pairs), leaders), strict=True):
            assert own == pytest.approx(expected, abs=1e-4)
            for name in FEATURES:
                values[name].add(own[name])
    # Nothing is translated here. The tests of matching across languages have those two.
    assert tuple(name for name in FEATURES if len(values[name]) < 2) == GROUPS["translation"]


def test_the_quick_features_are_the_references(both):
    product, reference, posts = both
    searched = [post for post in posts if product.leading[post.id]]
    assert len(searched) > 30
    for post in searched:
        leading = product.leading[post.id]
        # The search sums BM25 in whole steps, each about 1% of a term's worth.
        scores = [reference.lexical(post, article)["bm25"] for article in leading]
        assert scores == pytest.approx(reference.search(post)[: len(leading)], abs=0.02)
        expected = reference.quick(post, leading)
        assert set(expected) == set(QUICK_FEATURES)
        for name, value in product.quick[post.id].items():
            assert value == pytest.approx(expected[name], abs=0.02 if name in GROUPS["search margins"] else 1e-4), name


def test_the_solved_distance_is_a_linear_programs(both):
    product, reference, posts = both
    for post in posts[::3]:
        article, problem = next(iter(product.problems[post.id].items()))
        assert solve(*problem)[0] == pytest.approx(exact_wmd(*reference.transport(post, article)[1:]), abs=1e-5)
