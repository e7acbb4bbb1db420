"""Computing the features of posts and their candidates. `feature_table` says what each one means."""

import numpy as np

from newsecho.core.arrays import Doubles, Floats, Ints, Longs, hot_kernel, inlined, kernel
from newsecho.retrieval.bm25 import MOST_IMPACT, saturation, term_impact
from newsecho.retrieval.queries import SHORT_POST, Queries, cases_of, distinct_words, dot
from newsecho.scoring.conflicts import PostNames, add_conflicts
from newsecho.scoring.feature_table import (
    BARE_NAME,
    BM25,
    BM25_BY_PHRASE,
    BM25_MARGIN_UNRELATED,
    BM25_SHARE,
    BM25_SHORTFALL,
    BREVITY,
    COSINE,
    COSINE_MARGIN,
    COSINE_MARGIN_UNRELATED,
    CROSSED,
    CROSSED_BM25,
    FEATURE_COUNT,
    FEATURES,
    LEAD_OVERLAP,
    NAME_CONFLICT,
    NUMBER_CONFLICT,
    ONE_NAME,
    OVERLAP,
    OVERLAP_MARGIN,
    PERSON_CONFLICT,
    PHRASES,
    POOLED,
    QUICK_FEATURES,
    RAREST,
    REPETITION,
    RWMD_LEAD,
    RWMD_POST,
    SHARED_PEOPLE,
    SMALL_OVERLAP,
    SMALL_SHARE,
    SMALLNESS,
    SWAPPED_NAMES,
    TITLE_OVERLAP,
    TOPICALITY,
    WMD,
    WORDINESS,
    WORDY_SHARE,
)
from newsecho.text.cases import TRANSLATION, UNTRANSLATED
from newsecho.transport.solver import Problem, relax
from newsecho.window.leads import LEAD_WORDS
from newsecho.window.names import NAME, PERSON, ramp
from newsecho.window.ragged import row_of
from newsecho.window.term_index import COUNT_BITS, COUNT_MASK, TITLE_BOOST
from newsecho.window.window import WindowArrays

# The quick features are taken over this many of a post's best articles by BM25.
_LEADING = 3
_BRIEF_POST, _LONG_POST = 7, 20
_LARGE_WINDOW = 2000
# Two articles whose means have at least this cosine cover the same subject.
_SAME_SUBJECT = 0.5
# A word counts as shared not at all at the first cosine, and fully at the second.
_UNRELATED, _SYNONYM = 0.25, 0.8
_SYNONYM_WORTH = 0.8
# About the log of the BM25 at which a translated post is as likely right as wrong.
_EVEN_BM25 = 3.2
_PHRASE_DISCOUNT = 0.7
# Beside a name, a word tells what happened if the article has it, or if it is as rare as "resigns".
_SURE_NAME, _TELLING_IDF = 0.5, 4.5
_POOLED_STEPS = 1 << 20
# A shared word is worth 1 in the title, and falls towards this through the body.
_LATE_WORTH, _HALF_LIFE = 0.4, 15.0


@inlined
def smallness(window: WindowArrays, queries: Queries, post: int) -> float:
    """1 where a single story is eligible, falling to 0 for a large window."""
    stories = queries.eligible[post] * window.story_count / max(window.article_count, 1)
    return max(1 - np.log(max(stories, 1.0)) / np.log(_LARGE_WINDOW), 0.0)


@hot_kernel
def topicality(queries: Queries, words: Longs) -> float:
    """How far the words' IDF in the window is under their general IDF, on average."""
    total = 0.0
    for word in words:
        total += queries.words.general_idf[word] - queries.words.idf[word]
    return total / len(words)


@hot_kernel
def _crossed(window: WindowArrays, queries: Queries, post: int, slot: int) -> float:
    """How surely the post is foreign, if the article is in the language that it was translated into."""
    cases, translations = cases_of(queries, post), 0
    if cases[-1] != UNTRANSLATED or window.slots.foreign[slot]:
        return 0.0
    for case in cases:
        translations += case == TRANSLATION
    return ramp(translations / (len(cases) - translations), 0.1, 0.3)


