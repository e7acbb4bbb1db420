"""Reading hashtags again with the names in the window, which no dictionary has."""

import functools

import numpy as np
from msgspec.structs import replace

from newsecho.batches.kinds import EmbeddedPosts
from newsecho.core.records import Post
from newsecho.stages.embed import Embed
from newsecho.stages.tokenize import Tokenize
from newsecho.text.compounds import split_compound
from newsecho.text.hashtags import HASHTAG, doubtful_runs, spelled_out
from newsecho.text.passages import Passage
from newsecho.window.window import Window

_tokenize = Tokenize()


def with_named_tags(batch: EmbeddedPosts, window: Window) -> EmbeddedPosts:
    """The batch with one more passage for each post whose hashtags hold such a name: its text, with those split."""
    split = functools.cache(window.leads.rare_words.split)
    passages = [
        Passage(place, spelled_out(post.text, split))
        for place, post in enumerate(batch.posts)
        if "#" in post.text
        and not post.deleted
        and any(split(run) != split_compound(run) for tag in HASHTAG.findall(post.text) for run in doubtful_runs(tag))
    ]
    if not passages:
        return batch
    more = Embed(window.model).run(_tokenize.run([Post("", passage.text) for passage in passages], passages=False))
    is_composed = more.rows >= len(window.model.table)
    return replace(
        batch,
        words=batch.words + more.words,
        tokens=np.concatenate([batch.tokens, more.tokens + len(batch.words)]),
        cases=np.concatenate([batch.cases, more.cases]),
        offsets=np.concatenate([batch.offsets, more.offsets[1:] + batch.offsets[-1]]),
        passages=batch.passages + passages,
        terms=batch.terms + more.terms,
        general_idf=np.concatenate([batch.general_idf, more.general_idf]),
        rows=np.concatenate([batch.rows, more.rows + is_composed * len(batch.composed)]),
        composed=np.concatenate([batch.composed, more.composed]),
    )
