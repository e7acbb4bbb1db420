"""The one table of features: their names, meanings and versions, and the columns in which kernels write them.

To redefine a feature, raise `FEATURES_VERSION`, set the feature's `version` to it, and fit the files in `weights/`
again. A change to what a feature is computed from, such as who counts as a rival, is a redefinition too. A new feature
gets the new version likewise; to drop one, raise `FEATURES_VERSION` and delete its row.
"""

import enum
from collections.abc import Iterable
from typing import NamedTuple

# Calibration files carry this. One that has none was fitted on version 1.
FEATURES_VERSION = 4


class Use(enum.Flag):
    """Which of a calibration's models may weigh a feature."""

    # The score of a post and a candidate.
    PAIR = enum.auto()
    # The ceiling, before any word distances. Of a pair's feature it sees the highest among the leading candidates.
    QUICK = enum.auto()
    # The reranker.
    RERANK = enum.auto()


class Feature(NamedTuple):
    """A number that a model may weigh. `version` is the features version that last changed its meaning."""

    name: str
    group: str
    use: Use
    version: int
    meaning: str


_PAIR, _QUICK, _BOTH, _RERANK = Use.PAIR, Use.QUICK, Use.PAIR | Use.QUICK, Use.RERANK

# None is about the post's surface (its links, mentions or length in characters), which in labelled collections tends
# to give the label away. A post's mass is the summed IDF of its distinct terms, and "log" is log(1 + x).
FEATURE_TABLE = (
    Feature("wmd", "transport", _PAIR, 1, "WMD from the post to the lead; RWMD until the pair is solved."),
    Feature("rwmd_post", "transport", _PAIR, 1, "The cost of taking each word of the post to its nearest in the lead."),
    Feature("rwmd_lead", "transport", _PAIR, 1, "The cost of taking each word of the lead to its nearest in the post."),
    Feature("cosine", "vectors", _BOTH, 1, "The cosine of the two IDF-weighted mean vectors."),
    Feature("overlap", "vectors", _BOTH, 1, "Log of the mass that the article has or nearly has, early words first."),
    Feature("bm25", "lexical", _BOTH, 1, "Log of BM25."),
    Feature("bm25_share", "lexical", _BOTH, 1, "BM25 as a share of the post's mass."),
    Feature("repetition", "lexical", _BOTH, 1, "The IDF-weighted mean log of how often the article has each term."),
    Feature("lead_overlap", "lexical", _BOTH, 1, "Log of the mass that the lead has."),
    Feature("title_overlap", "lexical", _BOTH, 1, "Log of the mass that the title has."),
    Feature("phrases", "lexical", _BOTH, 1, "Log of how many shared words follow one another in both texts."),
    # "San Diego" is one piece of evidence rather than two.
    Feature("bm25_by_phrase", "lexical", _BOTH, 1, "Log of BM25 with the words that continue a phrase discounted."),
    Feature("topicality", "lexical", _BOTH, 2, "How much commoner the post's words are in the window than in general."),
    Feature("rarest", "lexical", _BOTH, 3, "The highest IDF among the terms that the article has."),
    Feature("shared_people", "names", _BOTH, 3, "Log of how many of the lead's names of people the post has."),
    # A conflict is the share of the post's words of one kind that the story lacks, times the share of the lead's that
    # the post lacks. Texts are alike as far as the story has the post's plain words, which are no names or numbers.
    Feature("name_conflict", "conflicts", _PAIR, 3, "The greatest conflict: of all names, of places or of people."),
    Feature("person_conflict", "conflicts", _PAIR, 3, "Whether each has a person that the other lacks, if alike."),
    Feature("number_conflict", "conflicts", _PAIR, 3, "The square of the conflict of numbers, if alike."),
    Feature("swapped_names", "conflicts", _PAIR, 3, "How surely the post is the headline with other names in it."),
    # A term that k other leads of the story have counts k / (k + 1).
    Feature("pooled", "story", _BOTH, 2, "What the story's other leads add to lead_overlap."),
    # Rivals are the post's candidates from other stories, one each. Unrelated ones are on another subject.
    Feature("overlap_margin", "margins", _PAIR, 2, "overlap, less the rivals' mean."),
    Feature("bm25_shortfall", "margins", _PAIR, 2, "bm25_share, less the best rival's, or 0 if that is lower."),
    Feature("bm25_margin_unrelated", "margins", _PAIR, 2, "bm25_share, less the best unrelated rival's."),
    Feature("cosine_margin", "margins", _PAIR, 2, "cosine, less the best rival's."),
    Feature("cosine_margin_unrelated", "margins", _PAIR, 2, "cosine, less the best unrelated rival's."),
    # Margins are wide where there are few rivals, which these correct.
    Feature("smallness", "window", _BOTH, 2, "1 where a single story is eligible, falling to 0 for a large window."),
    Feature("small_overlap", "window", _BOTH, 2, "smallness times overlap."),
    Feature("small_share", "window", _BOTH, 2, "smallness times bm25_share."),
    # A post of many distinct words shares a good few with any article by chance, which these correct.
    Feature("wordiness", "long posts", _BOTH, 1, "0 up to 20 distinct words, then the logarithm of their number / 20."),
    Feature("wordy_share", "long posts", _BOTH, 1, "wordiness times bm25_share."),
    # A post of few words cannot share many, which this corrects.
    Feature("brevity", "short posts", _BOTH, 3, "1 for a post of one distinct word, falling to 0 for one of 7."),
    # Translation word by word blurs distances and phrases more than it does BM25.
    Feature("crossed", "translation", _BOTH, 4, "1 where the post was translated and the article is not foreign."),
    Feature("crossed_bm25", "translation", _BOTH, 4, "crossed times what bm25 has over 3.2."),
    # "Good morning" or a bare name fits every article that has it, while "Alder flood" may well mean one.
    Feature("one_name", "guard", _PAIR, 1, "1 for a post of one word, or of two that are a phrase or not both shared."),
    Feature("bare_name", "guard", _PAIR, 3, "one_name, unless the two are a name and a word that tells what happened."),
    Feature("margin_over_next", "search margins", _QUICK, 2, "Log of the best story's BM25, less the second's."),
    Feature("margin_over_rest", "search margins", _QUICK, 2, "Log of the best story's BM25, less the others' mean."),
    Feature("small_margin", "search margins", _QUICK, 2, "smallness times margin_over_rest."),
    Feature("log_odds", "reranking", _RERANK, 1, "The log-odds of the pair's score."),
    Feature("encoder_cosine", "reranking", _RERANK, 4, "The sentence encoder's cosine of the post and the opening."),
)


