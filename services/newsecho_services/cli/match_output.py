"""Writing matches to standard output."""

import shutil
import sys
from collections.abc import Callable, Iterator

import msgspec
from rich.cells import cell_len, set_cell_size

from newsecho.matching.batches import Reason
from newsecho.matching.ledger import Settled
from newsecho.records import Match, Retraction, WordPair
from newsecho_services.cli.terminal import printable

Writer = Callable[[Settled], None]

_SHOWN_PAIRS = 4
_REASONS = {
    Reason.TOO_FEW_WORDS: "too few words",
    Reason.UNKNOWN_WORDS: "words the model does not know",
    Reason.NO_CANDIDATE: "no article is near",
    Reason.LOW_SCORE: "no article is near enough",
    Reason.TOO_OLD: "its articles have expired",
    Reason.SOLVE_FAILED: "the solver failed",
}


class NoMatch(msgspec.Struct):
    post_id: str
    article_id: None
    reason: str


def json_lines(*, unmatched: bool) -> Writer:
    encoder = msgspec.json.Encoder()

    def write(settled: Settled) -> None:
        sys.stdout.buffer.write(encoder.encode_lines(list(_with_misses(settled)) if unmatched else settled.records))
        sys.stdout.buffer.flush()

    return write


def table(*, unmatched: bool) -> Writer:
    """Columns of fixed width, so that rows can be printed as they come."""
    room = max(shutil.get_terminal_size((130, 24)).columns, 60) - 11
    widths = (5, room * 36 // 100, room * 34 // 100, room * 30 // 100)

    def write_row(*cells: str) -> None:
        print("  ".join(map(_fit, cells, widths)).rstrip(), flush=True)  # noqa: T201

    def write(settled: Settled) -> None:
        texts = {post.id: post.text for post in settled.decisions.posts if post.text}
        for record in _with_misses(settled) if unmatched else settled.records:
            post = texts.get(record.post_id, record.post_id)
            if isinstance(record, Match):
                why = "links to it" if record.via == "link" else _pairs(record.explanation)
                write_row(f"{record.score:.2f}", post, record.title or record.article_id, why)
            elif isinstance(record, Retraction):
                write_row("", post, record.article_id, "retracted")
            else:
                write_row("", post, "-", _REASONS[Reason[record.reason.upper()]])

    write_row("SCORE", "POST", "ARTICLE", "WHY")
    return write


def _with_misses(settled: Settled) -> Iterator[Match | Retraction | NoMatch]:
    """The records, and one for each live post with no match, in the order of the posts."""
    decisions, records, written = settled.decisions, settled.records, 0
    for place, post in enumerate(decisions.posts):
        if place in decisions.matches:
            end = records.index(decisions.matches[place][-1], written) + 1
            yield from records[written:end]
            written = end
        elif decisions.reason(place) != Reason.DELETED:
            yield NoMatch(post.id, None, decisions.reason(place).name.lower())
    yield from records[written:]


def _pairs(pairs: tuple[WordPair, ...]) -> str:
    names = (pair.post_word if pair.cost == 0 else f"{pair.post_word}~{pair.article_word}" for pair in pairs)
    return " ".join(list(names)[:_SHOWN_PAIRS])


def _fit(text: str, width: int) -> str:
    text = printable(text[: 4 * width])
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
