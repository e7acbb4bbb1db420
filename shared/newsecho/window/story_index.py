"""The stories' profiles as arrays, and the score by which an article joins a story.

All that is summed over articles is a whole number, and ties go by the ids' hashes. So a choice depends only on which
articles are held, and not on the slots, the order or the removals by which they came to be.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Bytes, Doubles, Ints, Longs, hot_kernel, inlined, kernel
from newsecho.window.profiles import HEADLINE, IDF_STEPS, NAME, NUMBER, PROFILE_TERMS, SUBJECT, SURE_NAME, UNIT
from newsecho.window.ragged import Rows, push, row_of

# An article joins the story for which this sum is highest, if it is above 0. `benchmarks/stories.py` fits it.
JOIN_WEIGHTS = {
    "intercept": -0.402,
    # The root of the cosine with the sum of the story's profiles. It sets the scale.
    "centroid": 1.0,
    # The same with names left out: two claims about one person share little else.
    "beyond_names": 0.214,
    # The same with each term discounted as far as it is commoner among the open stories than in general.
    "distinctive": 0.099,
    # The log of the IDF that the two share, among the open stories.
    "evidence": 0.024,
    # The log of the story's articles.
    "size": 0.051,
    # The log of the terms on both sides: long texts share some by chance.
    "length": -0.009,
    # The root of the cosine with the sixth nearest story: a template or a topic fits many.
    "crowding": -0.439,
    # The log of the open stories.
    "stories": -0.026,
    # How far each side has names, and numbers, that the other lacks.
    "other_names": -0.253,
    "other_numbers": -0.456,
    # Grows with the time to the story's nearest article. Set, not fitted: labelled sets give only the day.
    "gap": -0.35,
}
_FEATURE_COUNT = len(JOIN_WEIGHTS)

# A story takes articles for this many seconds either side of its first.
STORY_SPAN = 72 * 3600.0
# Reports this close together are no less likely to be of one event than simultaneous ones.
_SAME_TIME = 12 * 3600.0
# Only a story's first articles shape it, so that it cannot drift for ever and costs no more as it grows.
MOST_SHAPING = 400
# Copies shape a story until it has this many articles, so that it outlives the deletion of the first.
_SHAPING_COPIES = 3
_COMPARED, _RANKED = 3, 6
# However large a story is, an article must be this near to the whole of it.
_LEAST_COSINE = 0.12
_COPY_COSINE = 0.9
# General frequency counts as this many stories of evidence.
_PRIOR_STORIES = 100
# The more stories, the likelier one is alike by chance. That was measured between these numbers, and stops there.
_FEW_STORIES, _MANY_STORIES = 300, 1500
# Where this share of the articles read like fact checks, they are of one claim only with this cosine beyond names.
_MOSTLY_CHECKS, _SAME_CLAIM = 0.25, 0.25
# Texts this alike, but for their subjects or their headlines, come from one template.
_TEMPLATE_COSINE = 0.75
_LEAST_OF_HEADLINE = 0.4
# Added to a side's names, as a share of its squared length, so that one slight name is no conflict.
_LEAST_NAMES = 0.05
# So small a share of the names may be a month or a news agency.
_TRACE = 0.1
# A posting is a story's number and, in its low byte, a term's weight in one of its articles.
_WEIGHT_BITS = 8

# `time` is in seconds since 1970, or NaN, and `clock` is 1 if it is only the time of arrival.
ARTICLE = np.dtype(
    [
        ("terms", np.int32, (PROFILE_TERMS,)),
        ("columns", np.uint8, (3, PROFILE_TERMS)),
        ("count", np.int64),
        ("hash", np.int64),
        ("time", np.float64),
        ("clock", np.int64),
        ("checks_claim", np.bool_),
        # The story's next shaping article, or -1.
        ("next", np.int64),
    ],
    align=True,
)
STORY = np.dtype(
    [
        ("hash", np.int64),
        # For each clock: when the story opened, or NaN, and how many of its articles' entries say so.
        ("opened", np.float64, (2,)),
        ("witnesses", np.int64, (2,)),
        # The shaping articles: their number, the first, the squared length of their sum, and the fact checks.
        ("size", np.int64),
        ("first", np.int64),
        ("square", np.int64),
        ("checks", np.int64),
    ],
    align=True,
)


class StoryIndex(NamedTuple):
    """The articles that shape the stories, as kernels read them."""

    articles: NDArray[np.void]
    stories: NDArray[np.void]
    postings: Rows
    # Shape (terms, 3), and zero between calls: a term's weight in the article, in the story, and its articles there.
    scratch: Ints


_OWN, _SUM, _HOLDERS = range(3)


@inlined
def _terms(index: StoryIndex, slot: int) -> Ints:
    return index.articles[slot].terms[: index.articles[slot].count]


@inlined
def _weights(index: StoryIndex, slot: int) -> Bytes:
    return index.articles[slot].columns[0]


@inlined
def _kinds(index: StoryIndex, slot: int) -> Bytes:
    return index.articles[slot].columns[1]


@kernel
def write(
    index: StoryIndex,
    slot: int,
    terms: Longs,
    columns: Bytes,
    checks_claim: bool,
    id_hash: int,
    time: float,
    clock: int,
) -> None:
    """Put an article in a slot, as yet in no story."""
    article = index.articles[slot]
    article.count, article.hash, article.time, article.clock = len(terms), id_hash, time, clock
    article.checks_claim = checks_claim
    for place, term in enumerate(terms):
        article.terms[place] = term
        for row in range(len(columns)):
            article.columns[row, place] = columns[row, place]


@kernel
def enter(index: StoryIndex, slot: int, story: int) -> None:
    """Let the article shape the story. Room must have been reserved in its terms' postings."""
    held = index.stories[story]
    index.articles[slot].next = held.first if held.size else -1
    held.first = slot
    held.size += 1
    held.checks += index.articles[slot].checks_claim
    for place, term in enumerate(_terms(index, slot)):
        push(index.postings, term, story << _WEIGHT_BITS | _weights(index, slot)[place])
    held.square += _added_square(index, slot, story)


