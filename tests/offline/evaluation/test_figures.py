import gzip
import json
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
import scipy.optimize
import scipy.spatial
import scipy.special

from newsecho import Article, NewsechoError, Post, Settings, distance
from newsecho.offline.evaluation.curves import precision_recall
from newsecho.offline.evaluation.grouping import load_events
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho.offline.evaluation.logistic import Rows, fit_logistic
from newsecho.offline.evaluation.report import evaluate
from newsecho.offline.evaluation.runs import Runs
from newsecho.offline.settings import RANKERS, EvaluationOptions
from newsecho.stages.setup import Setup
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, START, Inventor


def test_tied_scores_are_one_step():
    curve = precision_recall(np.array([0.5, 0.9, 0.5, 0.1]), np.array([True, True, False, True]), 4)
    assert curve.average_precision == pytest.approx((1 + 2 / 3 + 3 / 4) / 4)
    assert (curve.recall_at(0.9), curve.recall_at(0.7)) == (0.25, 0.75)


def test_figures_on_labels_that_are_partly_wrong_on_purpose(model):
    flood, greeting, strike, rates, pancakes = (post.text for post in SAMPLE_POSTS[:5])
    posts = [Post("right", flood), Post("other", strike), Post("bg1", rates), Post("bg2", pancakes), Post("mute", "😀")]
    grades = {"right": {"flood": 2}, "other": {"comet": 1}, "mute": {"comet": 1}}
    stream = Labelled("tiny", SAMPLE_NEWS, [*posts, Post("orphan", greeting)], grades)
    figures = evaluate(stream, Setup.load(model), EvaluationOptions(("score",)))["score"].figures
    assert figures["precision"] == figures["recall"] == figures["hit_at_1"] == pytest.approx(1 / 3)
    assert (figures["false_alarms_chatter"], figures["false_alarms_news_like"]) == (0.5, 0)
    judged = evaluate(stream, Setup.load(model), EvaluationOptions(("score",), 2, judged_only=True))["score"].figures
    assert (judged["hit_at_1"], judged["p_at_5"], judged["p_at_10"]) == (1, 0.2, 0.1)


def test_every_ranker_finds_posts_that_quote_their_article(model, tmp_path):
    stream = load_labelled(Inventor(model).labelled_folder(tmp_path, articles=30, posts=90))
    results = evaluate(stream, Setup.load(model), EvaluationOptions(RANKERS, pool=10))
    assert {ranker for ranker, result in results.items() if result.figures["hit_at_1"] > 0.35} == set(RANKERS)
    assert len({result.scores.sum() for result in results.values()}) == len(RANKERS)


def test_rankers_agree_with_direct_formulas(model):
    post, body = "flood river flood comet", "river bank river storm " + " ".join(Inventor(model).words[900:960:1])
    stream = Labelled("one", [Article("a", "flood", body)], [Post("p", post)], {"p": {"a": 1}})
    runs, _ = Runs(stream, Setup.load(model, Settings(weights="tf")), EvaluationOptions(RANKERS)).all()
    score = {ranker: runs[ranker]["p"]["a"] for ranker in RANKERS}
    assert -score["wmd-tf-whole"] == pytest.approx(distance(post, f"flood {body}", model, "tf").wmd, abs=1e-5)
    assert score["sinkhorn"] < score["wmd-idf"] < score["rwmd"]
    own, other = Counter(post.split()), Counter(f"flood {body}".split())
    shares = np.array([[counts[word] for word in own | other] for counts in (own, other)])
    assert -score["js"] == pytest.approx(scipy.spatial.distance.jensenshannon(*shares) ** 2, abs=1e-6)


def test_posts_outside_the_window_take_no_place_in_an_articles_pool(model):
    headline, later = "River Wend bursts its banks and floods Port Alder", START + timedelta(days=90)
    news = [Article("flood", headline, published=START), Article("chess", "Chess champion wins", published=later)]
    copies = [Post(f"late{number}", f"{headline} {number}", later) for number in range(50)]
    timely = [Post(f"timely{number}", f"water rising, homes evacuated {number}", START) for number in range(5)]
    stream = Labelled("dated", news, copies + timely, {"timely0": {"flood": 1}})
    _, runs = Runs(stream, Setup.load(model, Settings(verify=False)), EvaluationOptions(pool=5)).all()
    assert set(runs["bm25"]["flood"]) == {post.id for post in timely}