def _names(use: Use) -> tuple[str, ...]:
    return tuple(feature.name for feature in FEATURE_TABLE if use in feature.use)


# The columns of each model's input.
FEATURES, QUICK_FEATURES, RERANK_FEATURES = _names(Use.PAIR), _names(Use.QUICK), _names(Use.RERANK)
# Feature names by group.
GROUPS = {
    group: tuple(feature.name for feature in FEATURE_TABLE if feature.group == group)
    for group in dict.fromkeys(feature.group for feature in FEATURE_TABLE)
}


def redefined_since(version: int, names: Iterable[str]) -> list[str]:
    """Those of the names that no longer mean what they did in that older features version, or are gone."""
    unchanged = {feature.name for feature in FEATURE_TABLE if feature.version <= version}
    return sorted(set(names) - unchanged)


# Kernels need plain integers. Each is looked up by name, so the table's order is free.
FEATURE_COUNT = len(FEATURES)
WMD = FEATURES.index("wmd")
RWMD_POST = FEATURES.index("rwmd_post")
RWMD_LEAD = FEATURES.index("rwmd_lead")
COSINE = FEATURES.index("cosine")
OVERLAP = FEATURES.index("overlap")
BM25 = FEATURES.index("bm25")
BM25_SHARE = FEATURES.index("bm25_share")
REPETITION = FEATURES.index("repetition")
LEAD_OVERLAP = FEATURES.index("lead_overlap")
TITLE_OVERLAP = FEATURES.index("title_overlap")
PHRASES = FEATURES.index("phrases")
BM25_BY_PHRASE = FEATURES.index("bm25_by_phrase")
TOPICALITY = FEATURES.index("topicality")
POOLED = FEATURES.index("pooled")
OVERLAP_MARGIN = FEATURES.index("overlap_margin")
BM25_SHORTFALL = FEATURES.index("bm25_shortfall")
BM25_MARGIN_UNRELATED = FEATURES.index("bm25_margin_unrelated")
COSINE_MARGIN = FEATURES.index("cosine_margin")
COSINE_MARGIN_UNRELATED = FEATURES.index("cosine_margin_unrelated")
SMALLNESS = FEATURES.index("smallness")
SMALL_OVERLAP = FEATURES.index("small_overlap")
SMALL_SHARE = FEATURES.index("small_share")
WORDINESS = FEATURES.index("wordiness")
WORDY_SHARE = FEATURES.index("wordy_share")
CROSSED = FEATURES.index("crossed")
CROSSED_BM25 = FEATURES.index("crossed_bm25")
BARE_NAME = FEATURES.index("bare_name")
ONE_NAME = FEATURES.index("one_name")
RAREST = FEATURES.index("rarest")
SHARED_PEOPLE = FEATURES.index("shared_people")
NAME_CONFLICT = FEATURES.index("name_conflict")
PERSON_CONFLICT = FEATURES.index("person_conflict")
NUMBER_CONFLICT = FEATURES.index("number_conflict")
SWAPPED_NAMES = FEATURES.index("swapped_names")
BREVITY = FEATURES.index("brevity")
