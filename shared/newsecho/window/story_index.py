"""The stories' profiles as arrays, and the search for the stories nearest to an article.

All that is summed over articles is a whole number, and ties go by the ids' hashes. So a choice depends only on which
articles are held, and not on the slots, the order or the removals by which they came to be.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsecho.core.arrays import Bytes, Doubles, Ints, Longs, grown, hot_kernel, inlined, kernel
from newsecho.window.profiles import PROFILE_TERMS, UNIT
from newsecho.window.ragged import Rows, push, row_of

# A story takes articles for this many seconds either side of its first.
STORY_SPAN = 72 * 3600.0
# A posting is a story's number and, in its low byte, a term's weight in one of its articles.
_WEIGHT_BITS = 8
_RANKED = 6
# Rounding leaves a profile no shorter than this, and a sum of profiles is longer still.
_SHORTEST_PROFILE = UNIT - PROFILE_TERMS**0.5 / 2

# `time` is in seconds since 1970, or NaN, and `clock` is 1 if it is only the time of arrival.
ARTICLE = np.dtype(
    [
        ("terms", np.int32, (PROFILE_TERMS,)),
        ("columns", np.uint8, (3, PROFILE_TERMS)),
        ("count", np.int64),
        ("hash", np.int64),
        ("time", np.float64),
        ("clock", np.int64),
        ("check", np.int64),
        # The story's next shaping article, or -1.
        ("next", np.int64),
    ],
    align=True,
)
STORY = np.dtype(
    [
        ("hash", np.int64),
        # For each clock, how many of its articles' entries say when it opened.
        ("witnesses", np.int64, (2,)),
        # The shaping articles: the first, the squared length of their sum, and the sum of their `Check`s.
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
    # What a search reads of every story has arrays of its own, which are many times quicker to scan.
    # For each clock, when the story opened, or NaN.
    opened: tuple[Doubles, Doubles]
    # The number of its shaping articles.
    sizes: Ints
    postings: Rows
    # Shape (terms, 3), and zero between calls: a term's weight in the article, in the story, and its articles there.
    scratch: Ints

    @classmethod
    def empty(cls, postings: Rows) -> "StoryIndex":
        """An index with no room for anything."""
        opened, sizes, scratch = (np.zeros(0), np.zeros(0)), np.zeros(0, np.int32), np.zeros((0, 3), np.int32)
        return cls(np.zeros(0, ARTICLE), np.zeros(0, STORY), opened, sizes, postings, scratch)

    def with_room(self, slot_count: int, story_count: int, postings: Rows) -> "StoryIndex":
        """This index with room for so many slots and stories, and for the terms of those postings."""
        return StoryIndex(
            grown(self.articles, slot_count),
            grown(self.stories, story_count),
            (grown(self.opened[0], story_count), grown(self.opened[1], story_count)),
            grown(self.sizes, story_count),
            postings,
            grown(self.scratch, len(postings.lengths)),
        )


OWN, SUM, HOLDERS = range(3)


@inlined
def terms_in(index: StoryIndex, slot: int) -> Ints:
    """The terms of the article in that slot."""
    return index.articles[slot].terms[: index.articles[slot].count]


@inlined
def weights_in(index: StoryIndex, slot: int) -> Bytes:
    """The weights of the article's terms. The row runs on past the last."""
    return index.articles[slot].columns[0]


@inlined
def kinds_in(index: StoryIndex, slot: int) -> Bytes:
    """The kinds of the article's terms. The row runs on past the last."""
    return index.articles[slot].columns[1]


@kernel
def write(
    index: StoryIndex, slots: Longs, hashes: Longs, terms: Longs, offsets: Longs, columns: Bytes, checks: Bytes
) -> None:
    """Put profiles in slots, as yet with no time and in no story."""
    for number, slot in enumerate(slots):
        article, start = index.articles[slot], offsets[number]
        article.count, article.hash = offsets[number + 1] - start, hashes[number]
        article.check = checks[number]
        for place in range(article.count):
            article.terms[place] = terms[start + place]
            for row in range(len(columns)):
                article.columns[row, place] = columns[row, start + place]


