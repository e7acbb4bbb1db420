from datetime import datetime

import pytest

from newsecho import Article, Matcher, NewsechoError, Post, Retraction, Settings, distance, read_file
from newsecho.formats.reading import parse_message
from newsecho_services.sample import POSTS
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, matcher_of

NAIVE = datetime.fromisoformat("2026-03-02T10:00")


@pytest.mark.parametrize(
    ("post", "cause"),
    [
        (Article("a", "A flood"), "Expected Post records, not Article"),
        (Post(7, "a flood"), "Post 7: id must be a string, not int"),
        (Post("p", None), "Post 'p': text must be a string, not NoneType"),
        (Post("p", "a flood", "2026-03-02"), "created_at must be a datetime or None, not str"),
        (Post("p", "a flood", NAIVE), "Post 'p': created_at needs a time zone"),
        (Post("p", urls="https://gazette.example/recall"), "urls must be a tuple of strings, not str"),
    ],
)
def test_a_malformed_post_is_named(model, post, cause):
    with pytest.raises(NewsechoError, match=cause):
        matcher_of(model, SAMPLE_NEWS).match([*SAMPLE_POSTS, post])


@pytest.mark.parametrize(
    ("article", "cause"),
    [
        (Post("a"), "Expected Article records, not Post"),
        (Article(7, "Flood"), "Article 7: id must be a string"),
        (Article("a", "Flood", float("nan")), "text must be a string, not float"),
        (Article("a", "Flood", published=NAIVE), "published needs a time zone"),
    ],
)
def test_a_malformed_article_is_named_and_changes_nothing(model, article, cause):
    matcher = matcher_of(model, SAMPLE_NEWS)
    before = matcher.match(SAMPLE_POSTS)
    with pytest.raises(NewsechoError, match=cause):
        matcher.add_news([Article("flood", deleted=True), article])
    assert (len(matcher.indexer), matcher.match(SAMPLE_POSTS)) == (len(SAMPLE_NEWS), before)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: Settings(window="48h"), "window must be a timedelta"),
        (lambda model: Settings(top=1.5), "top must be a whole number"),
        (lambda model: Settings(min_score="0.5"), "min_score is a probability"),
        (lambda model: Matcher(model, keep=48), "keep must be a timedelta"),
        (lambda model: distance("flood", "river", model, "IDF"), "weights is tf or idf"),
        (lambda model: distance("flood", None, model), "second text must be a string"),
        (lambda model: list(read_file(POSTS, "posts")), "kind must be the class Post or Article"),
    ],
)
def test_a_wrong_argument_is_named(model, call, cause):
    with pytest.raises(NewsechoError, match=cause):
        call(model)


def test_distance_loads_the_default_model(model):
    assert distance("flood", "river") == distance("flood", "river", model)


def test_a_notice_whose_time_has_no_zone_is_still_honoured(model):
    matcher = matcher_of(model, SAMPLE_NEWS)
    (match,) = matcher.match([Post("p", SAMPLE_POSTS[0].text, author="66")])
    notice = b'{"data": {"user_delete": {"user": {"id": "66"}, "event_at": "2026-03-02T10:00:00"}}}'
    assert matcher.match(parse_message(notice, Post)) == [Retraction(match.id, "p", "flood")]