@kernel
def leave(index: StoryIndex, slot: int, story: int) -> None:
    """Undo `enter`."""
    held, articles = index.stories[story], index.articles
    held.square -= _added_square(index, slot, story)
    held.size -= 1
    held.checks -= articles[slot].checks_claim
    if held.first == slot:
        held.first = articles[slot].next
    else:
        before = held.first
        while articles[before].next != slot:
            before = articles[before].next
        articles[before].next = articles[slot].next
    for place, term in enumerate(_terms(index, slot)):
        postings, found = row_of(index.postings, term), 0
        while postings[found] != story << _WEIGHT_BITS | _weights(index, slot)[place]:
            found += 1
        postings[found] = postings[-1]
        index.postings.lengths[term] -= 1


@hot_kernel
def _added_square(index: StoryIndex, slot: int, story: int) -> int:
    """What one of a story's articles adds to the squared length of their sum."""
    _mark(index, slot, 1)
    added, member = 0, index.stories[story].first
    while member >= 0:
        added += _product(index, member) * (1 if member == slot else 2)
        member = index.articles[member].next
    _mark(index, slot, 0)
    return added


@hot_kernel
def _mark(index: StoryIndex, slot: int, factor: int) -> None:
    for place, term in enumerate(_terms(index, slot)):
        index.scratch[term, _OWN] = factor * _weights(index, slot)[place]


@hot_kernel
def _product(index: StoryIndex, member: int) -> int:
    """With the marked article."""
    product = 0
    for place, term in enumerate(_terms(index, member)):
        product += index.scratch[term, _OWN] * _weights(index, member)[place]
    return product


@kernel
def choose(index: StoryIndex, slot: int, story_count: int, weights: Doubles) -> tuple[int, bool]:
    """The story that the article in that slot joins, or -1, and whether it would shape its story."""
    ranked, cosines, story_counts, open_count = _rank(index, slot, story_count)
    best, best_score, shapes = -1, 0.0, True
    _mark(index, slot, 1)
    for place in range(_COMPARED):
        if cosines[place] < _LEAST_COSINE:
            break
        story, size = ranked[place], index.stories[ranked[place]].size
        nearest, cosine, mean_terms, gap = _lay_out(index, slot, story)
        beyond_names = _cosine_beyond_names(index, slot, story)
        distinctive, evidence = _by_window_idf(index, slot, story, story_counts, open_count)
        features = (
            1.0,
            np.sqrt(cosines[place]),
            np.sqrt(beyond_names),
            np.sqrt(distinctive),
            np.log1p(evidence),
            np.log(size),
            np.log(len(story_counts) * mean_terms),
            np.sqrt(cosines[-1]),
            np.log(min(open_count, _MANY_STORIES) + _FEW_STORIES),
            _conflict(index, slot, story, NAME, _LEAST_NAMES) ** 3,
            np.sqrt(_conflict(index, slot, story, NUMBER, 1.0)),
            np.log(max(gap / _SAME_TIME, 1.0)),
        )
        score, is_copy = 0.0, cosine >= _COPY_COSINE
        for feature in range(_FEATURE_COUNT):
            score += weights[feature] * features[feature]
        # A copy joins its original whatever the score, which is never near this.
        score += 100 * cosine * is_copy
        checks = index.stories[story].checks + index.articles[slot].checks_claim
        is_other_claim = checks >= _MOSTLY_CHECKS * (size + 1) and beyond_names < _SAME_CLAIM and not is_copy
        if score > best_score and not is_other_claim and not _is_look_alike(index, slot, story, nearest):
            best, best_score, shapes = story, score, size < (_SHAPING_COPIES if is_copy else MOST_SHAPING)
        _clear(index, story)
    _mark(index, slot, 0)
    return best, shapes


