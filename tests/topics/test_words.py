import random

import numpy as np
import pytest

from newsecho.topics.key_cache import KeyCache
from newsecho.topics.words import MOST_TERMS, keys_of, words_of
from tests.topics.town import APAGAO, OUTAGE

MIXED = "RT @mayor: Good morning! Floods, flooding\n@council .@desk #WaterOutage https://a.example/x"


def test_handles_links_and_routine_words_name_no_topic_and_a_term_counts_once():
    assert (words_of(MIXED), len(keys_of(MIXED))) == (["floods", "flooding", "water", "outage"], 3)


@pytest.mark.parametrize("rows", [4, 64, 4096])
def test_a_batch_has_the_keys_of_its_texts_whatever_the_cache_has_forgotten(rows):
    odd = [
        "",
        " ",
        "@only",
        "h",
        "htt",
        "http",
        "dam\u3000wall\tgate\x1cweir",
        "cut \ud83d off",
        "x" * 995 + " flooding",
    ]
    compounds = ["river/bank/levee/breach/sandbag", "river/bank/levee/breach/sandbag/pump"]
    texts = [MIXED, *odd, *compounds, *OUTAGE, *APAGAO, " ".join(f"word{number}" for number in range(500))]
    cache, draw = KeyCache(rows), random.Random(rows)
    for batch in texts, *(draw.choices(texts, k=draw.randint(1, 20)) for _ in range(50)), [""]:
        flat, counts = cache.keys_of_all(batch)
        assert [own.tolist() for own in np.split(flat, counts.cumsum()[:-1])] == list(map(keys_of, batch))
    assert [len(keys_of(text)) for text in (*compounds, texts[-1])] == [5, 6, MOST_TERMS]