def describe(window: WindowArrays, queries: Queries, posts: Longs, slots: Longs, means: Floats) -> Floats:
    """The features of each post's candidates, as far as they go without word distances, which cost the most.

    `slots` is posts × candidates, padded with -1, and the result is posts × candidates × `FEATURES`.
    """
    return describe_against(window, queries, posts, slots, means, np.full(len(posts), slots.shape[1]))


@kernel
def describe_against(
    window: WindowArrays, queries: Queries, posts: Longs, slots: Longs, means: Floats, rival_counts: Longs
) -> Floats:
    """The same, with margins against only so many of each post's first candidates."""
    features = np.zeros((len(posts), slots.shape[1], FEATURE_COUNT), np.float32)
    place_of_term = unmarked_terms(window)
    no_cosines = np.empty(0, np.float32)
    for row, post in enumerate(posts):
        words = distinct_words(queries, post)[0]
        small, topical = smallness(window, queries, post), topicality(queries, words)
        idf = _mark_terms(queries, words, place_of_term)
        counts, firsts = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
        column = 0
        while column < slots.shape[1] and slots[row, column] >= 0:
            slot, pair = slots[row, column], features[row, column]
            _find_terms(window, slot, place_of_term, counts, firsts)
            _lexical_features(window, slot, idf, counts, firsts, pair)
            _name_features(window, slot, idf, counts, firsts, pair)
            pair[OVERLAP] = _overlap(window, slot, idf, counts, firsts, no_cosines)
            pair[POOLED] = _pooled(window, slot, place_of_term, idf, counts, firsts, pair[LEAD_OVERLAP])
            pair[COSINE] = dot(means[row], window.leads.means[slot])
            pair[TOPICALITY], pair[SMALLNESS] = topical, small
            pair[CROSSED] = _crossed(window, queries, post, slot)
            pair[CROSSED_BM25] = pair[CROSSED] * (pair[BM25] - _EVEN_BM25)
            pair[SMALL_OVERLAP], pair[SMALL_SHARE] = small * pair[OVERLAP], small * pair[BM25_SHARE]
            column += 1
        _margins(window, slots[row, :column], min(column, rival_counts[row]), features[row])
        _unmark_terms(queries, words, place_of_term)
    return features


def quick_features(
    window: WindowArrays, queries: Queries, posts: Longs, means: Floats, slots: Longs, scores: Floats
) -> Floats:
    """Posts × `QUICK_FEATURES`, from each post's best `slots` by BM25 and their `scores`: enough to reject most."""
    leading = np.ascontiguousarray(slots[:, :_LEADING])
    pairs = describe(window, queries, posts, leading, means)
    highest = np.maximum.reduce(
        [np.where(leading[:, [place]] >= 0, pairs[:, place], pairs[:, 0]) for place in range(_LEADING)]
    )
    columns = dict(zip(FEATURES, highest.T, strict=True))
    best, others = np.log1p(scores[:, 0]), np.log1p(scores[:, 1:])
    columns["margin_over_next"], columns["margin_over_rest"] = best - others[:, 0], best - others.mean(axis=1)
    columns["small_margin"] = columns["margin_over_rest"] * columns["smallness"]
    return np.column_stack([columns[name] for name in QUICK_FEATURES])


@kernel
def add_distances(
    window: WindowArrays,
    queries: Queries,
    words: Longs,
    names: PostNames,
    slot: int,
    problem: Problem,
    place_of_term: Ints,
    pair: Floats,
) -> None:
    """Complete one pair's features. RWMD stands in for WMD, and near words now count towards the overlap."""
    relaxed = relax(*problem)
    pair[WMD], pair[RWMD_POST], pair[RWMD_LEAD] = relaxed.rwmd, relaxed.from_left, relaxed.from_right
    idf = _mark_terms(queries, words, place_of_term)
    counts, firsts = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    _find_terms(window, slot, place_of_term, counts, firsts)
    cosines, known = np.zeros(len(words), np.float32), 0
    for place, word in enumerate(words):
        if queries.words.rows[word] >= 0:
            cosines[place] = 1 - relaxed.nearest[known] ** 2 / 2
            known += 1
    add_conflicts(window, slot, place_of_term, names, (idf, counts, cosines), pair)
    _unmark_terms(queries, words, place_of_term)
    overlap = _overlap(window, slot, idf, counts, firsts, cosines)
    pair[OVERLAP_MARGIN] += overlap - pair[OVERLAP]
    pair[OVERLAP], pair[SMALL_OVERLAP] = overlap, pair[SMALLNESS] * overlap


