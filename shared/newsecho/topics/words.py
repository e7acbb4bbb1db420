"""The words of a post that can name a topic, as numbers."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from newsecho.core.arrays import Ints, Longs, kernel
from newsecho.text.batch_tokenizer import tokenize_all
from newsecho.text.terms import Memo, term_of
from newsecho.text.tokenizer import Tokenizer

# Only so many distinct terms of a post count, and they are looked for in so many characters.
MOST_TERMS = 24
_LONGEST_READ = 1000
_WORDS_REMEMBERED = 40_000

# These rise and fall with the clock and the calendar, which a stream's first day cannot yet show.
_ROUTINE = """
good morning mornin afternoon evening night nite goodnight goodmorning gm gn hello hi hey bye thanks thank please
happy merry birthday christmas xmas easter thanksgiving halloween holiday holidays new year eve wish wishing
today tonight tomorrow yesterday day week weekend monday tuesday wednesday thursday friday saturday sunday tgif tbt ff
breakfast brunch lunch lunchtime dinner supper coffee tea bed bedtime sleep sleepy asleep awake wake woke dreams sweet
sunrise sunset everyone everybody world friends folks guys lovely great nice beautiful wonderful hope time lol lmao
bom boa bons boas dia dias tarde noite madrugada manhã manha oi olá ola tchau obrigado obrigada gente galera pessoal
feliz parabéns aniversário natal páscoa ano novo hoje hj amanhã ontem semana fim feriado hora ótimo ótima abençoado
segunda terça quarta quinta sexta sábado domingo feira sextou café almoço almoçar jantar janta dormir sono acordar
acordei sonhos amigos kk kkk
"""

_ROUTINE_WORDS, _NO_KEY = frozenset(_ROUTINE.split()), -1
# A handle or a link, after the space before it. Starting with a literal makes the search several times faster.
_NO_WORDS = re.compile(r" (?:\.*@|http)\S*")

# Only the posts of topics come through here. The stream's go through the table that the matcher has just filled.
_tokenize = Tokenizer(remembered=20_000)


def key_of(word: str) -> int:
    """31 bits that stand for the word's term, the same in every process."""
    return zlib.crc32(term_of(word).encode(errors="replace")) >> 1


_key_or_none = Memo(lambda word: _NO_KEY if word in _ROUTINE_WORDS else key_of(word), _WORDS_REMEMBERED).__getitem__


def words_of(text: str) -> list[str]:
    """The words that can name a topic, as they are spelled. Handles, links and routine words cannot."""
    return [word for word in _tokenize(_readable(text)) if word not in _ROUTINE_WORDS]


def keys_of(text: str, most: int = MOST_TERMS) -> list[int]:
    """The keys of the first distinct terms among a text's `words_of`."""
    return list(dict.fromkeys(map(_key_or_none, words_of(text))))[:most]


def keys_of_all(texts: Sequence[str]) -> tuple[Ints, Longs]:
    """Each text's `keys_of`, end to end, and how many each has."""
    (words, tokens, offsets), _ = tokenize_all(list(map(_readable, texts)), _LONGEST_READ)
    keys = np.fromiter(map(_key_or_none, words), np.int32, len(words))
    return _first_distinct(keys[tokens], offsets)


def _readable(text: str) -> str:
    text = text[:_LONGEST_READ]
    return _NO_WORDS.sub("", f" {text}".replace("\n", " ")) if "@" in text or "http" in text else text


@kernel
def _first_distinct(keys: Ints, offsets: Longs) -> tuple[Ints, Longs]:
    kept, counts, end = np.empty(len(keys), np.int32), np.empty(len(offsets) - 1, np.int64), 0
    for text in range(len(counts)):
        start = end
        for key in keys[offsets[text] : offsets[text + 1]]:
            found = start
            while found < end and kept[found] != key:
                found += 1
            if found == end and key != _NO_KEY and end - start < MOST_TERMS:
                kept[end] = key
                end += 1
        counts[text] = end - start
    return kept[:end], counts
