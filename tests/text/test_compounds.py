import functools
import math
import random

import pytest

from newsecho.text.compounds import cheapest_split, split_compound, word_costs
from newsecho.text.hashtags import NewsWords


@functools.cache
def least_cost(piece):
    """Of any split into listed words of two letters or more."""
    starts = (word_costs().get(piece[:end], math.inf) + least_cost(piece[end:]) for end in range(2, len(piece) + 1))
    return min(starts, default=math.inf) if piece else 0.0


def test_no_split_into_listed_words_is_cheaper():
    draw, common = random.Random(0), sorted(word_costs(), key=word_costs().get)[:20_000]
    splits = 0
    for _ in range(500):
        piece = "".join(draw.choices(common, k=draw.randint(2, 4)))
        if least_cost(piece) < 14 + 1.3 * len(piece):
            words = cheapest_split(piece)
            assert "".join(words) == piece
            assert sum(map(word_costs().get, words)) == pytest.approx(least_cost(piece))
            splits += 1
    assert splits > 300


@pytest.mark.parametrize("piece", ["qzqzqzqzq", "東京東京東京東京", "\ud800" * 8, "something", "reddog"])
def test_nonsense_a_listed_word_and_a_short_run_stay_whole(piece):
    assert split_compound(piece) == (piece,)


def test_a_name_of_the_news_is_found_wherever_it_stands():
    names = NewsWords()
    names.add(["xylquor"])
    assert names.split("xylquorbeatsxylquor") == ("xylquor", "beats", "xylquor")
    names.remove(["xylquor"])
    assert "xylquor" not in names.split("xylquorbeatsxylquor")
