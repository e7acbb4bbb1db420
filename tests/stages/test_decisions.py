import pytest
from msgspec.structs import replace

from newsecho import Article, Match, Matcher, Post, Reason, Retraction
from newsecho.scoring.calibration import GATE
from newsecho.stages.ledger import Ledger
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, Inventor, matcher_of

FLOOD_POST, STRIKE_POST = SAMPLE_POSTS[0], SAMPLE_POSTS[2]


@pytest.fixture
def matcher(model):
    return matcher_of(model, SAMPLE_NEWS)


@pytest.mark.parametrize("others", [0, 2000])
def test_the_sample_is_matched_in_both_languages(model, others):
    found = matcher_of(model, SAMPLE_NEWS + Inventor(model).news(others)).match(SAMPLE_POSTS)
    assert [(int(match.post_id[-2:]), match.article_id) for match in found] == [
        *((1, "flood"), (3, "strike"), (4, "rates"), (6, "comet"), (7, "recall"), (8, "recall")),
        *((10, "enchente"), (12, "vacina"), (13, "tarifa")),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", Reason.TOO_FEW_WORDS),
        ("😀😀", Reason.TOO_FEW_WORDS),
        ("2027 !!!", Reason.TOO_FEW_WORDS),
        ("G20", Reason.TOO_FEW_WORDS),
        ("good morning", Reason.TOO_FEW_WORDS),
        ("Port Alder", Reason.TOO_FEW_WORDS),
        ("Northmere Northmere Northmere", Reason.TOO_FEW_WORDS),
        ("東京で 大きな 地震が ありました", Reason.UNKNOWN_WORDS),
        ("sdfkjhsdf qwrtzxp zxcvbnmk", Reason.UNKNOWN_WORDS),
        ("my sourdough finally rose this weekend", Reason.LOW_SCORE),
    ],
)
def test_a_post_with_nothing_to_go_on_gets_a_reason(model, text, reason):
    bait = [Article("show", "Good morning"), Article("summit", "G20 2027"), Article("tokyo", "東京で 大きな 地震が")]
    decisions = matcher_of(model, SAMPLE_NEWS + bait).decide([Post("p", text)])
    assert (decisions.matches, decisions.reason(0)) == ({}, reason)
    assert (decisions.tally.unknown_words > 0) == (reason == Reason.UNKNOWN_WORDS)


def test_long_posts_about_nothing_get_no_match(model):
    invent = Inventor(model)
    news = [Article(str(number), invent.text(8), invent.text(400)) for number in range(1000)]
    assert matcher_of(model, news).match([Post(str(number), invent.text(200)) for number in range(50)]) == []


def test_two_words_can_be_enough(matcher):
    assert [match.article_id for match in matcher.match_text("Voltara battery")] == ["recall"]


def test_a_word_with_no_vector_is_counted_and_cannot_make_a_match(toy_model):
    words = ["comet", "tail", "green", "april", "sky", "telescope", "bright", "flood", "river", "boats"]
    model = toy_model({word: [float(word == other) for other in words] for word in words} | {"void": [0.0] * 10})
    matcher = matcher_of(model, [Article("flood", "flood river boats")], min_score=0)
    decisions = matcher.decide([Post("p", " ".join([*words[:7], "void"])), Post("q", "void")])
    assert decisions.matches[0][0].wmd == pytest.approx(2**0.5)
    assert (decisions.tally.unknown_words, decisions.reason(1)) == (2, Reason.UNKNOWN_WORDS)


def test_an_empty_window_has_no_candidate(model):
    assert Matcher(model).decide([FLOOD_POST]).reason(0) == Reason.NO_CANDIDATE
    assert Matcher(model).decide([]).matches == {}


@pytest.mark.parametrize(
    "post",
    [
        Post("p", "https://gazette.example/comet"),
        Post("p", "wow (http://www.Gazette.example/comet/?utm_source=x&amp;fbclid=1&never_seen=2#top)."),
        Post("p", "m.gazette.example/comet/amp"),
        Post("p", FLOOD_POST.text, urls=("https://gazette.example/comet?s=09",)),
    ],
)
def test_a_link_is_a_match_whatever_tracks_it(matcher, post):
    assert [(match.article_id, match.via, match.score) for match in matcher.match([post])] == [("comet", "link", 1)]


