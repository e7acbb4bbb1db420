import numpy as np
import pytest

from newsecho import Article, Post, Settings
from newsecho.scoring.calibration import Linear, log_odds, probability
from newsecho.scoring.reranker import EncoderReranker, RankedPost, Reranked
from newsecho.stages.score import Score
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho.window.indexer import Indexer
from newsecho.window.window import Window
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS


class Compass:
    """An encoder whose vectors, like those of 8-bit weights, vary with the batch."""

    def __init__(self):
        self.read = []

    def encode(self, texts):
        self.read += texts
        angles = np.radians([float(text.split(".")[0]) for text in texts]) + len(texts) - 1
        return np.column_stack([np.cos(angles), np.sin(angles)])


def ranked(text, *scores):
    return RankedPost(text, [Article(title, title) for title in ("0", "60", "90")], list(map(log_odds, scores)))


def test_dissent_is_measured_in_doubt_and_assumed_elsewhere_whatever_the_batch():
    posts = [ranked("0", 0.5, 0.4, 0.3), ranked("170", 0.95, 0.5, 0.3), ranked("180", 0.01, 0.005, 0.001)]
    posts += [ranked("90 https://gazette.example/x", 0.5, 0.01, 0.01), posts[0]]
    dissent, encoder = Linear(0, {"dissent": 1}), Compass()
    answers = EncoderReranker(dissent, encoder).rerank(posts)
    expected = [[0, 0.15, 0.65], [0, 0, 0], [0.45, 0.45, 0.45], [0.65, 0.45, 0.45], [0, 0.15, 0.65]]
    np.testing.assert_allclose([answer.log_odds for answer in answers], expected, atol=1e-9)
    assert [answer.verified for answer in answers] == [True, False, False, True, True]
    assert sorted(encoder.read) == ["0", "0. ", "60. ", "90 ", "90. "]
    assert [EncoderReranker(dissent, Compass()).rerank([post])[0] for post in posts] == answers


def test_score_hands_over_a_batch_at_once_and_takes_the_new_order(model):
    class Contrary:
        def rerank(self, posts):
            calls.append(posts)
            return [Reranked([-odds for odds in post.log_odds], True) for post in posts]

    calls, settings, window = [], Settings(min_score=0, top=2), Window(model)
    setup = Setup.load(model, settings)
    window.apply(Indexer().index(SAMPLE_NEWS))
    posts = [SAMPLE_POSTS[0], Post("link", SAMPLE_NEWS[0].url), Post("empty", ""), SAMPLE_POSTS[2]]
    batch = setup.prefilter(window).run(setup.embed().run(Tokenize().run(posts)))
    ranking = setup.calibration.ranking(settings)
    plain, revised = (Score(ranking, 0, settings, reranker).run(batch) for reranker in (None, Contrary()))
    assert [[post.text for post in call] for call in calls] == [[posts[0].text, posts[3].text]]
    assert (revised.matches[1], revised.tally.verified) == (plain.matches[1], 2)
    for place, post in zip((0, 3), calls[0], strict=True):
        assert [one.article_id for one in revised.matches[place]] == [
            one.article_id for one in plain.matches[place][::-1]
        ]
        assert revised.matches[place][0].score == pytest.approx(probability(-post.log_odds[1]))
