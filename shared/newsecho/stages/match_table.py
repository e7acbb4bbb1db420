"""A data frame of posts, and the table of their matches."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from newsecho.batches.kinds import Reason
from newsecho.core.arrays import Longs
from newsecho.core.records import Match, Post
from newsecho.formats.entries import identifier
from newsecho.formats.field_names import POST_NAMES, find_fields
from newsecho.formats.frames import FLAG, NUMBER, TEXT, TIME, WHOLE, Column, Frame
from newsecho.formats.match_csv import MOST_EXTRA_COLUMNS, explanation_text
from newsecho.formats.objects import as_read
from newsecho.formats.options import ReadOptions
from newsecho.formats.rows import OnBad, RowReader, read_given, warn
from newsecho.stages.outcomes import Outcomes
from newsecho.stages.pipeline import Pipeline
from newsecho.window.window import Window

_REASONS = [*(reason.name.lower() for reason in Reason), "bad_record", "no_post"]
_BAD_RECORD, _NO_POST = len(Reason), len(Reason) + 1
_MATCH_FIELDS = {
    **dict.fromkeys(("article_id", "story_id"), TEXT),
    **dict.fromkeys(("score", "wmd"), NUMBER),
    **dict.fromkeys(("via", "title", "url", "source"), TEXT),
    "published": TIME,
    "led_by": NUMBER,
}


def match_table(
    posts: Any, pipeline: Pipeline, window: Window, options: ReadOptions | None, on_bad: OnBad | None
) -> Any:
    """What `Matcher.match_frame` returns."""
    frame = RowReader(Post, options).frame_of(posts)
    outcomes, causes = Outcomes(pipeline, len(frame)), dict[int, str]()
    for rows in read_given(frame, Post, options, on_bad):
        causes |= {bad.line: bad.cause for bad in rows.bad}
        outcomes.add(rows.records, rows.places, anonymous=rows.anonymous)
    causes |= outcomes.failures

    post_reasons, post_matches = outcomes.final()
    # Each row's post, or -1. Of a repost and its original in one row, the repost comes last.
    own = np.full(len(frame), -1)
    np.maximum.at(own, np.array(outcomes.places, np.int64), np.arange(len(outcomes.posts)))
    reasons = np.append(np.frombuffer(post_reasons, np.uint8), _NO_POST)[own]
    reasons[[row for row in causes if own[row] < 0]] = _BAD_RECORD
    postless = np.flatnonzero(own < 0)
    stand_ins = [Post(post_id) for post_id in _ids(frame, postless.tolist(), options)]
    own[postless] = len(outcomes.posts) + np.arange(len(postless))
    _warn_of(len(outcomes.failures), int(np.count_nonzero(reasons == Reason.SUPERSEDED)))

    matched = np.flatnonzero(reasons == Reason.MATCHED)
    lists = [post_matches[place] for place in own[matched].tolist()]
    lengths = np.ones(len(frame), np.int64)
    lengths[matched] = list(map(len, lists))
    row = np.repeat(np.arange(len(frame)), lengths)
    has_match = reasons[row] == Reason.MATCHED
    # Few rows have a match or a cause. So those columns are made short, with a blank first row, and then spread out.
    cause_of = np.zeros(len(frame), np.int64)
    cause_of[list(causes)] = np.arange(1, len(causes) + 1)
    parts = [
        frame.like(_post_columns([*outcomes.posts, *stand_ins], own[row], row)),
        frame.like({"reason": (TEXT, _REASONS)})[reasons[row].astype(np.int64)],
        frame.like({"cause": (TEXT, [None, *causes.values()])})[cause_of[row]],
        frame.like(_match_columns(lists, window))[np.cumsum(has_match) * has_match],
    ]
    return frame.beside(parts, row)


def _warn_of(failed: int, superseded: int) -> None:
    if failed:
        warn(f"Posts that could not be matched: {failed:,}. The column 'cause' says why.")
    if superseded:
        warn(
            f"Rows that have no match because another row has their id and another text: {superseded:,}. They count "
            "as earlier versions of an edited post. If they are different posts, give each its own id."
        )


def _ids(frame: Frame, rows: list[int], options: ReadOptions | None) -> Iterator[str]:
    """Of rows that gave no post. One that cannot be read is empty."""
    names = find_fields(frame.names, POST_NAMES, options.columns if options else {})["id"]
    for value in frame.cells(names[0], rows, are_ids=True) if names else rows:
        try:
            yield identifier(as_read(value))
        except ValueError:
            yield ""


def _post_columns(posts: Sequence[Post], places: Longs, row: Longs) -> dict[str, Column]:
    chosen = list(map(posts.__getitem__, places.tolist()))
    return {
        "row": (WHOLE, row),
        "post_id": (TEXT, [post.id or None for post in chosen]),
        "posted_at": (TIME, list(map(attrgetter("created_at"), chosen))),
        "posted_by": (TEXT, list(map(attrgetter("author"), chosen))),
    }


def _match_columns(lists: list[list[Match]], window: Window) -> dict[str, Column]:
    matches = [match for own in lists for match in own]
    # From all the news, so that the columns do not depend on the posts.
    extras = sorted({name for held in window.articles() for name in held.article.extra or ()})[:MOST_EXTRA_COLUMNS]
    return {
        "rank": (WHOLE, [0, *(rank for own in lists for rank in range(1, len(own) + 1))]),
        **{name: (kind, [None, *map(attrgetter(name), matches)]) for name, kind in _MATCH_FIELDS.items()},
        "ambiguous": (FLAG, [False, *(match.ambiguous for match in matches)]),
        "explanation": (TEXT, [None, *(explanation_text(match.explanation) for match in matches)]),
        "match_id": (TEXT, [None, *(match.id for match in matches)]),
        **{f"extra.{name}": (TEXT, [None, *((match.extra or {}).get(name) for match in matches)]) for name in extras},
    }