def test_a_link_must_have_the_articles_own_parameters(model):
    news = [Article(f"a{n}", f"Notice {n}", url=f"https://gazette.example/read?id={n}&utm_medium=rss") for n in (1, 2)]
    matcher = matcher_of(model, [*news, Article("front", "Notice", url="https://gazette.example/")])
    assert [match.article_id for match in matcher.match_text("https://gazette.example/read?x=1&id=2")] == ["a2"]
    for link in ("gazette.example/read?id=3", "gazette.example/read", "https://gazette.example/", "https://[bad/x"):
        assert matcher.match_text(link) == []
    matcher.add_news([Article("a2", deleted=True)])
    assert matcher.match_text("https://gazette.example/read?id=2") == []


def test_an_edit_retracts_what_no_longer_holds(matcher):
    (first,) = matcher.match([FLOOD_POST])
    assert matcher.match([FLOOD_POST]) == [first]
    retraction, second = matcher.match([replace(FLOOD_POST, text=STRIKE_POST.text)])
    assert (retraction, second.article_id) == (Retraction(first.id, FLOOD_POST.id, "flood"), "strike")
    assert [record.id for record in matcher.match([replace(FLOOD_POST, text="never mind")])] == [second.id]


@pytest.mark.parametrize("deletion", [Post(FLOOD_POST.id, deleted=True), Post.account_deletion(FLOOD_POST.author)])
def test_a_deleted_post_is_retracted_and_stays_deleted(matcher, deletion):
    records = matcher.match([FLOOD_POST, STRIKE_POST, deletion, FLOOD_POST])
    assert [(type(record), record.article_id) for record in records] == [
        (Match, "flood"),
        (Match, "strike"),
        (Retraction, "flood"),
    ]


def test_the_ledger_forgets_its_oldest_posts_past_its_capacity(matcher):
    matcher.ledger = Ledger(capacity=2)
    matcher.match([replace(FLOOD_POST, id=name) for name in "abc"])
    assert [record.post_id for record in matcher.match([Post(name, deleted=True) for name in "abc"])] == ["b", "c"]


def test_text_is_carried_only_on_request(model, matcher):
    assert matcher.match([FLOOD_POST])[0].text is None
    assert matcher_of(model, SAMPLE_NEWS, include_text=True).match([FLOOD_POST])[0].text == FLOOD_POST.text


def test_the_encoder_changes_scores_both_ways_whatever_the_batch_or_the_threshold(model):
    invent = Inventor(model, seed=4, english=True)
    news = SAMPLE_NEWS + [replace(one, text=one.text[:200]) for one in invent.news(300)]
    posts = [*SAMPLE_POSTS, *(invent.post_about(news[n + 8], n, shared=n % 5 + 1) for n in range(100))]
    before, after = (matcher_of(model, news, min_score=0, verify=verify).decide(posts) for verify in (False, True))
    in_doubt = [place for place, (best,) in before.matches.items() if GATE <= best.score < 0.8]
    assert 20 < after.tally.verified <= len(in_doubt)
    changes = [after.matches[place][0].score - before.matches[place][0].score for place in in_doubt]
    assert min(changes) < -0.1 and max(changes) > 0.05
    for settings in ({}, {"min_score": 0.02}, {"min_score": 0.9}, {"top": 3}):
        matcher = matcher_of(model, news, **settings)
        cut = {best.id: best.score for (best,) in after.matches.values() if best.score >= matcher.setup.threshold}
        alone = [best[0] for post in posts for best in matcher.decide([post]).matches.values()]
        assert {match.id: match.score for match in alone} == pytest.approx(cut, abs=1e-6)


def test_a_post_in_another_language_scores_as_it_does_with_no_encoder(model):
    news = [Article("greve", "Ferroviários entram em greve por salário", "Os trens ficam parados até sexta-feira.")]
    posts = [Post("p", "sem trens hoje de novo por causa da greve"), Post("q", "hoje o almoço foi ótimo, sem greve")]
    plain, default = (matcher_of(model, SAMPLE_NEWS + news, min_score=0, verify=verify) for verify in (False, True))
    assert default.match(posts) == plain.match(posts)
    assert matcher_of(model, news).setup.threshold == matcher_of(model, news, verify=False).setup.threshold
