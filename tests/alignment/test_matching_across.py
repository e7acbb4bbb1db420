"""Posts in invented languages against English news: through a matrix, and inside one model of two languages."""

import os
import random
import string
import subprocess

import numpy as np
import pytest
import wordfreq
from click.testing import CliRunner

from newsecho import Article, Bridging, Matcher, Post, Reason, Settings
from newsecho.alignment import translator
from newsecho.alignment.matrix_file import save_alignment
from newsecho.alignment.space import Space
from newsecho.core.arrays import unit_rows
from newsecho.core.errors import InputError
from newsecho.offline.alignment.fitting import fit_supervised
from newsecho.retrieval.queries import make_queries, mean_vectors
from newsecho.scoring.feature_table import BM25, CROSSED, CROSSED_BM25
from newsecho.scoring.features import describe
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import term_of
from newsecho.vectors.fasttext_file import FastTextFile, write_fasttext
from newsecho.vectors.loading import load_model
from newsecho.window.indexer import Indexer
from newsecho_services.cli.main import newsecho
from tests.alignment.spaces import WORDS, saved, space
from tests.invented import json_lines
from tests.services.deployment import NEWSECHO
from tests.services.stream import write

ENGLISH = [word for word in wordfreq.top_n_list("en", 3000)[2000:] if word.isalpha() and word not in STOP_WORDS][:WORDS]
MEANINGS = np.random.default_rng(0).normal(size=(WORDS, 48))
NEWS = [Article(f"a{number}", " ".join(ENGLISH[number * 10 : number * 10 + 10])) for number in range(40)]
EVERY_POST = Settings(min_score=0)


def foreign(text, language):
    """The languages spell their words from one stock, so a spelling means one thing in `pt` and another in `es`."""
    shift = {"pt": 0, "es": 10}[language]
    return " ".join(f"zz{ENGLISH[(ENGLISH.index(word) + shift) % WORDS][::-1]}" for word in text.split())


def posts_in(language, tag=None):
    return [Post(f"{language}-{one.id}", foreign(one.title, language), lang=tag or language) for one in NEWS]


def matcher_of(model, news=NEWS, settings=EVERY_POST, **bridging):
    matcher = Matcher(model, settings, bridging=Bridging(**bridging))
    matcher.add_news(news)
    return matcher


def found_their_articles(matches, posts):
    return [(match.post_id, match.article_id) for match in matches] == [(one.id, one.id[3:]) for one in posts]


@pytest.fixture
def spaces(tmp_path):
    """The news model, each language's model and matrix, and the matrices' versions."""
    # Without a word that takes most of the counts, each of so few would be as common as "the", and say as little.
    english, vectors = tmp_path / "en.bin", space("", np.vstack([MEANINGS, np.ones(48)]), 1).vectors
    write_fasttext(FastTextFile([*ENGLISH, "the"], np.append(np.arange(WORDS, 0, -1), 10**7), vectors), english)
    routes, versions = {}, {}
    for seed, language in enumerate(("pt", "es"), 2):
        own = Space(foreign(" ".join(ENGLISH), language).split(), space("", MEANINGS, seed, dim=60).vectors)
        routes[language] = saved(own, tmp_path / f"{language}.bin"), tmp_path / f"{language}.matrix"
        sides = (Space.of(load_model(path)) for path in (routes[language][0], english))
        alignment = fit_supervised(*sides, np.column_stack([np.arange(WORDS)] * 2), "dictionary")
        save_alignment(alignment, routes[language][1])
        versions[language] = alignment.version
    return english, routes, versions


def test_each_post_takes_the_matrix_of_its_language(spaces):
    english, routes, versions = spaces
    posts = posts_in("pt", "pt-BR") + posts_in("es") + [Post(f"en-{one.id}", one.title, lang="en") for one in NEWS]
    random.Random(0).shuffle(posts)
    matches = matcher_of(english, settings=Settings(), post_models=routes).match(posts)
    assert found_their_articles(matches, posts)
    assert [match.alignment for match in matches] == [versions.get(post.id[:2]) for post in posts]
    texts = {post.id: post.text.split() for post in posts}
    assert all(pair.post_word in texts[match.post_id] for match in matches for pair in match.explanation)
    assert matcher_of(english).match(posts_in("pt")) == []


