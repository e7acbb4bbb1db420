"""Evaluation skips what cannot change a figure, and shares out the rest."""

import functools
import math
import random

import pytest

from newsecho import Matcher, Settings
from newsecho.offline.evaluation import runs
from newsecho.offline.evaluation.labelled import load_labelled
from newsecho.offline.evaluation.report import evaluate
from newsecho.offline.evaluation.top_ranks import Scores, top_ranks
from newsecho.offline.settings import EvaluationOptions
from newsecho.scoring.calibration import log_odds
from newsecho.stages.setup import Setup
from newsecho_services.drivers.files.workers import map_in_workers
from tests.invented import Inventor


@pytest.fixture(scope="module")
def stream(model, tmp_path_factory):
    return load_labelled(Inventor(model).labelled_folder(tmp_path_factory.mktemp("labelled"), articles=12, posts=50))


def test_the_best_pair_and_the_relevant_ones_keep_their_ranks():
    draw, scored = random.Random(0), 0
    for _ in range(500):
        exact = [draw.randrange(20) / 4 for _ in range(30)]
        bounds = [score + draw.choice([0, draw.random(), 3 * draw.random()]) for score in exact]
        relevant, depth = set(draw.sample(range(30), draw.randrange(5))), draw.randint(1, 12)
        found = top_ranks(Scores(bounds, exact.__getitem__), range(30), relevant, depth)
        some, whole = (sorted(pairs, key=lambda pair: (-exact[pair], pair))[:depth] for pairs in (found, range(30)))
        ranks = [{pair: rank for rank, pair in enumerate(top) if pair in relevant or not rank} for top in (some, whole)]
        assert ranks[0] == ranks[1]
        scored += len(found)
    assert scored < 500 * 30 / 2


@pytest.mark.parametrize("settings", [Settings(), Settings(rank="wmd", verify=False)])
def test_a_pool_is_scored_as_the_matcher_would_and_within_its_bounds(model, stream, settings, monkeypatch):
    def every_pair(scores, pairs, *_):
        exact = {pair: scores.exact(pair) if scores.exact else scores.bounds[pair] for pair in pairs}
        assert all(score <= scores.bounds[pair] + 1e-5 for pair, score in exact.items())
        return exact

    monkeypatch.setattr(runs, "top_ranks", every_pair)
    setup = Setup.load(model, settings).with_settings(min_score=0)
    _, pools = runs.Runs(stream, setup, EvaluationOptions(("score", "wmd-idf", "wmd-tf"), pool=10)).all()
    matcher, posts = Matcher(setup), {post.id: post for post in stream.posts}
    matcher.add_news(stream.news)
    assert len(pools["score"]) > 5
    for article, scores in pools["score"].items():
        decisions = matcher.pipeline.decide([posts[post] for post in scores], matcher.window.slot_of(article))
        expected = {match.post_id: log_odds(match.score) for match, *_ in decisions.matches.values()}
        assert all(map(math.isfinite, expected.values()))
        assert scores == pytest.approx(expected, abs=1e-3)


def test_figures_do_not_depend_on_parts_or_workers(model, stream, monkeypatch):
    setup, options = Setup.load(model, Settings(verify=False)), EvaluationOptions(pool=20)
    whole = evaluate(stream, setup, options)
    monkeypatch.setattr(runs, "_POOLED_A_PART", 50)
    monkeypatch.setattr(runs, "_POSTS_A_PART", 7)
    shared = evaluate(stream, setup, options, workers=functools.partial(map_in_workers, jobs=2))
    assert [result.figures for result in shared.values()] == [result.figures for result in whole.values()]