def test_logistic_fit_recovers_weights_and_keeps_limits():
    draw = np.random.default_rng(0)
    values = draw.normal(3, 2, size=(20_000, 2))
    labels = draw.random(20_000) < scipy.special.expit(values @ [1, -2] + 2)
    rows = Rows(values, labels, np.ones(len(labels)))
    free = fit_logistic(rows, "ab")
    assert [free.intercept, *free.weights.values()] == pytest.approx([2, 1, -2], abs=0.15)
    assert fit_logistic(rows, "ab", {"a": (-np.inf, -0.5)}).weights["a"] == pytest.approx(-0.5)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "news.csv").write_text("id,title\na1,Flood\na2,Comet\n")
    (tmp_path / "posts.jsonl").write_text('{"id": "p1", "text": "flood"}\n{"id": 2, "text": "comet"}\n')
    return tmp_path


@pytest.mark.parametrize(
    "labels",
    [
        "p1\ta1\t2\n2\ta2\t0\n",
        "p1 0 a1 2\n2  Q0  a2  0",
        "```tsv\np1\ta1\t2.00E+00\n2\ta2\t0.000e+00\n```\n",
        "\ufeffMy labels\r\n\r\nPost;Article;Grade\r\np1;a1;2,0\r\n;;\r\n2;a2;0\r\n",
        '"p1","a1","2"\n"2","a2","0"\n',
        "Note,Grade,Article ID,Post ID,Judge\n,2,a1,p1,1\nunsure,0,a2,2,1\n,2,a1,p1,2\n",
    ],
)
def test_labels_read_alike_however_they_were_saved(folder, labels):
    (folder / "qrels.txt").write_text(labels, "utf-8")
    assert load_labelled(folder).grades == {"p1": {"a1": 2}, "2": {"a2": 0}}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("p1\ta1\t1.0E+01\n", r"qrels\.tsv:1: expected"),
        ("p1\ta1\tyes\n", r"qrels\.tsv:1: expected"),
        ("p1\ta1\t1\n1.2E+18\ta1\t1\n", r"qrels\.tsv:2: no post has the id '1\.2E\+18'"),
        ("p1\ta1\t1\np1\ta1\t0\n", r"qrels\.tsv:2: an earlier line gives this pair the grade 1"),
        ("post\tarticle\tgrade\tjudge\np1\ta1\t\t1\n", r"qrels\.tsv:2: expected"),
        ("p1\ta9\t1\n", "no article has the id 'a9'"),
        ("p1\ta1\t0\n", "no pair has a grade above 0"),
    ],
)
def test_bad_labels_are_named(folder, labels, cause):
    (folder / "qrels.tsv").write_text(labels)
    with pytest.raises(NewsechoError, match=cause):
        load_labelled(folder)


@pytest.mark.parametrize("save", [lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())])
def test_labels_may_be_gzipped_or_in_utf16(folder, save):
    (folder / "qrels.txt").write_bytes(save("p1\ta1\t2\n"))
    assert load_labelled(folder).grades == {"p1": {"a1": 2}}


def test_beirs_layout(tmp_path):
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\td1\t1\n")
    (tmp_path / "corpus.jsonl").write_text(json.dumps({"_id": "d1", "title": "Flood", "text": "Rain", "metadata": {}}))
    (tmp_path / "queries.jsonl").write_text(
        "\n".join(json.dumps({"_id": name, "text": "flood"}) for name in ("q1", "q2"))
    )
    stream = load_labelled(tmp_path)
    assert (stream.news, stream.posts) == ([Article("d1", "Flood", "Rain")], [Post("q1", "flood")])


@pytest.mark.parametrize("first", ["A1\tflood", "a9\tflood", "typo\tcomet"])
def test_a_first_event_label_with_an_unknown_id_is_not_taken_for_a_header(folder, first):
    (folder / "events.tsv").write_text("Ref\tSubject\na2\tcomet\n")
    assert load_events(folder)[1] == {"a2": "comet"}
    (folder / "events.tsv").write_text(f"{first}\na2\tcomet\n")
    with pytest.raises(NewsechoError, match=r"events\.tsv:1: no article has the id"):
        load_events(folder)
