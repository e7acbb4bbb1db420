"""Matching when several outlets report one event."""

import pytest
from msgspec.structs import replace

from newsecho import Article, Post
from tests.invented import START, Inventor, matcher_of
from tests.window.test_stories import DAY, HOUR, reports

CHIEF = reports("chief")
OTHERS = [*reports("probe"), *reports("cup"), *reports("budget")]


@pytest.mark.parametrize(
    "text",
    [
        "so the Corby Vale police chief has finally gone",
        "Penhallow resigning over that raid is right, and she apologised at least",
        "Penhallow is out but the family from the raid on the wrong house is still waiting",
    ],
)
def test_more_coverage_lowers_no_score(model, text):
    (alone,) = matcher_of(model, [CHIEF[0], *OTHERS], min_score=0).match_text(text)
    (covered,) = matcher_of(model, [*CHIEF, *OTHERS]).match_text(text)
    assert covered.story_id == alone.story_id
    assert covered.score >= alone.score - 0.005


def test_a_crowded_story_gives_one_match_and_leaves_room_for_others(model):
    invent, fire = Inventor(model), reports("fire")[0]
    crowd = [replace(fire, id=f"more{number}", text=f"{fire.text} {invent.text(3)}") for number in range(40)]
    matches = matcher_of(model, [*DAY, *crowd], min_score=0, top=3).match_text("firefighters at Dunmore warehouse fire")
    assert len({match.story_id for match in matches}) == 3
    assert matches[1].article_id.startswith("other-fire")


def test_a_match_says_whether_the_post_tells_the_articles_apart(model):
    first, copy = replace(CHIEF[0], url="https://one.example/chief"), replace(CHIEF[0], id="copy")
    matcher = matcher_of(model, [first, copy, *CHIEF[1:], *OTHERS])
    texts = [first.title, CHIEF[2].title, reports("probe")[0].title, f"{first.title} {first.url}"]
    found = [match for text in texts for match in matcher.match_text(text)]
    assert [(match.article_id, match.ambiguous) for match in found] == [
        (first.id, True),
        (CHIEF[2].id, False),
        (OTHERS[0].id, False),
        (first.id, False),
    ]


def test_an_article_outside_the_posts_window_is_neither_named_nor_a_reason_for_doubt(model):
    early = replace(CHIEF[0], id="z", published=START)
    late = Article("a", f"{early.title} today", early.text, START + 10 * HOUR)
    (match,) = matcher_of(model, [early, late, *OTHERS]).match([Post("p", late.title, START + HOUR)])
    assert (match.article_id, match.ambiguous) == ("z", False)


def test_a_storys_articles_are_compared_alike_however_common_the_posts_words_are(model):
    """With the fillers, the story has fewer words than the post's terms have postings, and is read instead."""
    invent = Inventor(model)
    fillers = [Article(f"filler{n}", invent.text(8), f"{invent.text(20)} police raid house") for n in range(300)]
    twice = replace(CHIEF[0], id="copy")
    for others in ([], fillers):
        matcher = matcher_of(model, [*CHIEF, twice, *others], min_score=0)
        found = [matcher.match_text(f"{one.title} {one.text} police raid house")[0] for one in CHIEF]
        assert [match.article_id for match in found] == [one.id for one in CHIEF]
        assert [match.ambiguous for match in found] == [True] + [False] * (len(CHIEF) - 1)