@hot_kernel
def most_gain(queries: Queries, words: Longs, pair: Floats, weights: Doubles) -> float:
    """The most that `add_distances` can add to the pair's weighted sum: no distance or conflict, all words shared."""
    if max(weights[WMD], weights[RWMD_POST], weights[RWMD_LEAD]) > 0:
        return np.inf
    if max(weights[NAME_CONFLICT], weights[PERSON_CONFLICT], weights[NUMBER_CONFLICT], weights[SWAPPED_NAMES]) > 0:
        return np.inf
    mass = 0.0
    for word in words:
        mass += queries.words.idf[word]
    slope = weights[OVERLAP] + weights[OVERLAP_MARGIN] + weights[SMALL_OVERLAP] * pair[SMALLNESS]
    return float(max(slope, 0) * (np.log1p(mass) - pair[OVERLAP]))


@kernel
def unmarked_terms(window: WindowArrays) -> Ints:
    """Room to note which of a post's words has each term. The last entry answers for term -1."""
    return np.full(len(window.terms.story_counts) + 1, -1, np.int32)


@kernel
def _mark_terms(queries: Queries, words: Longs, place_of_term: Ints) -> Doubles:
    """Note which of the words has each term, and return their IDF: 0 for a second word with the same term."""
    idf = np.zeros(len(words))
    for place, word in enumerate(words):
        term = queries.words.terms[word]
        if term < 0 or place_of_term[term] < 0:
            place_of_term[term], idf[place] = place, queries.words.idf[word]
    return idf


@hot_kernel
def _unmark_terms(queries: Queries, words: Longs, place_of_term: Ints) -> None:
    for word in words:
        place_of_term[queries.words.terms[word]] = -1


@hot_kernel
def _find_terms(window: WindowArrays, slot: int, place_of_term: Ints, counts: Longs, firsts: Longs) -> None:
    """How often, and where first, the article has each marked term."""
    for place in range(len(counts)):
        counts[place] = 0
    for position, term in enumerate(row_of(window.terms.sequences, slot)):
        place = place_of_term[np.uint32(term)]
        if place >= 0:
            if counts[place] == 0:
                firsts[place] = position
            counts[place] += TITLE_BOOST if position < window.terms.title_lengths[slot] else 1


@hot_kernel
def _lexical_features(
    window: WindowArrays, slot: int, idf: Doubles, counts: Longs, firsts: Longs, pair: Floats
) -> None:
    mass = bm25 = by_phrase = repetition = lead_overlap = title_overlap = 0.0
    phrases = 0
    for place, count in enumerate(counts):
        mass += idf[place]
        if count:
            impact = term_impact(count, saturation(window, slot), MOST_IMPACT)
            follows = place > 0 and counts[place - 1] > 0 and firsts[place] == firsts[place - 1] + 1
            bm25 += idf[place] * impact
            by_phrase += (idf[place] - follows * _PHRASE_DISCOUNT * min(idf[place], idf[place - 1])) * impact
            repetition += idf[place] * np.log1p(count)
            lead_overlap += idf[place] * (firsts[place] < LEAD_WORDS)
            title_overlap += idf[place] * (firsts[place] < window.terms.title_lengths[slot])
            phrases += follows
    pair[BM25], pair[BM25_SHARE], pair[REPETITION] = np.log1p(bm25), bm25 / mass, repetition / mass
    pair[LEAD_OVERLAP], pair[TITLE_OVERLAP] = np.log1p(lead_overlap), np.log1p(title_overlap)
    pair[PHRASES], pair[BM25_BY_PHRASE] = np.log1p(phrases), np.log1p(by_phrase)
    pair[WORDINESS] = np.log(max(len(counts) / _LONG_POST, 1.0))
    pair[WORDY_SHARE] = pair[WORDINESS] * pair[BM25_SHARE]
    pair[BREVITY] = max(_BRIEF_POST - len(counts), 0) / (_BRIEF_POST - 1)


