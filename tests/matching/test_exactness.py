import numpy as np
import pytest
from msgspec.structs import replace

from newsecho import Post, Reason, distance, transport
from newsecho.matching.calibration import probability
from newsecho.matching.features import FEATURES, WMD
from newsecho.transport import solve
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of


@pytest.fixture(scope="module")
def stream(model):
    invent = Inventor(model)
    news = invent.news(400, hours=100)
    return news, invent.posts(news, 300, hours=100) + invent.posts(news, 100)


def unique(posts):
    return [replace(post, id=str(number)) for number, post in enumerate(posts)]


@pytest.mark.parametrize(
    "settings", [{}, {"top": 3, "min_score": 0.01}, {"rank": "wmd", "min_score": 0}, {"weights": "tf"}]
)
def test_pruning_changes_nothing(model, stream, settings):
    news, posts = stream
    pruned = matcher_of(model, news, **settings)
    whole = matcher_of(model, news, **settings | {"min_score": 0})
    ranking, expected = pruned.setup.calibration.ranking(pruned.setup.settings), {}
    for shortlist in whole.prefilter(whole.embed(whole.tokenize(posts))).shortlists:
        scored = []
        for candidate in shortlist.candidates:
            features = candidate.features.astype(float)
            features[WMD] = solve(shortlist.cloud.weights, candidate.lead.weights, candidate.costs)[0]
            assert candidate.features[WMD] <= features[WMD] + 1e-6
            scored.append((-float(ranking.model(features, FEATURES)), candidate.article.id))
        excess = max(-min(scored)[0] - shortlist.ceiling, 0)
        for odds, article in sorted(scored)[: settings.get("top", 1)]:
            if probability(-odds - excess) >= ranking.threshold:
                expected[posts[shortlist.post].id, shortlist.post, article] = probability(-odds - excess)
    decisions = pruned.decide(posts)
    found = {
        (one.post_id, place, one.article_id): one.score for place, some in decisions.matches.items() for one in some
    }
    assert len(found) > 15
    assert found == pytest.approx(expected, abs=1e-5)
    assert decisions.tally.solved < decisions.tally.pairs / 2


@pytest.mark.parametrize("size", [1, 7, 64])
def test_results_do_not_depend_on_batch_size(model, stream, size):
    news, posts = stream[0], unique(stream[1])
    piecewise = matcher_of(model, [], min_score=0, top=2)
    for start in range(0, len(news), size):
        piecewise.add_news(news[start : start + size])
    found = [match for start in range(0, len(posts), size) for match in piecewise.match(posts[start : start + size])]
    at_once = matcher_of(model, news, min_score=0, top=2).match(posts)
    assert [replace(match, score=0) for match in found] == [replace(match, score=0) for match in at_once]
    assert [match.score for match in found] == pytest.approx([match.score for match in at_once], abs=1e-6)


def test_results_do_not_depend_on_the_order_of_the_news(model, stream):
    news, posts = stream[0], unique(stream[1])
    assert matcher_of(model, news[::-1], min_score=0).match(posts) == matcher_of(model, news, min_score=0).match(posts)


def test_ties_go_to_the_lowest_id(model):
    twins = [replace(SAMPLE_NEWS[0], id=name) for name in "mzab"]
    assert matcher_of(model, twins).match(SAMPLE_POSTS[:1])[0].article_id == "a"


def test_a_misspelling_has_one_vector_all_the_way(model):
    article = replace(SAMPLE_NEWS[0], title="governor vetoes budget", text="")
    (match,) = matcher_of(model, [article], min_score=0, weights="tf").match_text("governdor vetoes budget")
    assert match.wmd == pytest.approx(distance("governdor vetoes budget", article.title, model, "tf").wmd, abs=1e-6)
    assert ("governdor", "governor") in [(pair.post_word, pair.article_word) for pair in match.explanation]


def test_rank_wmd_orders_by_distance_alone(model, stream):
    matcher = matcher_of(model, stream[0], rank="wmd", min_score=0, top=5)
    for matches in matcher.decide([Post("p", post.text) for post in stream[1][:50]]).matches.values():
        assert (np.diff([match.wmd for match in matches]) >= 0).all()
        assert len(matches) == 5


def test_a_failed_solve_is_counted_and_never_a_match(model, monkeypatch):
    monkeypatch.setattr(transport, "MAX_STEPS", 2)
    decisions = matcher_of(model, SAMPLE_NEWS).decide(SAMPLE_POSTS[:1])
    assert (decisions.matches, decisions.reason(0), decisions.tally.failed_solves) == ({}, Reason.SOLVE_FAILED, 1)
