"""The words of a post that can name a topic, as numbers."""

import zlib
from itertools import chain

from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import Memo, term_of
from newsecho.text.tokenizer import Tokenizer

# Only so many distinct terms of a post count, and they are looked for in so many characters.
MOST_TERMS = 24
_LONGEST_READ = 1000
_CHUNKS_REMEMBERED = 300_000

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

_tokenize = Tokenizer(STOP_WORDS | frozenset(_ROUTINE.split()), remembered=1000)


def key_of(word: str) -> int:
    """31 bits that stand for the word's term, the same in every process."""
    return zlib.crc32(term_of(word).encode(errors="replace")) >> 1


def _keys_of_chunk(chunk: str) -> tuple[int, ...]:
    return () if chunk.startswith(("@", "http")) else tuple(map(key_of, _tokenize(chunk)))


_remembered_keys = Memo(_keys_of_chunk, _CHUNKS_REMEMBERED).__getitem__


def keys_of(text: str, most: int = MOST_TERMS) -> list[int]:
    """The keys of a text's first distinct terms. Handles, links and routine words have none."""
    return list(dict.fromkeys(chain.from_iterable(map(_remembered_keys, text[:_LONGEST_READ].split()))))[:most]


def words_of(text: str) -> list[str]:
    """The words behind `keys_of`, as they are spelled."""
    return [word for chunk in text[:_LONGEST_READ].split() if _remembered_keys(chunk) for word in _tokenize(chunk)]
