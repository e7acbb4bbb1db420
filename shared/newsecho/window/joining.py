"""The score by which an article joins one of the stories nearest to it, and the look-alikes that it must not join."""

import numpy as np

from newsecho.core.arrays import Doubles, Longs, hot_kernel, inlined, kernel
from newsecho.window.profiles import HEADLINE, IDF_STEPS, NAME, NUMBER, SPEAKER, SUBJECT, SURE_NAME, UNIT
from newsecho.window.story_index import (
    HOLDERS,
    OWN,
    SUM,
    StoryIndex,
    kinds_in,
    mark,
    nearest_stories,
    product_with,
    terms_in,
    weights_in,
)

# An article joins the story for which this sum is highest, if it is above 0. `benchmarks/stories.py` fits it.
JOIN_WEIGHTS = {
    "intercept": -0.722,
    # The root of the cosine with the sum of the story's profiles. It sets the scale.
    "centroid": 1.0,
    # The same with names left out: two claims about one person share little else.
    "beyond_names": 0.161,
    # The same with each term discounted as far as it is commoner among the open stories than in general.
    "distinctive": 0.022,
    # The log of the IDF that the two share, among the open stories.
    "evidence": 0.078,
    # The log of the story's articles.
    "size": 0.046,
    # The root of the cosine with the sixth nearest story: a template or a topic fits many.
    "crowding": -0.395,
    # How far each side has names, and subjects, that the other lacks.
    "other_names": -0.125,
    "other_subjects": -0.202,
    # The same for numbers, times the cosine: in a template they are the difference, and in other wordings only details.
    "other_numbers": -2.058,
    # The last two are set, not fitted: few labelled sets have times, and those give only the day.
    # Reports that are known to be of one time are likelier of one event, as far as the other news is little and unlike.
    "dated": 0.14,
    # Grows with the time to the story's nearest article.
    "gap": -0.35,
}
_FEATURE_COUNT = len(JOIN_WEIGHTS)

# Reports this close together are no less likely to be of one event than simultaneous ones.
_SAME_TIME = 12 * 3600.0
# Only a story's first articles shape it, so that it cannot drift for ever and costs no more as it grows.
MOST_SHAPING = 400
# Copies shape a story until it has this many articles, so that it outlives the deletion of the first.
_SHAPING_COPIES = 3
_COMPARED = 3
# However large a story is, an article must be this near to the whole of it.
_LEAST_COSINE = 0.12
_COPY_COSINE = 0.9
# General frequency counts as this many stories of evidence.
_PRIOR_STORIES = 100
# Among this many stories, some are of an article's own time by chance.
_MANY_STORIES = 1500
# A feed is on one subject if its other stories hold this share of an article's squared weight, on average. So many
# more that hold none are counted in, so that its first few stories do not decide.
_ONE_SUBJECT, _UNSEEN_STORIES = 0.04, 10
# Where the articles' mean `Check` is this or more, they are of one claim only with this cosine beyond names.
_MOSTLY_CHECKS, _SAME_CLAIM = 1, 0.25
# Texts this alike, but for their subjects or their headlines, come from one template.
_TEMPLATE_COSINE = 0.75
_LEAST_OF_HEADLINE = 0.4
# Two reports of one event share at least this much of one side's headlines. An outlet's footer is in neither.
_TRACE_OF_HEADLINE = 0.05
# Added to a side's names, as a share of its squared length, so that one slight name is no conflict.
_LEAST_NAMES, _LEAST_SUBJECTS = 0.05, 0.02
# So small a share of the names may be a month or a news agency.
_TRACE = 0.1


@kernel
def choose(index: StoryIndex, slot: int, story_count: int, weights: Doubles) -> tuple[int, bool]:
    """The story that the article in that slot joins, or -1, and whether it would shape its story."""
    ranked, cosines, story_counts, open_count = nearest_stories(index, slot, story_count)
    best, best_score, shapes = -1, 0.0, True
    mark(index, slot, 1)
    for place in range(_COMPARED):
        if cosines[place] < _LEAST_COSINE:
            break
        story, size = ranked[place], index.sizes[ranked[place]]
        nearest, cosine, gap = _lay_out(index, slot, story)
        beyond_names = _cosine_beyond_names(index, slot, story)
        distinctive, evidence = _by_window_idf(index, slot, story, story_counts, open_count)
        features = (
            1.0,
            np.sqrt(cosines[place]),
            np.sqrt(beyond_names),
            np.sqrt(distinctive),
            np.log1p(evidence),
            np.log(size),
            np.sqrt(cosines[-1]),
            _conflict(index, slot, story, NAME, _LEAST_NAMES) ** 3,
            _conflict(index, slot, story, SUBJECT, _LEAST_SUBJECTS) ** 2,
            _other_numbers(index, slot, story, gap) * cosines[place],
            0.0
            if np.isnan(gap) or _shares_one_word(index, slot, nearest)
            else _variety(index, slot, story_counts, open_count),
            0.0 if np.isnan(gap) else np.log(max(gap / _SAME_TIME, 1.0)),
        )
        score, is_copy = 0.0, cosine >= _COPY_COSINE
        for feature in range(_FEATURE_COUNT):
            score += weights[feature] * features[feature]
        # A copy joins its original whatever the score, which is never near this.
        score += 100 * cosine * is_copy
        checks = index.stories[story].checks + index.articles[slot].check
        is_other_claim = checks >= _MOSTLY_CHECKS * (size + 1) and beyond_names < _SAME_CLAIM and not is_copy
        if score > best_score and not (
            is_other_claim
            or _is_look_alike(index, slot, story, nearest)
            or _is_boilerplate(index, slot, story, nearest)
        ):
            best, best_score, shapes = story, score, size < (_SHAPING_COPIES if is_copy else MOST_SHAPING)
        _clear(index, story)
    mark(index, slot, 0)
    return best, shapes


