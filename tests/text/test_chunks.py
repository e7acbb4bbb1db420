import random
import string
import sys
from itertools import pairwise

import pytest

from newsecho.text import chunks
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.cases import CALENDAR, CAPITAL, LOWER, NUMBER
from newsecho.text.chunks import ChunkTable
from newsecho.text.tokenizer import Tokenizer

SPACES = [chr(point) for point in range(sys.maxunicode) if chr(point).isspace()]
PIECES = [*"abé🌊\0\ud800#@.", "Flood", "the", "#PortAlder", "https://t.co/x", "RT", "7,000", *SPACES]


def spelled(numbered):
    words, tokens, offsets = numbered
    return [[words[token] for token in tokens[start:stop]] for start, stop in pairwise(offsets)]


def random_texts(draw):
    return ["".join(draw.choices(PIECES, k=draw.randrange(40))) for _ in range(draw.randrange(12))]


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_has_the_words_of_each_text_alone(seed):
    draw, tokenize = random.Random(seed), Tokenizer()
    for _ in range(40):
        texts, most = random_texts(draw), draw.choice([0, 3, sys.maxsize])
        numbered, _ = tokenize_all(texts, most)
        expected = [tokenize(text)[:most] for text in texts]
        assert spelled(numbered) == expected
        assert numbered.words == list(dict.fromkeys(word for words in expected for word in words))


def test_leaving_out_closing_punctuation_changes_no_word_and_no_case():
    draw, exact = random.Random(0), ChunkTable(Tokenizer().split_chunk, capacity=100_000)
    pieces = [*string.punctuation, *"”’“…aZé1    ", "www", "http", "amp", "US", "Monday", "HUGE"]
    texts = ["x " + "".join(draw.choices(pieces, k=40)) for _ in range(2000)]
    (numbered, cases), (expected, expected_cases) = tokenize_all(texts, 100), exact.number(texts, 100)
    assert spelled(numbered) == spelled(expected)
    assert cases.tolist() == expected_cases.tolist()


@pytest.mark.parametrize("most", [0, 2, 1000])
def test_openings_are_spelled_as_they_were_read(most):
    draw, tokenize = random.Random(most), Tokenizer()
    for _ in range(40):
        texts = random_texts(draw)
        openings = tokenize_all(texts, 1000)[0].openings(most)
        assert list(openings.spelled()) == [" ".join(tokenize(text)[:most]) for text in texts]
        assert set(openings.words) == {word for text in texts for word in tokenize(text)[:most]}


def test_forgetting_and_reading_in_parts_change_nothing(monkeypatch):
    monkeypatch.setattr(chunks, "_CHARACTERS_AT_ONCE", 50)
    draw, table = random.Random(0), ChunkTable(str.split, capacity=100)
    for _ in range(100):
        texts = random_texts(draw)
        assert spelled(table.number(texts, 1000)[0]) == [text.split() for text in texts]


def test_a_chunk_that_cannot_be_split_spoils_no_later_batch():
    table = ChunkTable(lambda chunk: [str(1 / int(chunk))], capacity=100)
    with pytest.raises(ZeroDivisionError):
        table.number(["4 0 2"], 10)
    assert spelled(table.number(["2 4"], 10)[0]) == [["0.5", "0.25"]]


def test_cases_tell_names_from_shouting_and_hashtags():
    _, cases = tokenize_all(["(Alder) flood MONDAY 12 HUGE #Wend UN"], 10)
    assert cases.tolist() == [CAPITAL, LOWER, CALENDAR, NUMBER, LOWER, LOWER, CAPITAL]
