import numpy as np
import pytest

from newsecho import Article, Post, Settings
from newsecho.scoring.calibration import GATE, Linear, Ranking, Verification, log_odds, probability
from newsecho.scoring.reranker import EncoderReranker, RankedPost, Reranked
from newsecho.stages.score import Score
from newsecho.stages.setup import Setup
from newsecho.stages.tokenize import Tokenize
from newsecho.window.indexer import Indexer
from newsecho.window.window import Window
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS


class Table:
    """Cosines by the article's title. A text in capitals is in a language that it cannot read."""

    def __init__(self):
        self.read = []

    def can_read(self, text):
        return not text.isupper()

    def can_read_article(self, article):
        return self.can_read(article.text)

    def between(self, text, article):
        self.read.append((text, article.id))
        return float(article.title)


def reranked(pairs, text="post", body="summary"):
    """The probabilities after a revision that adds 10 times the cosine's excess over 0.5, and the articles read."""
    articles = [Article("abcd"[place], str(cosine), body) for place, (_, cosine) in enumerate(pairs)]
    post, table = RankedPost(text, articles, [log_odds(score) for score, _ in pairs]), Table()
    (answer,) = EncoderReranker(Linear(-5, {"log_odds": 1, "encoder_cosine": 10}), table).rerank([post])
    assert answer.verified == bool(table.read)
    return list(map(probability, answer.log_odds)), "".join(article for _, article in table.read)


def test_the_encoder_raises_and_lowers_the_pairs_in_doubt():
    scores, read = reranked([(0.5, 0.3), (0.4, 0.4), (0.3, 0.6), (0.3, 0.6)])
    assert read == "abc"
    assert scores[:3] == pytest.approx([0.119, 0.197, 0.538], abs=1e-3)
    assert scores[3] < 0.3


@pytest.mark.parametrize("threshold", [0.05, 0.2, 0.415, 0.7])
def test_the_gate_is_the_least_score_that_a_perfect_cosine_lifts_to_the_threshold(threshold):
    revision = Linear(-2.8, {"log_odds": 0.75, "encoder_cosine": 5.2})
    gate = Verification("any", Ranking(revision, 0.5)).gate(threshold)
    posts = [RankedPost("post", [Article("a", "1")], [log_odds(gate) + step]) for step in (-0.01, 0.01)]
    under, over = (probability(one.log_odds[0]) for one in EncoderReranker(revision, Table()).rerank(posts))
    assert under < threshold < over


@pytest.mark.parametrize(
    ("pairs", "read"),
    [
        ([(0.85, 0.1), (0.5, 0.9)], ""),
        ([(0.01, 0.9)], ""),
        ([(0.1, 0.9)], "a"),
        ([(0.75, 0.8), (0.2, 0.9)], "a"),
    ],
    ids=["sure", "hopeless", "in doubt", "the second cannot win"],
)
def test_only_pairs_that_the_encoder_could_decide_are_read(pairs, read):
    assert reranked(pairs)[1] == read


@pytest.mark.parametrize("score", np.geomspace(1e-9, GATE * 0.999, 12))
def test_a_pair_under_the_gate_is_never_raised(score):
    post = RankedPost("post", [Article("a", "1")], [log_odds(score)])
    generous = EncoderReranker(Linear(3, {"log_odds": 0.5, "encoder_cosine": 10}), Table())
    assert generous.rerank([post])[0].log_odds[0] <= log_odds(score)


@pytest.mark.parametrize("unread", [{"text": "POST"}, {"body": "SUMMARY"}])
def test_a_pair_that_the_encoder_cannot_read_keeps_its_score(unread):
    assert reranked([(0.6, 0.0), (0.3, 0.0)], **unread) == (pytest.approx([0.6, 0.3]), "")


def test_the_real_encoder_reads_english_alone_and_knows_a_paraphrase(model):
    cosines = Setup.load(model).sentence_cosines()
    strike, cake = Article("a", "Rail workers walk out over pay"), Article("b", "How to bake a lemon cake")
    post = "@rail no trains today, the drivers are on strike!! https://gazette.example/x"
    assert cosines.between(post, strike) > cosines.between(post, cake) + 0.3
    assert cosines.between(post, strike) == cosines.between("no trains today the drivers are on strike", strike)
    texts = [
        post,
        "KLITSCHKO KEEPS HIS WORLD TITLES",
        "hoje não tem trem por causa da greve",
        "Die Bahn streikt",
        "東京で地震",
    ]
    assert list(map(cosines.can_read, texts)) == [True, True, False, False, False]
    assert not cosines.can_read_article(Article("c", "Ferroviários entram em greve por salário"))


def test_past_its_first_words_an_opening_is_read_for_its_new_content_words_alone(model):
    cosines, headline = Setup.load(model).sentence_cosines(), "Rail workers in the north walk out over pay for a week"

    def cosine(text):
        return cosines.between("no trains today", Article("a", headline, text))

    assert cosine("The rail workers of the north are with their union") == cosine("union")
    assert cosine("union") != cosine("US union") != cosine("us union")
    many = "drivers guards cleaners signal staff ticket offices depots ports buses ferries trams"
    assert cosine(many) == cosine(f"{many} hospitals") != cosine(f"hospitals {many}")


def test_score_hands_over_a_batch_at_once_and_takes_the_new_order(model):
    class Contrary:
        def rerank(self, posts):
            calls.append(posts)
            return [Reranked([-odds for odds in post.log_odds], True) for post in posts]

    calls, settings, window = [], Settings(min_score=0, top=2, verify=False), Window(model)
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
