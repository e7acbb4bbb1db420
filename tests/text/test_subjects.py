import unicodedata

import pytest

from newsecho import Article
from newsecho.text.subjects import same_subject, with_own_id

BLURB = "Follow along for reports, pictures and analysis from our correspondents."
QUAKE = "An earthquake brought down two bridges and a school in Marlow before dawn."
STRIKE = "Train drivers walked out at midnight, stopping every line to the coast."


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (("Earthquake hits Marlow", QUAKE), ("A town picks up the pieces", QUAKE), True),
        (("Quake", ""), ("Quake kills two", ""), True),
        (("", QUAKE), ("", f"{QUAKE} Nobody was hurt."), True),
        (("Morning briefing", QUAKE), ("Morning briefing", f"{QUAKE} Nobody was hurt."), True),
        (("東京で強い地震", ""), ("東京で強い地震、二人けが", ""), True),
        (("Morning briefing", QUAKE), ("Morning briefing", STRIKE), False),
        (("City desk live: quake hits Marlow", BLURB), ("City desk live: drivers strike", BLURB), False),
        (("Quake hits - Marlow Evening Post", ""), ("Drivers strike - Marlow Evening Post", ""), False),
        (("Quake topples bridges in Port Marlow", QUAKE), ("Port Marlow train drivers strike", STRIKE), False),
        (("Quake shuts Port Marlow station", QUAKE), ("Drivers picket Port Marlow station", STRIKE), False),
        (("Ana Ruiz opens the library in Marlow", ""), ("Ana Ruiz denies fraud in Marlow", ""), False),
        (("Ana Ruiz resigns", ""), ("Ana Ruiz visits Lisbon", ""), False),
        (("Quake kills two in Port Marlow", ""), ("Port Marlow quake toll rises", ""), True),
        (("Marlow Vale in mourning", f"{QUAKE} Vale"), ("Marlow Vale: a town grieves", f"{QUAKE} Vale"), True),
        (("Mayor opens library", ""), ("Mayor denies fraud", ""), False),
    ],
)
def test_an_edit_is_told_from_a_new_subject(one, other, is_same):
    one, other = Article("1", *one), Article("1", *other)
    assert same_subject(one, other) == same_subject(other, one) == is_same


def test_an_own_id_is_the_same_however_accents_are_stored_and_is_not_marked_twice():
    article = with_own_id(Article("1", "São Paulo"))
    assert (
        with_own_id(Article("1", unicodedata.normalize("NFD", "São Paulo"))).id == with_own_id(article).id == article.id
    )