@kernel
def enter(index: StoryIndex, slot: int, story: int) -> None:
    """Let the article shape the story. Room must have been reserved in its terms' postings."""
    held = index.stories[story]
    index.articles[slot].next = held.first if index.sizes[story] else -1
    held.first = slot
    index.sizes[story] += 1
    held.checks += index.articles[slot].check
    for place, term in enumerate(terms_in(index, slot)):
        push(index.postings, term, story << _WEIGHT_BITS | weights_in(index, slot)[place])
    held.square += _added_square(index, slot, story)


@kernel
def leave(index: StoryIndex, slot: int, story: int) -> None:
    """Undo `enter`."""
    held, articles = index.stories[story], index.articles
    held.square -= _added_square(index, slot, story)
    index.sizes[story] -= 1
    held.checks -= articles[slot].check
    if held.first == slot:
        held.first = articles[slot].next
    else:
        before = held.first
        while articles[before].next != slot:
            before = articles[before].next
        articles[before].next = articles[slot].next
    for place, term in enumerate(terms_in(index, slot)):
        postings, found = row_of(index.postings, term), 0
        while postings[found] != story << _WEIGHT_BITS | weights_in(index, slot)[place]:
            found += 1
        postings[found] = postings[-1]
        index.postings.lengths[term] -= 1


@hot_kernel
def _added_square(index: StoryIndex, slot: int, story: int) -> int:
    """What one of a story's articles adds to the squared length of their sum."""
    mark(index, slot, 1)
    added, member = 0, index.stories[story].first
    while member >= 0:
        added += product_with(index, member) * (1 if member == slot else 2)
        member = index.articles[member].next
    mark(index, slot, 0)
    return added


@hot_kernel
def mark(index: StoryIndex, slot: int, factor: int) -> None:
    """Write the article's weights to the scratch with a factor of 1, and wipe them with 0."""
    for place, term in enumerate(terms_in(index, slot)):
        index.scratch[term, OWN] = factor * weights_in(index, slot)[place]


@hot_kernel
def product_with(index: StoryIndex, member: int) -> int:
    """The dot product of that slot's article and the marked one."""
    product = 0
    for place, term in enumerate(terms_in(index, member)):
        product += index.scratch[term, OWN] * weights_in(index, member)[place]
    return product


@kernel
def nearest_stories(index: StoryIndex, slot: int, story_count: int) -> tuple[Longs, Doubles, Longs, int]:
    """The open stories nearest to the article, their cosines, how many have each of its terms, and their number."""
    article, stories = index.articles[slot], index.stories
    time, opened, sizes = article.time, index.opened[article.clock], index.sizes
    # For an open story, the place of the last term that it was counted for. A closed one is past them all.
    counted, open_count = np.empty(story_count, np.int8), 0
    for story in range(story_count):
        is_open = (sizes[story] > 0) & (not abs(time - opened[story]) > STORY_SPAN)
        counted[story] = -1 if is_open else PROFILE_TERMS
        open_count += is_open
    products, story_counts = np.zeros(story_count, np.int32), np.zeros(article.count, np.int64)
    for place, term in enumerate(terms_in(index, slot)):
        weight, count = np.int32(weights_in(index, slot)[place]), 0
        for posting in row_of(index.postings, term):
            holder = np.uint32(posting) >> _WEIGHT_BITS
            products[holder] += weight * (posting & (1 << _WEIGHT_BITS) - 1)
            count += counted[holder] < place
            counted[holder] = max(counted[holder], place)
        story_counts[place] = count
    ranked, cosines, least_product = np.zeros(_RANKED, np.int64), np.zeros(_RANKED), 0
    for story in range(story_count):
        if products[story] > least_product and counted[story] < PROFILE_TERMS:
            # Squared, which spares most stories the root.
            product, square = float(products[story]), stories[story].square * UNIT**2
            if product * product > 0.999 * cosines[-1] ** 2 * square:
                _offer(stories, ranked, cosines, story, product / np.sqrt(square))
                least_product = int(cosines[-1] * UNIT * _SHORTEST_PROFILE)
    return ranked, cosines, story_counts, open_count


@hot_kernel
def _offer(stories: NDArray[np.void], ranked: Longs, cosines: Doubles, story: int, cosine: float) -> None:
    for place in range(len(ranked)):
        if (cosine, stories[story].hash) > (cosines[place], stories[ranked[place]].hash):
            ranked[place], story = story, ranked[place]
            cosines[place], cosine = cosine, cosines[place]
