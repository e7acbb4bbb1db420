"""`align refresh` from files: what it learns, and what it refuses."""

import json
import random

import numpy as np
import pytest

from newsecho import Article, Bridging, Matcher, Post, Settings
from newsecho.alignment.matrix_file import save_alignment
from newsecho.alignment.space import Space
from newsecho.lexicon.lexicon import Lexicon
from newsecho.lexicon.store import Store
from newsecho.offline.alignment.fitting import fit_supervised
from newsecho.offline.refresh.candidate import make_candidate
from newsecho.offline.refresh.recent import RecentPosts
from newsecho.offline.refresh.verdict import compare, judge
from newsecho.stages.tokenize import Tokenize
from newsecho.vectors.loading import load_model
from tests.alignment.spaces import saved, space
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, START, json_lines
from tests.offline.refresh.drift import NEWS, QUESTION, SLANG, posts_calling, vocabulary
from tests.services.stream import write


@pytest.fixture
def store(tmp_path, lexicons):
    """With a live version in which the slang means an earthquake."""
    store = Store(tmp_path / "refreshed")
    store.publish(lexicons["earthquake"], tested_against=[])
    return store


@pytest.fixture
def refused(cli, store):
    def run(*arguments):
        before = {path: path.read_bytes() for path in store.folder.iterdir()}
        result = cli("align", "refresh", "--refreshed", store.folder, *arguments, status=1)
        assert {path: path.read_bytes() for path in store.folder.iterdir()} == before
        return result

    return run


def test_a_new_word_finds_its_article_after_a_refresh_and_not_after_a_rollback(cli, drifting, tmp_path):
    folder = ["--refreshed", tmp_path / "refreshed"]
    files = ["--news", write(tmp_path / "news.jsonl", NEWS), "--posts", write(tmp_path / "ask.jsonl", [QUESTION])]

    def best():
        return json_lines(cli("match", *files, *folder, "--min-score", 0).stdout)[0]

    before = best()
    report = json.loads(cli("align", "refresh", *folder, "--posts", write(tmp_path / "posts.jsonl", drifting)).stdout)
    after = best()
    assert (after["article_id"], after["alignment"]) == ("earthquake", report["version"])
    assert before["article_id"] != "earthquake"
    assert after["score"] > max(before["score"], Matcher().setup.threshold)
    assert json_lines(cli("align", "words", *folder).stdout) == [{"word": SLANG, "meaning": "earthquake"}]

    assert json.loads(cli("align", "rollback", *folder).stdout) == {"version": None, "withdrawn": [report["version"]]}
    assert best() == before
    assert "no version to roll back" in cli("align", "rollback", *folder, status=1).stderr


def test_known_words_keep_their_scores_and_a_new_word_still_finds_its_own_spelling(model, store):
    plain, refreshed = (
        Matcher(model, Settings(min_score=0), bridging=Bridging(refreshed=folder)) for folder in (None, store.folder)
    )
    for matcher in plain, refreshed:
        matcher.add_news(SAMPLE_NEWS)
    expected, actual = ([(one.id, one.score, one.wmd) for one in m.match(SAMPLE_POSTS)] for m in (plain, refreshed))
    assert actual == expected != []

    refreshed.add_news([NEWS[1], Article("named", NEWS[0].title.replace("earthquake", SLANG))])
    assert refreshed.match_text(QUESTION.text)[0].article_id == "named"


def test_a_word_that_the_news_writes_is_given_no_other_meaning(model):
    words = vocabulary(model)
    posts = Space([*words, SLANG, "brennock", "2x4x8"], model.vectors([*words, "wildfire", "election", "tax"]))
    assert make_candidate(posts, model, START).meanings == {SLANG: "wildfire", "brennock": "election"}
    assert make_candidate(posts, model, START, articles=NEWS).meanings == {SLANG: "wildfire"}


def test_shuffled_pairs_are_refused(refused, model, drifting, tmp_path):
    words = vocabulary(model)
    pairs = zip(words, random.Random(0).sample(words, len(words)), strict=True)
    (tmp_path / "pairs.txt").write_text("".join(f"{left} {right}\n" for left, right in pairs))
    result = refused("--posts", write(tmp_path / "posts.jsonl", drifting), "--dictionary", tmp_path / "pairs.txt")
    assert json.loads(result.stdout)["accepted"] is False
    assert "the word pairs are wrong" in result.stderr


