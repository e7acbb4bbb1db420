"""Names and conflicts in plain Python, from their definitions."""

import calendar
from dataclasses import dataclass

import numpy as np

from newsecho.text.tokenizer import Tokenizer

words_of = Tokenizer()
KINDS = ("name", "place", "person", "number")
CALENDAR = {name.lower() for name in [*calendar.day_name, *calendar.month_name]}
CALENDAR |= {"jan", "feb", "aug", "sept", "oct", "nov", "dec"}


def rise(value, start, end):
    return float(np.interp(value, [start, end], [0, 1]))


def case_of(word, chunk):
    bare = chunk.strip("()[]\"'“”‘’«»*.,:;!?")
    if word[0].isdigit() or word in CALENDAR:
        return "number" if word[0].isdigit() else "calendar"
    return "capital" if bare[0].isupper() and not (bare.isupper() and len(bare) > 3) else "lower"


@dataclass
class Names:
    probe: np.ndarray
    vector: object
    general_idf: object

    def read(self, text, limit=None):
        """Each word with how surely it is of each kind."""
        # The filler keeps a handle from being taken for the one that opens a reply.
        cased = [(word, case_of(word, chunk)) for chunk in text.split() for word in words_of(f"the the {chunk}")]
        cased = cased[len(cased) - len(words_of(text)) :][:limit]
        found = []
        for at, (word, case) in enumerate(cased):
            place, person = self.probe @ np.append(self.vector(word), 1)
            idf, like, name = self.general_idf(word), max(place, person), 0
            if case == "capital":
                in_prose = at and "lower" in [other for _, other in cased[max(at - 2, 0) : at + 3]]
                name = max(rise(like, 0.2, 0.45), rise(idf, 1, 3) if in_prose else rise(idf, 5, 7))
            elif case == "lower" and idf > 2:
                name = rise(like, 0.5, 0.7)
            kinds = name, name * rise(place, 0.2, 0.45), name * rise(person, 0.2, 0.45), float(case == "number")
            found.append((word, dict(zip(KINDS, kinds, strict=True))))
        return found


@dataclass
class Word:
    term: str
    kinds: dict
    weight: float
    lacked: float
    first: float = np.inf

    def missing(self, kind):
        return self.lacked * rise(self.kinds[kind], 0.2, 0.6)

    def counted(self, kind):
        return self.missing(kind) + (1 - self.lacked) * rise(self.kinds[kind], 0.6, 0.9)


def plain_share(words):
    plain = [word.weight * (1 - max(map(word.counted, KINDS))) for word in words]
    return sum(amount * (1 - word.lacked) for amount, word in zip(plain, words, strict=True)) / max(sum(plain), 1e-6)


def conflicts(post, lead, headline_length):
    for at, other in enumerate(lead):
        same = [word for word in post if word.term == other.term]
        same = same or [word for word in post if other.kinds["name"] and word.term[:4] == other.term[:4]]
        other.lacked = float(not same)
        if same and same[0].first == np.inf:
            same[0].first, same[0].lacked = at, 0
            same[0].kinds = {kind: min(same[0].kinds[kind], other.kinds[kind]) for kind in KINDS}
    counted, headline = [word for word in post if word.weight], lead[:headline_length]

    def in_lead(amount):
        return sum(amount(word) * (1 if at < headline_length else 0.5) for at, word in enumerate(lead))

    def conflict(kind):
        own = sum(word.missing(kind) for word in counted) / max(sum(word.counted(kind) for word in counted), 1)
        return own * in_lead(lambda word: word.missing(kind)) / max(in_lead(lambda word: word.counted(kind)), 0.5)

    alike, names = rise(plain_share(counted), 0.4, 0.8), max(map(conflict, KINDS[:3]))
    beside = [(word, post[max(at - 1, 0)], post[min(at + 1, len(post) - 1)]) for at, word in enumerate(post)]
    stands_in = max(
        [0, *(word.missing("name") for word, *near in beside if min(one.first for one in near) < headline_length)]
    )

    def governs(first, own, others):
        against = sum(word.missing("person") for word in own) + sum(word.missing("place") for word in others)
        return rise(first.kinds["place"], 0.2, 0.6) * max(1 - against, 0)

    opening_lacked = all(word.term != lead[0].term for word in post)
    stands_in *= 1 - max(
        governs(post[0], counted, headline) * post[0].lacked, governs(lead[0], headline, counted) * opening_lacked
    )
    replaced = min(sum(word.missing("name") for word in headline), 1)
    people = sum(word.missing("person") for word in counted), in_lead(lambda word: word.missing("person"))
    return {
        "name_conflict": names,
        "person_conflict": alike * min(*people, 1),
        "number_conflict": alike * conflict("number") ** 2,
        "swapped_names": rise(alike * rise(plain_share(headline), 0.3, 0.7) * stands_in * names * replaced, 0.55, 0.9),
    }
