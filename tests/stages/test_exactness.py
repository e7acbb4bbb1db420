import random

import numpy as np
import pytest
from msgspec.structs import replace

from newsecho import Matcher, Post, Reason, Settings, distance
from newsecho.retrieval.queries import make_queries
from newsecho.retrieval.screening import comparable_posts
from newsecho.scoring.bounds import compare_pairs
from newsecho.scoring.calibration import probability
from newsecho.scoring.candidates import find_candidates
from newsecho.scoring.feature_table import FEATURES, WMD
from newsecho.stages.setup import Setup
from newsecho.transport import solver
from newsecho.transport.solver import solve
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of


@pytest.fixture(scope="module")
def stream(model):
    invent = Inventor(model)
    news = invent.news(340, hours=100)
    # Some stories have several reports, which contend with one another.
    news += [
        replace(one, id=f"{one.id}-{number}", text=f"{' '.join(one.text.split()[number:20])} {invent.text(4)}")
        for one in news[:20]
        for number in range(3)
    ]
    return news, invent.posts(news, 300, hours=100) + invent.posts(news, 100)


def unique(posts):
    return [replace(post, id=str(number)) for number, post in enumerate(posts)]


def unpruned(matcher, posts):
    """Every contender of every post, solved: each post's (log-odds, article) pairs, and its ceiling."""
    window, settings = matcher.window, matcher.setup.settings
    ranking, batch = matcher.setup.calibration.ranking(settings), matcher.pipeline.embedded(posts)
    queries = make_queries(batch, window, settings.window)
    found, _, ceilings = find_candidates(window, queries, comparable_posts(queries), settings, ranking.at(0))
    kept, clouds, _ = compare_pairs(window, queries, batch.words, found, settings.weights == "idf")
    scored = {}
    for pair, (row, column) in enumerate(np.argwhere(kept)):
        features = found.features[row, column].astype(float)
        bound, features[WMD] = features[WMD], solve(*clouds.problem(pair))[0]
        assert bound <= features[WMD] + 1e-6
        article = window[found.slots[row, column]].article.id
        scored.setdefault((found.posts[row], ceilings[row]), []).append(
            (ranking.model.log_odds(features, FEATURES), article)
        )
    return scored


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, {}),
        ({"min_score": 0}, {}),
        ({"top": 3, "min_score": 0.01}, {}),
        ({"top": 2, "min_score": 0}, {}),
        ({"rank": "wmd", "min_score": 0}, {}),
        ({"weights": "tf"}, {}),
        ({"min_score": 0}, {"rwmd_lead": 9}),
        ({"min_score": 0}, {"overlap": 40, "bm25": -40, "wmd": -0.01, "rwmd_post": 0, "rwmd_lead": 0}),
        ({"min_score": 0}, {"wmd": -30}),
    ],
)
def test_pruning_changes_nothing(model, stream, settings, weights):
    news, posts = stream
    setup = Setup.load(model, Settings(verify=False, **settings))
    setup.calibration.score.model.weights.update(weights)
    pruned = Matcher(setup)
    pruned.add_news(news)
    expected = {}
    for (place, ceiling), scored in unpruned(pruned, posts).items():
        excess = max(max(scored)[0] - ceiling, 0)
        by_story = {}
        for odds, article in sorted(scored, key=lambda one: (-one[0], one[1])):
            by_story.setdefault(pruned.window[pruned.window.slot_of(article)].story_id, (odds, article))
        for odds, article in list(by_story.values())[: setup.settings.top]:
            if probability(odds - excess) >= setup.threshold:
                expected[posts[place].id, place, article] = probability(odds - excess)
    decisions = pruned.decide(posts)
    found = {
        (one.post_id, place, one.article_id): one.score for place, some in decisions.matches.items() for one in some
    }
    assert len(found) > 15
    assert found == pytest.approx(expected, abs=1e-5)
    tally = decisions.tally
    assert tally.solved + tally.pruned_by_rank + tally.pruned_by_threshold == tally.pairs
    assert tally.solved < 0.7 * tally.pairs


@pytest.mark.parametrize("settings", [{}, {"min_score": 0, "top": 2}])
def test_repeats_get_what_each_would_alone(model, stream, settings):
    news, draw = [replace(one, url=f"https://site.example/{one.id}") for one in stream[0]], random.Random(3)
    texts, times = stream[1][:40], [None, *(post.created_at for post in stream[1][:3])]
    links = [(), (), (), (news[0].url,)]
    posts = unique(
        replace(
            post,
            text=draw.choice(["", "RT @someone: "]) + post.text,
            created_at=draw.choice([post.created_at, *times]),
            urls=draw.choice(links),
        )
        for post in draw.choices(texts, k=400)
    )
    matcher = matcher_of(model, news, **settings)
    together, alone = matcher.decide(posts), [matcher.decide([post]) for post in posts]
    assert together.tally.repeats > 100
    assert together.reasons.tolist() == [one.reasons[0] for one in alone]
    found = [match for place in range(len(posts)) for match in together.matches.get(place, [])]
    expected = [match for one in alone for match in one.matches.get(0, [])]
    assert [replace(match, score=0) for match in found] == [replace(match, score=0) for match in expected]
    assert [match.score for match in found] == pytest.approx([match.score for match in expected], abs=1e-6)
    assert {match.via for match in found} == {"text", "link"}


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


def test_results_do_not_depend_on_the_order_in_which_the_log_is_folded(model, stream):
    forwards, backwards = matcher_of(model, [], min_score=0), matcher_of(model, [], min_score=0)
    entries, posts = forwards.indexer.index(stream[0]), unique(stream[1])
    forwards.window.apply(entries)
    for entry in reversed(entries):
        backwards.window.apply([entry])
    assert backwards.match(posts) == forwards.match(posts)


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
    monkeypatch.setattr(solver, "MAX_STEPS", 2)
    decisions = matcher_of(model, SAMPLE_NEWS).decide(SAMPLE_POSTS[:1])
    assert (decisions.matches, decisions.reason(0), decisions.tally.failed_solves) == ({}, Reason.SOLVE_FAILED, 1)