@kernel
def _rank(index: StoryIndex, slot: int, story_count: int) -> tuple[Longs, Doubles, Longs, int]:
    """The open stories nearest to the article, their cosines, how many have each of its terms, and their number."""
    article, stories = index.articles[slot], index.stories
    is_open, products = np.empty(story_count, np.bool_), np.zeros(story_count, np.int32)
    open_count = 0
    for story in range(story_count):
        is_closed = abs(article.time - stories[story].opened[article.clock]) > STORY_SPAN
        is_open[story] = (stories[story].size > 0) & (not is_closed)
        open_count += is_open[story]
    story_counts, last_place = np.zeros(article.count, np.int64), np.full(story_count, -1, np.int8)
    for place, term in enumerate(_terms(index, slot)):
        weight, count = np.int32(_weights(index, slot)[place]), 0
        for posting in row_of(index.postings, term):
            holder = np.uint32(posting) >> _WEIGHT_BITS
            products[holder] += weight * (posting & (1 << _WEIGHT_BITS) - 1)
            count += is_open[holder] & (last_place[holder] != place)
            last_place[holder] = place
        story_counts[place] = count
    ranked, cosines = np.zeros(_RANKED, np.int64), np.zeros(_RANKED)
    for story in range(story_count):
        # Squared, which spares most stories the root.
        product, square = float(products[story]), stories[story].square * UNIT**2
        if is_open[story] & (product * product > 0.999 * cosines[-1] ** 2 * square):
            _offer(stories, ranked, cosines, story, product / np.sqrt(square))
    return ranked, cosines, story_counts, open_count


@hot_kernel
def _offer(stories: NDArray[np.void], ranked: Longs, cosines: Doubles, story: int, cosine: float) -> None:
    for place in range(len(ranked)):
        if (cosine, stories[story].hash) > (cosines[place], stories[ranked[place]].hash):
            ranked[place], story = story, ranked[place]
            cosines[place], cosine = cosine, cosines[place]


@hot_kernel
def _lay_out(index: StoryIndex, slot: int, story: int) -> tuple[int, float, float, float]:
    """Sum the story into the scratch. Gives its nearest article, that one's cosine, its mean terms and the time gap."""
    article, member = index.articles[slot], index.stories[story].first
    nearest, best, term_count, gap = member, -1, 0, np.inf
    while member >= 0:
        other = index.articles[member]
        for place, term in enumerate(_terms(index, member)):
            index.scratch[term, _SUM] += _weights(index, member)[place]
            index.scratch[term, _HOLDERS] += 1
        product = _product(index, member)
        if (product, other.hash) > (best, index.articles[nearest].hash):
            nearest, best = member, product
        # A time of arrival is no evidence, since the same article has none in a file.
        apart = abs(article.time - other.time)
        gap = 0.0 if article.clock or other.clock or np.isnan(apart) else min(gap, apart)
        term_count += other.count
        member = other.next
    return nearest, best / UNIT**2, term_count / index.stories[story].size, gap


@hot_kernel
def _clear(index: StoryIndex, story: int) -> None:
    member = index.stories[story].first
    while member >= 0:
        for term in _terms(index, member):
            index.scratch[term, _SUM] = index.scratch[term, _HOLDERS] = 0
        member = index.articles[member].next


