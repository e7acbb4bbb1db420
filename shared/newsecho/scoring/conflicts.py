"""Where a post has one name, place or number and the story another, as reports of look-alike events do."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Floats, Ints, Longs, hot_kernel, kernel
from newsecho.retrieval.queries import Queries, cases_of, tokens_of, vector_of
from newsecho.scoring.feature_table import NAME_CONFLICT, NUMBER_CONFLICT, PERSON_CONFLICT, SWAPPED_NAMES
from newsecho.window.leads import LEAD_WORDS
from newsecho.window.names import KINDS, NAME, NUMBER, PERSON, PLACE, fill_kinds, ramp
from newsecho.window.ragged import row_of
from newsecho.window.term_index import COUNT_BITS
from newsecho.window.window import WindowArrays

# With no title, so many words stand for the headline. Names further on count this much.
_FIRST_WORDS, _BODY_WORTH = 12, 0.5
# A word that the story lacks is another spelling of one that it has, from the first cosine to the second.
_OTHER_WORD, _SAME_WORD = 0.58, 0.75
# The rows of a tally, whose columns are the kinds and then the plain words: how much there is, and how much of that
# the other text lacks.
_ALL, _LACKED, _PLAIN = 0, 1, KINDS

# For each of a post's distinct words: its IDF, how often the article has it, and its highest cosine with the lead.
Evidence = tuple[Doubles, Longs, Floats]


class PostNames(NamedTuple):
    """For each of a post's distinct words: its `KINDS`, as it is first written, and its root."""

    kinds: Floats
    roots: Longs


@kernel
def post_names(window: WindowArrays, queries: Queries, post: int, words: Longs) -> PostNames:
    """The names among the post's distinct `words`."""
    kinds, no_vector = np.empty((len(words), KINDS), np.float32), np.empty(0, np.float32)
    cases, place = cases_of(queries, post), 0
    for position, word in enumerate(tokens_of(queries, post)):
        if place < len(words) and word == words[place]:
            idf, probe = queries.words.general_idf[word], window.leads.name_probe
            if queries.words.rows[word] >= 0:
                fill_kinds(kinds[place], cases, position, idf, vector_of(queries, word), probe)
            else:
                fill_kinds(kinds[place], cases, position, idf, no_vector, probe)
            place += 1
    return PostNames(kinds, queries.words.roots[words])


@kernel
def add_conflicts(
    window: WindowArrays, slot: int, place_of_term: Ints, names: PostNames, evidence: Evidence, pair: Floats
) -> None:
    """Set the pair's conflicts. `place_of_term` marks the post's words."""
    idf, kinds, lacked = evidence[0], names.kinds.copy(), _lacked(window, slot, place_of_term, names, evidence)
    in_lead, in_headline = np.zeros(len(idf), np.bool_), np.zeros(len(idf), np.bool_)
    post, headline, body = np.zeros((2, KINDS + 1)), np.zeros((2, KINDS + 1)), np.zeros((2, KINDS + 1))
    title = window.terms.title_lengths[slot]
    headline_length = title if title else _FIRST_WORDS
    terms = row_of(window.terms.sequences, slot)[:LEAD_WORDS]
    for position, term in enumerate(terms):
        own, place = window.leads.kinds[slot, position], int(place_of_term[term])
        if place < 0 and own[NAME]:
            place = _place_of(names.roots, window.leads.roots[slot, position])
        if place >= 0 and not in_lead[place]:
            in_lead[place], in_headline[place], lacked[place] = True, position < headline_length, 0
            # A word that the article writes as a plain one is no name in the post either.
            for kind in range(KINDS):
                kinds[place, kind] = min(kinds[place, kind], own[kind])
        _tally(headline if position < headline_length else body, own, 1.0, 1.0 * (place < 0))
    for place in range(len(idf)):
        if idf[place]:
            _tally(post, kinds[place], idf[place], lacked[place])
    own_actor = _governs(kinds[0], post, headline) * lacked[0]
    their_actor = _governs(window.leads.kinds[slot, 0], headline, post) * (place_of_term[terms[0]] < 0)
    stands_in = _stands_in(kinds, lacked, in_headline) * (1 - max(own_actor, their_actor))
    _set_conflicts(post, headline, body, stands_in, pair)


