import numpy as np

from newsecho.topics.words import MOST_TERMS, keys_of, keys_of_all, words_of
from tests.topics.town import APAGAO, OUTAGE

MIXED = "RT @mayor: Good morning! Floods, flooding\n@council .@desk #WaterOutage https://a.example/x"


def test_handles_links_and_routine_words_name_no_topic_and_a_term_counts_once():
    assert (words_of(MIXED), len(keys_of(MIXED))) == (["floods", "flooding", "water", "outage"], 3)


def test_a_batch_has_the_keys_of_its_texts():
    texts = ["", MIXED, "@only", *OUTAGE, *APAGAO, " ".join(f"word{number}" for number in range(500))]
    flat, counts = keys_of_all(texts)
    assert [own.tolist() for own in np.split(flat, counts.cumsum()[:-1])] == list(map(keys_of, texts))
    assert counts[-1] == MOST_TERMS