@hot_kernel
def _cosine_beyond_names(index: StoryIndex, slot: int, story: int) -> float:
    """With the story that is laid out."""
    product = 0
    for place, term in enumerate(_terms(index, slot)):
        if not _kinds(index, slot)[place] & NAME:
            product += _weights(index, slot)[place] * index.scratch[term, _SUM]
    return float(product / (UNIT * np.sqrt(index.stories[story].square)))


@hot_kernel
def _by_window_idf(
    index: StoryIndex, slot: int, story: int, story_counts: Longs, open_count: int
) -> tuple[float, float]:
    """By IDF among the other open stories: the discounted cosine, and the IDF shared with an average article."""
    product = evidence = 0.0
    for place, term in enumerate(_terms(index, slot)):
        holders = index.scratch[term, _HOLDERS]
        if holders:
            general = index.articles[slot].columns[2, place] / IDF_STEPS
            idf = np.log((open_count + _PRIOR_STORIES) / (story_counts[place] - 1 + _PRIOR_STORIES * np.exp(-general)))
            product += _weights(index, slot)[place] * index.scratch[term, _SUM] * min(idf / general, 1.0) ** 2
            evidence += idf * holders
    return product / (UNIT * np.sqrt(index.stories[story].square)), evidence / index.stories[story].size


@hot_kernel
def _conflict(index: StoryIndex, slot: int, story: int, kind: int, smoothing: float) -> float:
    """The share of its terms of that kind, by squared weight, that the other side lacks: the lesser of the two sides'.

    `smoothing` is added to each side's terms of the kind, as a share of its squared length. A side with none gives 1.
    """
    total, lacking, member = 0, 0, index.stories[story].first
    while member >= 0:
        for place, term in enumerate(_terms(index, member)):
            if _kinds(index, member)[place] & kind:
                mass = _weights(index, member)[place] * index.scratch[term, _SUM]
                total += mass
                lacking += mass * (index.scratch[term, _OWN] == 0)
        member = index.articles[member].next
    own_total, own_lacking = _mass(index, slot, kind, _SUM)
    whole, own_whole = total + smoothing * index.stories[story].square, own_total + smoothing * UNIT**2
    return float(min(lacking / whole if whole else 1.0, own_lacking / own_whole if own_whole else 1.0))


@hot_kernel
def _mass(index: StoryIndex, slot: int, kind: int, side: int) -> tuple[int, int]:
    """The squared weight of the article's terms of that kind, and of those among them that the side lacks."""
    total = lacking = 0
    for place, term in enumerate(_terms(index, slot)):
        if _kinds(index, slot)[place] & kind:
            total += int(_weights(index, slot)[place]) ** 2
            lacking += int(_weights(index, slot)[place]) ** 2 * (index.scratch[term, side] == 0)
    return total, lacking


@hot_kernel
def _is_look_alike(index: StoryIndex, slot: int, story: int, nearest: int) -> bool:
    """Whether the two have subjects of their own, as two floods do, or are boilerplate under unrelated headlines."""
    own, other = _mass(index, slot, SUBJECT, _SUM)[1], _mass(index, nearest, SUBJECT, _OWN)[1]
    product = _product(index, nearest)
    if own and other and (_is_about_others(index, slot, story) or _is_template(product, own, other)):
        return True
    (own_all, own), (other_all, other) = _mass(index, slot, HEADLINE, _SUM), _mass(index, nearest, HEADLINE, _OWN)
    unrelated = own > (1 - _LEAST_OF_HEADLINE) * own_all and other > (1 - _LEAST_OF_HEADLINE) * other_all
    return bool(unrelated and _is_template(product, own, other))


@hot_kernel
def _is_about_others(index: StoryIndex, slot: int, story: int) -> bool:
    """Whether the two share no name, or share no subject and each has a number of its own.

    Two earthquakes may well cite one institute, and in a summary that is a large part of the names.
    """
    if _conflict(index, slot, story, SURE_NAME, 0.0) > 1 - _TRACE:
        return True
    return _conflict(index, slot, story, SUBJECT, 0.0) > 1 - _TRACE and _conflict(index, slot, story, NUMBER, 1.0) > 0


@inlined
def _is_template(product: int, own_left_out: int, other_left_out: int) -> bool:
    """Whether two profiles are nearly the same once so much squared weight, which they do not share, is left out."""
    return product**2 >= _TEMPLATE_COSINE**2 * (UNIT**2 - own_left_out) * (UNIT**2 - other_left_out)
