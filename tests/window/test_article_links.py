import pytest

from newsecho import Article, Matcher, Post

CANONICAL = "https://courier.example/2031/05/quake-shakes-marlow"
QUAKE, STRIKE = "Earthquake destroys bridges and schools in Marlow", "Train drivers begin national strike over wages"


def article(name, title, canonical, url=None):
    return Article(name, title, url=url or f"https://feeds.example/world/europe/{name}/4821", canonical_url=canonical)


def linked(matcher, link):
    return [match.article_id for match in matcher.match([Post(f"{link}{len(matcher.window)}", f"wow {link}")])]


def test_a_canonical_link_names_its_article_until_an_unrelated_one_shares_it(model):
    matcher = Matcher(model)
    matcher.add_news([quake := article("quake", QUAKE, CANONICAL)])
    assert linked(matcher, f"{CANONICAL}?utm_source=x") == linked(matcher, quake.url) == ["quake"]
    matcher.add_news([article("strike", STRIKE, CANONICAL)])
    assert (linked(matcher, CANONICAL), linked(matcher, quake.url)) == ([], ["quake"])
    matcher.add_news([Article("strike", deleted=True)])
    assert linked(matcher, CANONICAL) == ["quake"]


def test_copies_may_share_a_canonical_link_but_it_belongs_to_the_article_that_is_there(model):
    matcher = Matcher(model)
    matcher.add_news([article("copy1", QUAKE, CANONICAL), article("copy2", f"{QUAKE} overnight", CANONICAL)])
    assert linked(matcher, CANONICAL) in (["copy1"], ["copy2"])
    matcher.add_news([article("original", QUAKE, None, CANONICAL)])
    assert linked(matcher, CANONICAL) == ["original"]


@pytest.mark.parametrize("path", ["/", "/index.php", "/sport", "/world/europe/"])
def test_a_front_page_or_section_is_no_articles_address(model, path):
    matcher = Matcher(model)
    matcher.add_news([article("quake", QUAKE, f"https://feeds.example{path}")])
    assert linked(matcher, f"https://feeds.example{path}") == []