@hot_kernel
def _lay_out(index: StoryIndex, slot: int, story: int) -> tuple[int, float, float]:
    """Sum the story into the scratch. Gives its nearest article, that one's cosine and the time gap.

    The gap is NaN if any of the articles has no date.
    """
    article, member = index.articles[slot], index.stories[story].first
    nearest, best, gap = member, -1, np.inf
    while member >= 0:
        other = index.articles[member]
        for place, term in enumerate(terms_in(index, member)):
            index.scratch[term, SUM] += weights_in(index, member)[place]
            index.scratch[term, HOLDERS] += 1
        product = product_with(index, member)
        if (product, other.hash) > (best, index.articles[nearest].hash):
            nearest, best = member, product
        # A time of arrival is no evidence, since the same article has none in a file.
        gap = np.nan if article.clock or other.clock else np.minimum(gap, abs(article.time - other.time))
        member = other.next
    return nearest, best / UNIT**2, gap


@hot_kernel
def _clear(index: StoryIndex, story: int) -> None:
    member = index.stories[story].first
    while member >= 0:
        for term in terms_in(index, member):
            index.scratch[term, SUM] = index.scratch[term, HOLDERS] = 0
        member = index.articles[member].next


@hot_kernel
def _cosine_beyond_names(index: StoryIndex, slot: int, story: int) -> float:
    """With the story that is laid out."""
    product = 0
    for place, term in enumerate(terms_in(index, slot)):
        if not kinds_in(index, slot)[place] & NAME:
            product += weights_in(index, slot)[place] * index.scratch[term, SUM]
    return float(product / (UNIT * np.sqrt(index.stories[story].square)))


@hot_kernel
def _by_window_idf(
    index: StoryIndex, slot: int, story: int, story_counts: Longs, open_count: int
) -> tuple[float, float]:
    """By IDF among the other open stories: the discounted cosine, and the IDF shared with an average article."""
    product = evidence = 0.0
    for place, term in enumerate(terms_in(index, slot)):
        holders = index.scratch[term, HOLDERS]
        if holders:
            general = index.articles[slot].columns[2, place] / IDF_STEPS
            idf = np.log((open_count + _PRIOR_STORIES) / (story_counts[place] - 1 + _PRIOR_STORIES * np.exp(-general)))
            product += weights_in(index, slot)[place] * index.scratch[term, SUM] * min(idf / general, 1.0) ** 2
            evidence += idf * holders
    return product / (UNIT * np.sqrt(index.stories[story].square)), evidence / index.sizes[story]


@hot_kernel
def _variety(index: StoryIndex, slot: int, story_counts: Longs, open_count: int) -> float:
    """1 among few stories that have none of the article's terms, and 0 among many, or in a feed on one subject."""
    held = 0.0
    for place, term in enumerate(terms_in(index, slot)):
        others = story_counts[place] - (index.scratch[term, HOLDERS] > 0)
        held += (weights_in(index, slot)[place] / UNIT) ** 2 * others / (open_count + _UNSEEN_STORIES)
    return float(max(1 - np.sqrt(held / _ONE_SUBJECT), 0.0) * max(1 - open_count / _MANY_STORIES, 0.0))


@hot_kernel
def _other_numbers(index: StoryIndex, slot: int, story: int, gap: float) -> float:
    """Under the same names and within hours, new figures are an update, as when a death toll rises."""
    other_names = _conflict(index, slot, story, SURE_NAME, 0.0) if gap <= _SAME_TIME else 1.0
    return float(np.sqrt(_conflict(index, slot, story, NUMBER, 1.0)) * other_names)


