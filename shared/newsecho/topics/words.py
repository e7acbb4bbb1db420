"""The words of a post that can name a topic, as numbers."""

import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import Stemmer

from newsecho.core.arrays import Ints, Longs
from newsecho.text.stop_words import STOP_WORDS
from newsecho.text.terms import Memo, strip_accents
from newsecho.text.tokenizer import Tokenizer

# Only so many distinct terms of a post count, and they are looked for in so many characters.
MOST_TERMS = 24
LONGEST_READ = 1000
_CHUNKS_REMEMBERED, _WORDS_REMEMBERED = 20_000, 40_000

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

# A feast is one word, or a few with one such as "day". Any more may be news: "Merry Hill station closed".
_FEAST = (
    r"(?:[\w'’]+\.? ){0,3}(?:day|week|month|year)\b"
    r"|(?:dia|semana|m[êe]s|feriado)\b(?: \w*nacional| mundial)?(?: d[aeo]s? \w+(?-i: [A-Z]\w*)?)?|\w*"
)
_GREETING = re.compile(
    rf"^\W*(?:happy|merry|blessed|feliz)\W+(?:{_FEAST})"
    r"|\b(?:go+d (?:morning|afternoon|evening|night|bless)|rise and shine"
    r"|sweet dreams|(?:eid|ramadan|jumm?ah?) (?:mubarak|kareem)|bo+m+ di+a+|bo+a+s? (?:tarde|noite|semana|festas)"
    r"|deus (?:\w+ )?aben[çc]oe|fi[cq]\w+ com deus)",
    re.IGNORECASE,
)
_LONGEST_GREETING = 8
_WISHES = re.compile(r"\b(?:peace|love|joy|blessings|paz|amor|f[ée]|alegrias?|b[êe]n[çc][ãa]os|viva)\b", re.IGNORECASE)

_split_chunk = Tokenizer(STOP_WORDS.union(_ROUTINE.split())).split_chunk
_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), threading.Lock()
# The starts of handles and links.
_NO_WORDS = ("@", ".@", "..@", "...@", "http")


def key_of(word: str) -> int:
    """31 bits that stand for the word's term, the same in every process."""
    return _remembered_key(word)


def keys_in_chunks(chunks: Sequence[str]) -> tuple[Ints, Longs]:
    """The keys of pieces of text that have no space, end to end, and their offsets."""
    words, ends = list[str](), [0]
    for chunk in chunks:
        words += _words_in_chunk(chunk)
        ends.append(len(words))
    return np.array(_keys(words), np.int32), np.array(ends, np.int64)


def words_of(text: str) -> list[str]:
    """The words that can name a topic, as they are spelled. Handles, links and routine words cannot."""
    return list(chain.from_iterable(map(_remembered_words, text[:LONGEST_READ].split())))


def keys_of(text: str, most: int = MOST_TERMS) -> list[int]:
    """The keys of the first distinct terms among a text's `words_of`."""
    return list(dict.fromkeys(chain.from_iterable(map(_remembered_keys, text[:LONGEST_READ].split()))))[:most]


def keys_beside_greeting(text: str) -> list[int] | None:
    """Those of a short text that has one of the usual greetings or good wishes, in English or Portuguese. Else None."""
    rest, greetings = _GREETING.subn(" ", text[:LONGEST_READ])
    return keys_of(_WISHES.sub(" ", rest)) if greetings and len(keys_of(text)) <= _LONGEST_GREETING else None


def names_among(texts: Iterable[str]) -> set[int]:
    """The keys of the words that these texts write with a capital at least as often as not, past their first word."""
    capitals, others = Counter[int](), Counter[int]()
    for text in texts:
        for chunk in text[:LONGEST_READ].split()[1:]:
            # A hashtag's capitals say nothing.
            if "#" not in chunk:
                (others if chunk == chunk.lower() else capitals).update(_remembered_keys(chunk))
    return {key for key, count in capitals.items() if count >= others[key]}


def _keys(words: Iterable[str]) -> list[int]:
    # Not by `term_of`, whose memory the stream's once-seen words would fill with 75 MB.
    with _stemmer_lock:
        terms = _stemmer.stemWords(list(map(strip_accents, words)))
    return [zlib.crc32(term.encode()) >> 1 for term in terms]


def _words_in_chunk(chunk: str) -> tuple[str, ...]:
    return () if chunk.startswith(_NO_WORDS) else _split_chunk(chunk)


# Only articles and the posts of topics come through these. The stream's go through a `KeyCache`.
_remembered_key = Memo(lambda word: _keys([word])[0], _WORDS_REMEMBERED).__getitem__
_remembered_words = Memo(_words_in_chunk, _CHUNKS_REMEMBERED).__getitem__
_remembered_keys = Memo(
    lambda chunk: tuple(map(_remembered_key, _words_in_chunk(chunk))), _CHUNKS_REMEMBERED
).__getitem__