@kernel
def _lacked(window: WindowArrays, slot: int, place_of_term: Ints, names: PostNames, evidence: Evidence) -> Doubles:
    """For each of the post's words, how surely neither the article nor its story's leads have it."""
    _, counts, cosines = evidence
    lacked = np.empty(len(counts))
    for place in range(len(counts)):
        near = 0.0 if names.kinds[place, NUMBER] else ramp(cosines[place], _OTHER_WORD, _SAME_WORD)
        lacked[place] = 0.0 if counts[place] else 1 - near
    for entry in row_of(window.terms.story_leads, window.slots.stories[slot]):
        marked = place_of_term[np.uint32(entry) >> COUNT_BITS]
        if marked >= 0:
            lacked[marked] = 0
    return lacked


@hot_kernel
def _set_conflicts(post: Doubles, headline: Doubles, body: Doubles, stands_in: float, pair: Floats) -> None:
    # The more of its other words the story has, the more a post reads like a report of such an event.
    alike = ramp(_shared(post), 0.4, 0.8)
    conflict = swap = 0.0
    for kind in (NAME, PLACE, PERSON):
        of_kind = _conflict(post, headline, body, kind)
        conflict, swap = max(conflict, of_kind), max(swap, of_kind * min(headline[_LACKED, NAME], 1.0))
    people = headline[_LACKED, PERSON] + _BODY_WORTH * body[_LACKED, PERSON]
    pair[NAME_CONFLICT] = conflict
    pair[PERSON_CONFLICT] = alike * min(post[_LACKED, PERSON], people, 1.0)
    pair[NUMBER_CONFLICT] = alike * _conflict(post, headline, body, NUMBER) ** 2
    pair[SWAPPED_NAMES] = ramp(alike * ramp(_shared(headline), 0.3, 0.7) * stands_in * swap, 0.55, 0.9)


@hot_kernel
def _governs(first_word: Floats, own: Doubles, other: Doubles) -> float:
    """How surely a place that opens a text is its government, and so the same actor as the other text's person.

    It is not where the text names a person of its own, or the other a place.
    """
    return float(_likely(first_word[PLACE]) * max(1 - own[_LACKED, PERSON] - other[_LACKED, PLACE], 0.0))


@hot_kernel
def _place_of(roots: Longs, root: int) -> int:
    for place in range(len(roots)):
        if roots[place] == root:
            return place
    return -1


@hot_kernel
def _stands_in(kinds: Floats, lacked: Doubles, in_headline: Flags) -> float:
    """How surely the post has a name of its own beside a word of the headline, and not in a remark further on."""
    surest = 0.0
    for place in range(len(lacked)):
        if in_headline[max(place - 1, 0)] or in_headline[min(place + 1, len(lacked) - 1)]:
            surest = max(surest, lacked[place] * _likely(kinds[place, NAME]))
    return surest


@hot_kernel
def _likely(kind: float) -> float:
    return ramp(kind, 0.2, 0.6)


@hot_kernel
def _tally(tally: Doubles, kinds: Floats, plain_worth: float, lacked: float) -> None:
    """A likely name counts if it is lacked, but only a sure one if it is shared: any first word has a capital."""
    special = 0.0
    for kind in range(KINDS):
        missing, shared = lacked * _likely(kinds[kind]), (1 - lacked) * ramp(kinds[kind], 0.6, 0.9)
        tally[_ALL, kind] += missing + shared
        tally[_LACKED, kind] += missing
        special = max(special, missing + shared)
    tally[_ALL, _PLAIN] += plain_worth * (1 - special)
    tally[_LACKED, _PLAIN] += plain_worth * (1 - special) * lacked


@hot_kernel
def _shared(tally: Doubles) -> float:
    """The share of a text's plain words that the other has."""
    return float((tally[_ALL, _PLAIN] - tally[_LACKED, _PLAIN]) / max(tally[_ALL, _PLAIN], 1e-6))


@hot_kernel
def _conflict(post: Doubles, headline: Doubles, body: Doubles, kind: int) -> float:
    """1 where both texts have words of that kind and share none, and 0 where either has none that the other lacks."""
    lead, unmet = headline[_ALL, kind] + _BODY_WORTH * body[_ALL, kind], headline[_LACKED, kind]
    unmet += _BODY_WORTH * body[_LACKED, kind]
    return float(post[_LACKED, kind] / max(post[_ALL, kind], 1.0) * unmet / max(lead, _BODY_WORTH))