@hot_kernel
def _conflict(index: StoryIndex, slot: int, story: int, kind: int, smoothing: float) -> float:
    """The share of its terms of that kind, by squared weight, that the other side lacks: the lesser of the two sides'.

    `smoothing` is added to each side's terms of the kind, as a share of its squared length. A side with none gives 1.
    """
    total, lacking, member = 0, 0, index.stories[story].first
    while member >= 0:
        for place, term in enumerate(terms_in(index, member)):
            if kinds_in(index, member)[place] & kind:
                mass = weights_in(index, member)[place] * index.scratch[term, SUM]
                total += mass
                lacking += mass * (index.scratch[term, OWN] == 0)
        member = index.articles[member].next
    own_total, own_lacking = _mass(index, slot, kind, SUM)
    whole, own_whole = total + smoothing * index.stories[story].square, own_total + smoothing * UNIT**2
    return float(min(lacking / whole if whole else 1.0, own_lacking / own_whole if own_whole else 1.0))


@hot_kernel
def _mass(index: StoryIndex, slot: int, kind: int, side: int) -> tuple[int, int]:
    """The squared weight of the article's terms of that kind, and of those among them that the side lacks."""
    total = lacking = 0
    for place, term in enumerate(terms_in(index, slot)):
        if kinds_in(index, slot)[place] & kind:
            total += int(weights_in(index, slot)[place]) ** 2
            lacking += int(weights_in(index, slot)[place]) ** 2 * (index.scratch[term, side] == 0)
    return total, lacking


@hot_kernel
def _shares_one_word(index: StoryIndex, slot: int, nearest: int) -> bool:
    """Whether one term, which is no name, is all that the two share. Any day has such pairs by chance."""
    shared = names = 0
    for place, term in enumerate(terms_in(index, slot)):
        if index.scratch[term, HOLDERS]:
            shared += 1
            names += kinds_in(index, slot)[place] & NAME
    other_names, unshared = _mass(index, nearest, NAME, OWN)
    return shared == 1 and not names and unshared == other_names


@hot_kernel
def _is_look_alike(index: StoryIndex, slot: int, story: int, nearest: int) -> bool:
    """Whether the two have subjects of their own, as two floods do, or names of their own."""
    if _has_other_names(index, slot, story, nearest):
        return True
    (own_all, own), (other_all, other) = _mass(index, slot, SUBJECT, SUM), _mass(index, nearest, SUBJECT, OWN)
    if not (own_all and other_all):
        return False
    # One side is silent on the other's subject, so the rest is a passing mention: a ship may be bound for its town.
    if own == own_all and _lacks_headline(index, slot, SUM):
        return True
    # The reverse holds only for a lone report, since one of several may take an angle of its own.
    if index.sizes[story] == 1 and other == other_all and _lacks_headline(index, nearest, OWN):
        return True
    if not (own and other):
        return False
    return _is_about_others(index, slot, story) or _is_template(product_with(index, nearest), own, other)


@hot_kernel
def _lacks_headline(index: StoryIndex, slot: int, side: int) -> bool:
    """Whether the side has only a trace of the article's headline."""
    total, lacking = _mass(index, slot, HEADLINE, side)
    return lacking > (1 - _TRACE) * total


@hot_kernel
def _has_other_names(index: StoryIndex, slot: int, story: int, nearest: int) -> bool:
    """Whether both have names and share none.

    One report may cite the Vatican where another says "in Rome". So if the rest agrees, a speaker is no rival to a
    name that is not one.
    """
    own_names, other_names = _mass(index, slot, SURE_NAME, SUM)[0], _mass(index, nearest, SURE_NAME, OWN)[0]
    if not (own_names and other_names):
        return False
    if min(_conflict(index, slot, story, NAME, 0.0), _conflict(index, slot, story, SURE_NAME, 0.0)) <= 1 - _TRACE:
        return False
    speakers = _mass(index, slot, SPEAKER, SUM)[0], _mass(index, nearest, SPEAKER, OWN)[0]
    if speakers != (own_names, 0) and speakers != (0, other_names):
        return True
    own, other = _mass(index, slot, NAME, SUM)[1], _mass(index, nearest, NAME, OWN)[1]
    return not _is_template(product_with(index, nearest), own, other)


@hot_kernel
def _is_boilerplate(index: StoryIndex, slot: int, story: int, nearest: int) -> bool:
    """Whether the two share text, but under unrelated headlines."""
    (own_all, own), (other_all, other) = _mass(index, slot, HEADLINE, SUM), _mass(index, nearest, HEADLINE, OWN)
    if own <= (1 - _LEAST_OF_HEADLINE) * own_all or other <= (1 - _LEAST_OF_HEADLINE) * other_all:
        return False
    product = product_with(index, nearest)
    # Bare headlines have no such text: all that they share is theirs.
    is_in_text = own_all - own + other_all - other < product
    is_unrelated = _conflict(index, slot, story, HEADLINE, 0.0) > 1 - _TRACE_OF_HEADLINE
    return is_unrelated or (is_in_text and _is_template(product, own, other))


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