def test_a_post_model_with_no_language_takes_all_other_posts(spaces):
    english, routes, _ = spaces
    posts = [*posts_in("es"), Post("pt-a1", foreign(NEWS[1].title, "pt")), *posts_in("pt", "gl")[2:]]
    matcher = matcher_of(english, post_models={None: routes["pt"], "es": routes["es"]})
    assert found_their_articles(matcher.match(posts), posts)


def test_names_and_numbers_stay_themselves(spaces):
    english, routes, _ = spaces
    matcher = matcher_of(english, post_models=routes)
    batch = matcher.pipeline.embed.run(
        matcher.pipeline.tokenize.run([Post("1", f"{foreign(ENGLISH[5], 'pt')} kavanaugh 370", lang="pt")])
    )
    spelled = matcher.pipeline.embed.run(matcher.pipeline.tokenize.run([Post("1", f"{ENGLISH[5]} kavanaugh 370")]))
    assert [batch.terms[token] for token in batch.tokens] == spelled.terms


def test_neither_batch_size_nor_a_full_cache_changes_a_score(spaces, monkeypatch):
    english, routes, _ = spaces
    posts = posts_in("pt") + posts_in("es")
    together = matcher_of(english, post_models=routes).match(posts)
    monkeypatch.setattr(translator, "_CACHED_WORDS", 15)
    matcher = matcher_of(english, post_models=routes)
    apart = [match for post in posts for match in matcher.match([post])]
    assert [match.score for match in apart] == pytest.approx([match.score for match in together], abs=1e-4)
    assert matcher.decide([]).matches == {}


def test_the_command_pairs_models_with_matrices(spaces, tmp_path):
    english, routes, versions = spaces
    files = ["--news", write(tmp_path / "n.jsonl", NEWS), "--posts", write(tmp_path / "p.jsonl", posts_in("es"))]

    def match(*options):
        return CliRunner().invoke(newsecho, list(map(str, ["match", *files, "--model", english, *options])))

    (pt, pt_matrix), (es, es_matrix) = routes.values()
    both = [f"--post-model=pt={pt}", f"--matrix=ES={es_matrix}", f"--post-model=es={es}", f"--matrix=pt={pt_matrix}"]
    for options in (both, ["--post-model", es, "--matrix", es_matrix], [both[2], "--matrix", es_matrix]):
        assert [one["alignment"] for one in json_lines(match(*options).stdout)] == [versions["es"]] * len(NEWS)
    for options, status, cause in (
        (both[:3], 2, "needs a --matrix"),
        (["--matrix", es_matrix], 2, "needs a --matrix"),
        (["--post-model", es, "--post-model", pt], 2, "given twice"),
        (["--post-model", es, "--matrix", pt_matrix], 1, "another source model"),
        (["--post-model", es, "--matrix", tmp_path / "absent"], 1, "cannot read the matrix"),
        (["--news-lang", "xx"], 1, "No word list"),
    ):
        result = match(*options)
        assert (result.exit_code, cause in result.stderr) == (status, True), result.stderr


@pytest.fixture
def bilingual(tmp_path):
    """One model of English and `pt`, whose translations lie near each other."""
    words = [*ENGLISH, *foreign(" ".join(ENGLISH), "pt").split(), "the"]
    vectors = np.vstack([MEANINGS, np.random.default_rng(1).normal(MEANINGS, 0.6), np.ones(48)])
    counts = np.array([1] * 2 * WORDS + [100_000])
    write_fasttext(FastTextFile(words, counts, unit_rows(vectors.astype(np.float32))), tmp_path / "both.bin")
    return load_model(tmp_path / "both.bin")


def test_translation_finds_words_deep_in_an_article_and_keeps_the_posts_own_language(bilingual):
    def buried(article, text):
        """Past the lead and the mean vector, only a word's term can find an article."""
        padding = "".join(random.Random(article.id).choices(string.ascii_lowercase + "   ", k=3000))
        return Article(article.id, ENGLISH[-1], f"{padding} {text}")

    deep = [buried(one, one.title) for one in NEWS[:20]] + [buried(one, foreign(one.title, "pt")) for one in NEWS[20:]]
    posts = posts_in("pt")
    assert found_their_articles(matcher_of(bilingual, deep, news_lang="en").match(posts), posts)
    untranslated = matcher_of(bilingual, deep).match(posts[:20])
    assert sum(match.article_id == match.post_id[3:] for match in untranslated) <= 2


