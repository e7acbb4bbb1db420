"""Posts that shared words get wrong: look-alikes, short ones, long messages, and those that only show a card."""

import pytest

from newsecho import Article, Post
from newsecho.batches.kinds import Reason
from newsecho.text.passages import MOST_LINES
from tests.invented import Inventor, matcher_of

NEWS = [
    Article(
        "quake", "Magnitude 5.8 earthquake shakes southern Italy", "Schools closed in Naples, and nobody was hurt."
    ),
    Article("actor", "Stage actor Nell Varrow dies aged 77", "She was known for fifty years of comedies."),
    Article("chief", "Penhallow steps down as Corby Vale fire chief", "She was blamed for a slow response to a blaze."),
    Article("recall", "Brindlemoor recalls 40,000 prams over faulty brakes", "Parents were told to stop using them."),
    Article("ban", "Delacourt bans social media for children under 16", "The prime minister signed the law."),
    Article("comet", "Comet will be visible to the naked eye in spring", "Astronomers say it is best after sunset."),
]


@pytest.fixture(scope="module", params=[(0, True), (0, False), (400, True)], ids=["few", "few, no encoder", "many"])
def matcher(request, model):
    others, verify = request.param
    return matcher_of(model, NEWS + Inventor(model).news(others), top=3, verify=verify)


def found(matcher, text="", **fields):
    return [match.article_id for match in matcher.decide([Post("p", text, **fields)]).matches.get(0, [])]


@pytest.mark.parametrize(
    "text",
    [
        "Magnitude 5.8 earthquake shakes southern Mexico",
        "Stage actor Gordon Mitchell dies aged 77",
        "Ashgrove fire chief Luis Ortega steps down",
        "Toyota recalls 40,000 prams over faulty brakes",
        "Chicago stage actor Gordon Mitchell dies aged 77",
    ],
)
def test_an_event_of_the_same_kind_with_other_names_is_no_match(matcher, text):
    assert found(matcher, text) == []


@pytest.mark.parametrize(
    ("text", "article"),
    [
        ("so an earthquake shakes the southern Italian coast, magnitude 5.8", "quake"),
        ("Magnitude 5.8 earthquake shakes southern Italy, says Helen Murphy of Reuters", "quake"),
        ("Stage actor dies aged 77", "actor"),
        ("Canada bans social media for children under 16", "ban"),
        ("Brindlemoor recalls prams over faulty brakes. DISGRACEFUL, Kevin had one", "recall"),
    ],
)
def test_another_form_of_a_name_or_a_further_name_is_no_conflict(matcher, text, article):
    assert found(matcher, text) == [article]


@pytest.mark.parametrize(
    ("text", "article"),
    [
        ("Penhallow steps down!!", "chief"),
        ("Brindlemoor recalls 40,000", "recall"),
        ("#PenhallowResigns", "chief"),
        ("#penhallowresigns", "chief"),
        ("#brindlemoorrecall", "recall"),
        ("Penhallow", None),
        ("Nell Varrow", None),
        ("love Penhallow", None),
        ("#goodmorningeveryone", None),
    ],
)
def test_a_short_post_matches_if_it_has_a_name_and_says_what_happened(matcher, text, article):
    assert found(matcher, text) == [article] * bool(article)


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_long_message_finds_each_of_its_claims(matcher, separator):
    parts = [
        "Good morning family, sharing what my neighbour sent to our street group yesterday evening.",
        "They say Brindlemoor has recalled thousands of prams because the brakes fail.",
        "Please remember to bring your plates and cups for lunch at grandma's house on Sunday.",
        "A big earthquake shook southern Italy and the schools in Naples are closed.",
        "Also a comet should be visible with the naked eye after sunset this spring.",
    ]
    assert sorted(found(matcher, separator.join(parts))) == ["comet", "quake", "recall"]
    assert found(matcher, separator.join(parts[0:3:2] * 3)) == []


def test_each_line_of_context_is_evidence(matcher):
    card, alt = f"{NEWS[0].title}. {NEWS[0].text}", "A photo of my cat asleep on a sofa"
    for text in ("", "awful", "😱", "I cannot believe what I am reading this morning"):
        assert found(matcher, text, context=f"{alt}\n{card}") == ["quake"]
    assert sorted(found(matcher, NEWS[1].title, context=card)) == ["actor", "quake"]
    assert found(matcher, "awful", context=card, deleted=True) == []
    assert found(matcher, "awful", context=f"{alt}\n" * MOST_LINES + card) == []
    assert matcher.decide([Post("p", "awful", context=alt)]).reason(0) == Reason.LOW_SCORE


def test_passages_change_no_other_posts_result(matcher):
    posts = [
        Post("card", "wow", context=NEWS[2].title),
        Post("tag", "#brindlemoorrecall is trending"),
        Post("long", ". ".join(one.title for one in NEWS)),
        Post("lower", "stage actor gordon mitchell dies aged 77"),
        Post("cased", "Stage actor Gordon Mitchell dies aged 77"),
        Post("plain", NEWS[5].title),
    ]
    together = matcher.decide(posts).matches
    assert len(together) >= 4
    assert [together.get(place) for place in range(len(posts))] == [
        matcher.decide([one]).matches.get(0) for one in posts
    ]
