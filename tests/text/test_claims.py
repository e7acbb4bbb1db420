import pytest

from newsecho.text.claims import Check, check_of


@pytest.mark.parametrize(
    ("headline", "first_words", "check"),
    [
        ("Clip of the mayor is fake", "clip mayor fake", Check.SURELY),
        ("Fake quote is laid at the mayor's door", "fake quote laid mayor door", Check.SURELY),
        ("É falso que a ponte caiu", "falso ponte caiu", Check.SURELY),
        ("Fake vet jailed", "fake vet jailed", Check.PERHAPS),
        ("Falso médico é preso", "falso médico preso", Check.PERHAPS),
        ("Will Denholm wins the marathon", "denholm wins marathon", Check.NO),
    ],
)
def test_how_surely_an_article_is_a_check(headline, first_words, check):
    assert check_of(headline, first_words) == check