def test_translation_does_not_make_two_words_enough_for_a_match(bilingual):
    phrase = foreign(" ".join(NEWS[3].title.split()[:2]), "pt")
    decisions = matcher_of(bilingual, settings=Settings(), news_lang="en").decide([Post("1", f"{phrase} {phrase}")])
    assert decisions.reason(0) == Reason.TOO_FEW_WORDS


def test_a_pair_is_crossed_only_if_the_post_is_foreign_and_the_article_is_not(bilingual):
    own = Article("own", foreign(NEWS[0].title, "pt"))
    matcher = matcher_of(bilingual, news_lang="en")
    matcher.add_news([own])
    batch = matcher.pipeline.embedded([Post("pt", own.title), Post("en", NEWS[0].title)])
    queries, posts = make_queries(batch, matcher.window, None), np.arange(2)
    slots = np.array([list(map(matcher.window.slot_of, (NEWS[0].id, "own")))] * 2)
    features = describe(matcher.window.arrays(), queries, posts, slots, mean_vectors(queries, posts))
    assert features[:, :, CROSSED].tolist() == [[1, 0], [0, 0]]
    assert features[0, 0, CROSSED_BM25] == pytest.approx(features[0, 0, BM25] - 3.2, abs=1e-5)


def test_the_window_knows_a_foreign_article_whoever_indexed_it(bilingual):
    window = matcher_of(bilingual, news_lang="en").setup.window()
    window.apply(Indexer().index([NEWS[0], Article("own", foreign(NEWS[0].title, "pt"))]))
    assert [window.arrays().slots.foreign[window.slot_of(id_)] for id_ in (NEWS[0].id, "own")] == [False, True]


def test_a_few_borrowed_words_do_not_make_a_language(model):
    with pytest.raises(InputError, match="does not hold both 'de'"):
        Matcher(model, bridging=Bridging(news_lang="de"))
    assert Matcher(model, bridging=Bridging(news_lang="pt")).setup.bridges.foreign_words.language == "pt"


def test_a_model_without_the_news_language_is_refused(spaces):
    with pytest.raises(InputError, match="does not hold both"):
        matcher_of(spaces[1]["pt"][0], news_lang="en")


def test_readings_take_their_words_places_and_the_words_follow_the_post(bilingual):
    chance, words = random.Random(0), [*ENGLISH[:3], *foreign(" ".join(ENGLISH[3:6]), "pt").split()]
    posts = [Post(str(number), " ".join(chance.choices(words, k=chance.randrange(7)))) for number in range(200)]
    matcher = matcher_of(bilingual, news_lang="en")
    batch = matcher.pipeline.embedded(posts)
    for place, post in enumerate(posts):
        expected = said = post.text.split()
        if len(set(said)) > 2:
            expected = [ENGLISH[words.index(word)] for word in said] + [word for word in said if word in words[3:]]
        tokens = batch.tokens[batch.offsets[place] : batch.offsets[place + 1]]
        assert [batch.terms[token] for token in tokens] == list(map(term_of, expected))


def test_forked_workers_can_translate_after_their_parent_has(spaces, tmp_path):
    english, routes, _ = spaces
    # Enough to start the workers, who then meet words that are new to the cache.
    early = [Post(f"early-{n}", foreign(NEWS[n % 10].title, "es"), lang="es") for n in range(17_000)]
    late = posts_in("es")
    files = ["--news", write(tmp_path / "n.jsonl", NEWS[10:]), "--posts", write(tmp_path / "p.jsonl", early + late)]
    models = ["--model", english, "--post-model", routes["es"][0], "--matrix", routes["es"][1]]
    command, threaded = [NEWSECHO, "match", "--jobs", "2", *files, *models], os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.run(command, env=threaded, check=True, capture_output=True, timeout=180).stdout
    assert [match["post_id"] for match in json_lines(printed)] == [post.id for post in late[10:]]