def test_a_given_matrix_is_tested_and_a_corrupt_or_misshapen_one_refused(cli, refused, store, model, tmp_path):
    words = vocabulary(model)
    meanings = model.vectors([*words, "wildfire"])
    source, wider = (
        saved(Space([*words, SLANG], space("", meanings, 1, dim=dim, noise=0.001).vectors), tmp_path / f"{dim}.bin")
        for dim in (model.dim, model.dim + 1)
    )
    pairs, matrix = np.column_stack([np.arange(len(words)), model.rows(words)]), tmp_path / "given.matrix"
    save_alignment(fit_supervised(Space.of(load_model(source)), Space.of(model), pairs, "identical"), matrix)
    assert f"maps {model.dim} dimensions" in refused("--source", wider, "--matrix", matrix).stderr
    (tmp_path / "cut.matrix").write_bytes(matrix.read_bytes()[:-9])
    assert "damaged" in refused("--source", source, "--matrix", tmp_path / "cut.matrix").stderr

    cli("align", "refresh", "--refreshed", store.folder, "--source", source, "--matrix", matrix)
    assert Lexicon.load(store.path(store.versions()[1]), model).meanings == {SLANG: "wildfire"}


def test_too_few_posts_are_refused_however_often_they_are_copied(refused, drifting, tmp_path):
    copies = [Post(f"copy-{number}", drifting[number % 50].text) for number in range(3000)]
    assert "Too few posts" in refused("--posts", write(tmp_path / "posts.jsonl", copies)).stderr


def test_a_candidate_that_sends_linked_posts_to_another_story_is_refused(refused, model, tmp_path):
    # Copies of one text would count once, so each gets a number.
    linking = [Post(f"link-{number}", f"{QUESTION.text} {number} {NEWS[0].url}") for number in range(100, 155)]
    posts = write(tmp_path / "posts.jsonl", posts_calling(model, "wildfire", seed=1) + linking)
    result = refused("--posts", posts, "--news", write(tmp_path / "news.jsonl", NEWS))
    links = json.loads(result.stdout)["links"]
    assert (links["cases"], links["worse"]) == (55, True)
    assert links["candidate"] < 0.1 < 0.9 < links["live"]


def test_a_candidate_that_finds_fewer_anchors_is_refused(model, lexicons):
    live, good = lexicons.values()
    halved = {word: found and number % 2 == 0 for number, (word, found) in enumerate(good.anchors.items())}
    poor = Lexicon(model, good.alignment, {}, np.zeros((0, model.dim), np.float32), halved)
    assert judge(good, live, None, 0.1).accepted
    assert "anchor words" in judge(poor, live, None, 0.1).objection


def test_equally_good_versions_are_seldom_told_apart_and_worse_ones_nearly_always():
    chance = np.random.default_rng(0)

    def share_refused(rate):
        trials = [compare(*(chance.random((2, 600)) < [[rate], [0.2]]).tolist()) for _ in range(300)]
        return np.mean([text_matcher.worse for text_matcher in trials])

    assert share_refused(0.2) < 0.05 < 0.95 < share_refused(0.1)
    assert compare([False] * 49, [True] * 49) is None


def test_only_the_last_standing_posts_are_learned_from():
    recent = RecentPosts(4)
    events = [Post("0", "oldest"), Post("1", "draft"), Post("2", "regret"), Post("3", "gone", author="ann")]
    events += [Post("4", "kept"), Post("1", "edited"), Post("2", deleted=True), Post.account_deletion("ann")]
    recent.add(Tokenize().run(events))
    assert recent.texts() == ["edited", "kept"]


@pytest.mark.parametrize(
    "arguments", [["--every", "0s"], ["--every", "1h", "--posts", "-"], ["--news", __file__], ["--matrix", __file__]]
)
def test_wrong_usage(cli, tmp_path, arguments):
    cli("align", "refresh", "--refreshed", tmp_path, *arguments, status=2)
