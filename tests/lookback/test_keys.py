import pytest

from newsecho.lookback.keys import keys_of


def keys(text):
    return keys_of([text])[0].tolist()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("The DAMS, of #SãoPaulo!", "dam sao paulo"),
        ("inundac\u0327a\u0303o 🌊inundações", "inundacao inundacao"),
        ("flood https://news.example/kestrel-dam\nMH370", "flood mh370"),
        ("Москва \ud83d 東京", "москва 東京"),
    ],
    ids=range(4),
)
def test_spellings_of_a_word_share_its_key(written, plain):
    assert keys(written) == keys(plain)
    assert len(keys(plain)) == len(plain.split())


def test_texts_are_kept_apart_and_other_words_have_other_keys():
    found, offsets = keys_of(["flood", "", "water dam", "the", "x" * 5000])
    assert (offsets.tolist(), len(set(found.tolist()))) == ([0, 1, 1, 3, 3, 4], 4)