@hot_kernel
def _name_features(window: WindowArrays, slot: int, idf: Doubles, counts: Longs, firsts: Longs, pair: Floats) -> None:
    rarest = people = 0.0
    names = telling = 0
    for place, count in enumerate(counts):
        is_name = False
        if count and firsts[place] < LEAD_WORDS:
            people += window.leads.kinds[slot, firsts[place], PERSON]
            is_name = window.leads.kinds[slot, firsts[place], NAME] > _SURE_NAME
        rarest = max(rarest, idf[place] * (count > 0))
        names += is_name
        telling += not is_name and (count > 0 or idf[place] > _TELLING_IDF)
    pair[RAREST], pair[SHARED_PEOPLE] = rarest, np.log1p(people)
    if len(counts) <= SHORT_POST:
        are_apart = counts[0] > 0 and counts[-1] > 0 and abs(firsts[0] - firsts[-1]) > 1
        pair[ONE_NAME], pair[BARE_NAME] = not are_apart, not (are_apart or names == telling == 1)


@hot_kernel
def _overlap(window: WindowArrays, slot: int, idf: Doubles, counts: Longs, firsts: Longs, cosines: Floats) -> float:
    """`cosines` says how near each word is to one of the lead, or is empty."""
    overlap = 0.0
    for place in range(len(idf)):
        worth = _SYNONYM_WORTH * ramp(cosines[place], _UNRELATED, _SYNONYM) if len(cosines) else 0.0
        if counts[place]:
            depth = max(firsts[place] - window.terms.title_lengths[slot], 0)
            worth = max(worth, _LATE_WORTH + (1 - _LATE_WORTH) / (1 + depth / _HALF_LIFE))
        overlap += idf[place] * worth
    return np.log1p(overlap)


@hot_kernel
def _pooled(
    window: WindowArrays, slot: int, place_of_term: Ints, idf: Doubles, counts: Longs, firsts: Longs, own: float
) -> float:
    """`own` is the article's lead_overlap. The sum is in whole steps, since the story's terms are in no order."""
    steps = 0
    for entry in row_of(window.terms.story_leads, window.slots.stories[slot]):
        place = place_of_term[np.uint32(entry) >> COUNT_BITS]
        if place >= 0 and not (counts[place] and firsts[place] < LEAD_WORDS):
            leads = entry & COUNT_MASK
            steps += int(_POOLED_STEPS * idf[place] * leads / (leads + 1))
    return float(np.log1p(steps / _POOLED_STEPS / np.exp(own)))


@inlined
def is_sibling(window: WindowArrays, slots: Longs, place: int) -> bool:
    """Whether an earlier one of a post's candidates is of the same story."""
    found = False
    for earlier in slots[:place]:
        found |= window.slots.stories[earlier] == window.slots.stories[slots[place]]
    return found


@hot_kernel
def _margins(window: WindowArrays, slots: Longs, story_count: int, pairs: Floats) -> None:
    """A rival that is missing counts as one with nothing in common with the post.

    Among the first `story_count` candidates, each story's first is the rival. Any siblings come after all of those.
    """
    means, stories = window.leads.means, window.slots.stories
    while story_count and is_sibling(window, slots, story_count - 1):
        story_count -= 1
    for place, slot in enumerate(slots):
        overlaps = best_share = best_cosine = unrelated_share = unrelated_cosine = 0.0
        rivals = 0
        for rival, rival_slot in enumerate(slots[:story_count]):
            if stories[rival_slot] != stories[slot]:
                share, cosine = pairs[rival, BM25_SHARE], pairs[rival, COSINE]
                overlaps += pairs[rival, OVERLAP]
                rivals += 1
                best_share, best_cosine = max(best_share, share), max(best_cosine, cosine)
                may_count = share > unrelated_share or cosine > unrelated_cosine
                if may_count and dot(means[slot], means[rival_slot]) < _SAME_SUBJECT:
                    unrelated_share, unrelated_cosine = max(unrelated_share, share), max(unrelated_cosine, cosine)
        pair = pairs[place]
        pair[OVERLAP_MARGIN] = pair[OVERLAP] - overlaps / max(rivals, 1)
        pair[BM25_SHORTFALL] = min(pair[BM25_SHARE] - best_share, 0)
        pair[BM25_MARGIN_UNRELATED] = pair[BM25_SHARE] - unrelated_share
        pair[COSINE_MARGIN], pair[COSINE_MARGIN_UNRELATED] = pair[COSINE] - best_cosine, pair[COSINE] - unrelated_cosine
