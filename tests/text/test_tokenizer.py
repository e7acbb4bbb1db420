import random
import unicodedata

import pytest

from newsecho.text.links import find_links
from newsecho.text.terms import Memo, term_of
from newsecho.text.tokenizer import Tokenizer

tokenize = Tokenizer()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The river, and THE bridge!", "river bridge"),
        ("A ponte não caiu", "ponte caiu"),
        ("flood https://t.co/Ab3 www.example.org example.org/a?b=c rescue", "flood rescue"),
        ("flood#pic.twitter.com/Ab3 rescue:https://t.co/x", "flood rescue"),
        ("RT @wire: @someone @else storm hits @PortAlder", "storm hits port alder"),
        ("#SaveTheAmazon #refugeecrisis #G20 #rail_strike", "save amazon refugee crisis g20 rail strike"),
        ("#EleiçõesMunicipais", "eleições municipais"),
        ("oil &amp; gas&nbsp;prices caf&eacute; &#128512;", "oil gas prices café"),
        ("fire🔥truck ❤️ 👩‍🚒", "fire truck"),
        ("𝐅𝐋𝐎𝐎𝐃 ｓｔｏｒｍ ﬁre hurri\u00adcane", "flood storm fire hurricane"),
        ("ꜰʟᴏᴏᴅ sᴛᴏʀᴍ #ᴡᴇɴᴅ ᴇʟᴇɪçãᴏ 🅵🅸🆁🅴 🅡🅐🅘🅝 🄷🄰🄸🄻 ⒡⒪⒢", "flood storm wend eleição fire rain hail fog"),
        ("S̲ã̲o̲ ̲P̲a̲u̲l̲o̲ f̶l̶o̶o̶d̶ r̳a̳i̳n̳", "são paulo flood rain"),
        ("blood 🅱️ 🇧🇷🇵🇹 ғылым", "blood ғылым"),
        ("1,000 1.000 7,5 7.5 2027 G20", "1000 1000 7.5 7.5 2027 g20"),
        ("U.S. and the US tell us", "usa usa tell"),
        ("mayor's plan won't pass, mayor’s", "mayor plan pass mayor"),
        ("goooooal", "goal"),
        ("", ""),
    ],
)
def test_text_becomes_content_words(text, words):
    assert tokenize(text) == words.split()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_stay_within_their_word(form):
    assert tokenize(unicodedata.normalize(form, "São Paulo")) == ["são", "paulo"]


def test_spellings_of_a_word_share_a_term():
    assert term_of("eleição") == term_of("eleicao")
    assert term_of("floods") == term_of("flooding") != term_of("floor")


@pytest.mark.parametrize(
    "unit", ["!", "a.", "a", "\u0301\u0316", "#", "@a", "&", "&#9", "a-", "1,", "a'", "/", "a.b/", "#aB", ". ", "-/"]
)
@pytest.mark.parametrize("opening", ["", "http://example.org/a", "x"])
def test_repetitive_text_is_survived(unit, opening):
    # Long enough that a quadratic pattern would run for minutes.
    text = f"{opening}{unit * 100_000} flood"
    assert tokenize(text)[-1] == "flood"
    assert all(link in text for link in find_links(text))


def test_any_text_gives_plain_words():
    draw = random.Random(0)
    letters = "aZçÉß İ#@&;.'’/:-_1٣²\u0301\u200d\ud83d\x00\n東😀\ufdfa"
    for _ in range(3000):
        for word in tokenize("".join(draw.choices(letters, k=draw.randint(0, 30)))):
            assert word.split() == [word]
            assert word.encode().decode() == word.lower()


def test_memo_is_bounded():
    memo = Memo(str.upper, capacity=10)
    assert [memo[f"w{number}"] for number in range(100)] == [f"W{number}" for number in range(100)]
    assert memo["x" * 1000] == "X" * 1000
    assert len(memo) <= 10
    assert max(map(len, memo)) < 1000
