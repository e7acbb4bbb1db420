"""Writing matches, stories and topics to standard output."""

import shutil
import sys
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime

import msgspec
from rich.cells import cell_len, set_cell_size

from newsecho.batches.kinds import Reason
from newsecho.core.records import Match, Post, Retraction, WordPair
from newsecho.formats.match_csv import MOST_EXTRA_COLUMNS, MatchCsvWriter
from newsecho.monitor.story import outlets_of
from newsecho.stages.grouping import stories_of
from newsecho.stages.ledger import Settled
from newsecho.topics.topic import Topic
from newsecho.window.log import Upsert
from newsecho_services.infra.console.terminal import complain, printable
from newsecho_services.monitor.views import topic_fields

_SHOWN_PAIRS = 4
_WAYS = {"link": "links to it", "reply": "answers a post about it", "quote": "quotes a post about it"}
_REASONS = {
    Reason.TOO_FEW_WORDS: "too few words",
    Reason.UNKNOWN_WORDS: "words the model does not know",
    Reason.NO_CANDIDATE: "no article in its time window",
    Reason.LOW_SCORE: "no article is near enough",
    Reason.TOO_OLD: "its articles have expired",
    Reason.SOLVE_FAILED: "the solver failed",
}


class NoMatch(msgspec.Struct):
    """A row of `--unmatched`."""

    post_id: str
    article_id: None
    reason: str


Row = Match | Retraction | NoMatch
# Takes the posts that the rows are about, and the rows.
Writer = Callable[[Sequence[Post], Sequence[Row]], None]


def make_writer(name: str | None, extra_names: Collection[str] = ()) -> Writer:
    """The writer of that format. With None, a table on a terminal and JSON Lines elsewhere.

    `extra_names` are those of the articles' own fields, which CSV must know before its first row.
    """
    if name == "csv":
        return _csv(list(extra_names))
    return _table() if name == "table" or (not name and sys.stdout.isatty()) else _json_lines()


def with_misses(settled: Settled) -> list[Row]:
    """The records, and a row for each live post with no match, in the order of the posts."""
    decisions, records, written = settled.decisions, settled.records, 0
    rows: list[Row] = []
    for place, post in enumerate(decisions.posts):
        if place in decisions.matches:
            end = records.index(decisions.matches[place][-1], written) + 1
            rows += records[written:end]
            written = end
        elif decisions.reason(place) not in (Reason.DELETED, Reason.SUPERSEDED):
            rows.append(NoMatch(post.id, None, decisions.reason(place).name.lower()))
    return [*rows, *records[written:]]


def write_stories(entries: Sequence[Upsert], name: str | None) -> None:
    """A JSON line for each article, or a table of the stories, largest first, which is the default on a terminal."""
    if name == "jsonl" or not (name or sys.stdout.isatty()):
        rows = [{"article_id": entry.id, "story_id": entry.story_id} for entry in entries]
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))
        return
    widths = (8, 7, 24, _terminal_width() - 45)
    _write_row(("ARTICLES", "OUTLETS", "STORY", "HEADLINE"), widths)
    for story in sorted(stories_of(entries), key=lambda story: -len(story.articles)):
        outlets = len(outlets_of(story.articles))
        _write_row((f"{len(story.articles):>8,}", f"{outlets or '-':>7}", story.id, story.headline), widths)


def write_topics(topics: Sequence[Topic], name: str | None) -> None:
    """A JSON line for each topic, or a table, which is the default on a terminal."""
    if name == "jsonl" or not (name or sys.stdout.isatty()):
        rows = [topic_fields(topic) | {"post_ids": [talk.id for talk in topic.in_order()]} for topic in topics]
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))
        return
    room = _terminal_width() - 50
    widths = (16, 6, 7, 11, room * 45 // 100, room * 55 // 100)
    _write_row(("DETECTED (UTC)", " POSTS", "AUTHORS", "LED NEWS BY", "WORDS", "TYPICAL POST"), widths)
    for topic in topics:
        at, summary = datetime.fromtimestamp(topic.record.at, UTC), topic.summary()
        lead = "-" if topic.led_by is None else f"{topic.led_by / 60:,.0f} min"
        figures = f"{at:%Y-%m-%d %H:%M}", f"{len(topic):>6,}", f"{len(topic.authors):>7,}", f"{lead:>11}"
        text = f"(copy-paste) {summary.typical.text}" if summary.copied else summary.typical.text
        _write_row((*figures, " ".join(summary.words), text), widths)


def _json_lines() -> Writer:
    encoder = msgspec.json.Encoder()

    def write(posts: Sequence[Post], rows: Sequence[Row]) -> None:
        sys.stdout.buffer.write(encoder.encode_lines(rows))
        sys.stdout.buffer.flush()

    return write


def _csv(extra_names: list[str]) -> Writer:
    if len(extra_names) > MOST_EXTRA_COLUMNS:
        complain(f"Note: only {MOST_EXTRA_COLUMNS} of the articles' own fields get a column. JSON Lines has them all.")
    writer = MatchCsvWriter(sys.stdout.buffer, extra_names[:MOST_EXTRA_COLUMNS])

    def write(posts: Sequence[Post], rows: Sequence[Row]) -> None:
        writer.write(row for row in rows if not isinstance(row, NoMatch))
        sys.stdout.buffer.flush()

    return write


def _table() -> Writer:
    """Columns of fixed width, so that rows can be printed as they come."""
    room = _terminal_width() - 11
    widths = (5, room * 36 // 100, room * 34 // 100, room * 30 // 100)

    def write_row(*cells: str) -> None:
        _write_row(cells, widths)

    def write(posts: Sequence[Post], rows: Sequence[Row]) -> None:
        texts = {post.id: post.text for post in posts if post.text}
        for row in rows:
            post = texts.get(row.post_id, row.post_id)
            if isinstance(row, Match):
                why = _WAYS.get(row.via) or _pairs(row.explanation)
                write_row(f"{row.score:.2f}", post, row.title or row.article_id, why)
            elif isinstance(row, Retraction):
                write_row("", post, row.article_id, "retracted")
            else:
                write_row("", post, "-", _REASONS[Reason[row.reason.upper()]])

    write_row("SCORE", "POST", "ARTICLE", "WHY")
    return write


def _terminal_width() -> int:
    return max(shutil.get_terminal_size((130, 24)).columns, 60)


def _write_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    print("  ".join(map(_fit, cells, widths)).rstrip(), flush=True)  # noqa: T201


def _pairs(pairs: tuple[WordPair, ...]) -> str:
    names = (pair.post_word if pair.cost == 0 else f"{pair.post_word}~{pair.article_word}" for pair in pairs)
    return " ".join(list(names)[:_SHOWN_PAIRS])


def _fit(text: str, width: int) -> str:
    text = printable(text[: 4 * width])
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
