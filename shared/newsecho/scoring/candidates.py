"""Each post's candidate articles, and their features as far as they go without word distances."""

from typing import NamedTuple

import numpy as np

from newsecho.core.arrays import Doubles, Flags, Floats, Longs, inlined, kernel
from newsecho.core.settings import Settings
from newsecho.retrieval.bm25 import by_terms
from newsecho.retrieval.means import by_means
from newsecho.retrieval.queries import Queries, mean_vectors
from newsecho.retrieval.siblings import best_siblings
from newsecho.scoring.calibration import Ranking, log_odds
from newsecho.scoring.feature_table import BM25, COSINE, OVERLAP
from newsecho.scoring.features import describe, describe_against, quick_features
from newsecho.window.window import Window, WindowArrays, is_eligible

BY_TERMS, BY_MEANS = 7, 3
# Only the best of those by a rough score can be matched. The others serve as rivals, for margins.
CONTENDERS = 4
# So many more articles of the best story by BM25 contend too, so that the full score chooses among them.
SIBLINGS = 2
# In a rough score, beside the log of BM25.
COSINE_WORTH = 5


class Candidates(NamedTuple):
    """A row for each post that is still in the running."""

    posts: Longs
    # One for each story, and the first story's siblings, padded with -1.
    slots: Longs
    features: Floats


class Retrieved(NamedTuple):
    """The candidates of the posts that their ceilings leave in the running, and those posts' `QUICK_FEATURES`."""

    candidates: Candidates
    quick_features: Floats
    # The most log-odds that each post may get.
    ceilings: Doubles


def contender_count(settings: Settings) -> int:
    """How many of a post's candidates can be matched. By WMD alone all can, as the rough score is no guide."""
    stories = max(CONTENDERS, settings.top) if settings.rank == "score" else max(BY_TERMS, settings.top) + BY_MEANS
    return stories + SIBLINGS


def wanted_pairs(settings: Settings) -> int:
    """How many of a post's best pairs need their exact score. A reranker may prefer any."""
    return contender_count(settings) if settings.reranks else settings.top


def find_candidates(
    window: Window, queries: Queries, posts: Longs, settings: Settings, ranking: Ranking | None = None
) -> Retrieved:
    """Given a ranking, posts whose ceiling is under its threshold are dropped before the costly part."""
    arrays = window.arrays()
    slots, scores = by_terms(arrays, queries, posts, max(BY_TERMS, settings.top))
    means = mean_vectors(queries, posts)
    quick = quick_features(arrays, queries, posts, means, slots, scores[:, :BY_TERMS])
    ceilings = ranking.ceilings(quick) if ranking else np.full(len(posts), np.inf)
    passing = ceilings >= log_odds(ranking.threshold if ranking else 0)
    posts, means = posts[passing], means[passing]
    slots = _merge(arrays, slots[passing], by_means(window, queries, posts, means, BY_MEANS))
    story_counts = np.count_nonzero(slots >= 0, axis=1)[:, None]
    rows, sibling_columns = np.arange(len(posts))[:, None], story_counts + np.arange(SIBLINGS)
    siblings = best_siblings(arrays, queries, posts, slots[:, 0].copy(), SIBLINGS)
    slots = np.hstack([slots, np.full_like(siblings, -1)])
    slots[rows, sibling_columns] = siblings
    features = describe(arrays, queries, posts, slots, means)
    rough_scores = np.where(
        slots >= 0, features[:, :, BM25] + features[:, :, OVERLAP] + COSINE_WORTH * features[:, :, COSINE], -np.inf
    )
    # Siblings take no story's place.
    of_stories = np.where(np.arange(slots.shape[1]) < story_counts, rough_scores, -np.inf)
    beaten = np.argsort(-of_stories, axis=1, kind="stable")[:, contender_count(settings) - SIBLINGS :]
    rough_scores[rows, beaten] = np.where(beaten < story_counts, -np.inf, rough_scores[rows, beaten])
    slots[np.isinf(rough_scores)] = -1
    contenders = rows, np.argsort(-rough_scores, axis=1, kind="stable")[:, : contender_count(settings)]
    return Retrieved(Candidates(posts, slots[contenders], features[contenders]), quick[passing], ceilings[passing])


def find_against(window: Window, queries: Queries, posts: Longs, means: Floats, slot: int) -> Candidates:
    """One given article as each post's only candidate. Margins are still against its usual ones."""
    eligible = may_match(window.arrays(), queries, posts, slot)
    posts, means = posts[eligible], means[eligible]
    return describe_given(
        window, queries, posts, means, np.full((len(posts), 1), slot), find_rivals(window, queries, posts, means)
    )


def find_rivals(window: Window, queries: Queries, posts: Longs, means: Floats) -> Longs:
    """Each post's usual candidates, one for each story, padded with -1."""
    arrays = window.arrays()
    nearest = by_means(window, queries, posts, means, BY_MEANS)
    return _merge(arrays, by_terms(arrays, queries, posts, BY_TERMS)[0], nearest)


def describe_given(
    window: Window, queries: Queries, posts: Longs, means: Floats, slots: Longs, rivals: Longs
) -> Candidates:
    """Given articles as the posts' candidates. Each one's margins are against its post's `rivals` alone."""
    rival_counts = np.count_nonzero(rivals >= 0, axis=1)
    given = np.arange(len(posts))[:, None], rival_counts[:, None] + np.arange(slots.shape[1])
    both = np.hstack([rivals, np.full_like(slots, -1)])
    both[given] = slots
    features = describe_against(window.arrays(), queries, posts, both, means, rival_counts)
    return Candidates(posts, slots, features[given] if rivals.size else features)


@inlined
def has_lead(window: WindowArrays, slot: int) -> bool:
    """Whether the article's lead has a word with a vector. One without can be matched only by a link."""
    return window.leads.entries.lengths[slot] > 0


@kernel
def may_match(window: WindowArrays, queries: Queries, posts: Longs, slot: int) -> Flags:
    """For each post, whether its words can be compared with that article, and the article is eligible."""
    may = np.full(len(posts), has_lead(window, slot))
    for row, post in enumerate(posts):
        may[row] &= is_eligible(window.slots, slot, queries.earliest[post], queries.latest[post])
    return may


@kernel
def _merge(window: WindowArrays, first: Longs, second: Longs) -> Longs:
    """Both rows' articles that have a lead, one for each story."""
    merged = np.full((len(first), first.shape[1] + second.shape[1]), -1, np.int64)
    stories = window.slots.stories
    for row in range(len(merged)):
        count = 0
        for some in (first[row], second[row]):
            for slot in some:
                is_new = slot >= 0 and has_lead(window, slot)
                for held in merged[row, :count]:
                    is_new &= stories[held] != stories[slot]
                if is_new:
                    merged[row, count] = slot
                    count += 1
    return merged
