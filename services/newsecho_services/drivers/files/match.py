"""Running the matcher over files."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from newsecho.batches.kinds import Decisions
from newsecho.core.errors import SolveError
from newsecho.core.records import Article, Post
from newsecho.stages.final import final_outcomes
from newsecho.stages.ledger import Settled
from newsecho.stages.matcher import Matcher
from newsecho.stages.setup import Setup
from newsecho_services.drivers.files.output import Writer, make_writer, with_misses
from newsecho_services.drivers.files.workers import decide_in_order, index_ahead
from newsecho_services.drivers.window_notes import OutOfWindow
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.console.terminal import complain


def load_news(setup: Setup, files: InputFiles, news: Sequence[str], jobs: int = 1) -> Matcher:
    """A matcher that holds all the files' articles. With several jobs, no more news may be added to it."""
    # A batch makes many short-lived objects and no cycles.
    gc.set_threshold(100_000)
    matcher = Matcher(setup)
    for entries in index_ahead(matcher.indexer, files.batches(news, Article), jobs):
        matcher.window.apply(entries)
    return matcher


def match_files(
    setup: Setup, news: Sequence[str], posts: Sequence[str], output: str | None, *, unmatched: bool, jobs: int = 1
) -> None:
    """Hold all the news, then stream the posts past it."""
    files = InputFiles()
    matcher = load_news(setup, files, news, jobs)
    if not len(matcher.window):
        complain("Note: the news holds no article, so no post can match.")
    write = make_writer(output, files.extra_names)
    failed_solves = stream_posts(matcher, files, posts, write, unmatched=unmatched, jobs=jobs)
    files.exit_if_any_bad()
    if failed_solves:
        raise SolveError(f"The transport solver failed on {failed_solves:,} pairs, which were not matched.")


def stream_posts(
    matcher: Matcher, files: InputFiles, posts: Sequence[str], write: Writer, *, unmatched: bool = False, jobs: int = 1
) -> int:
    """Returns how many solves failed."""
    # The window is now fixed, so the collector need not walk it again, nor dirty pages that workers share.
    gc.freeze()
    # A bar would be drawn among the rows on a terminal.
    batches = files.batches(posts, Post, bar=not sys.stdout.isatty())
    are_files = all(Path(path).is_file() for path in posts)
    failed_solves, out_of_window = 0, OutOfWindow(matcher.window, matcher.setup.settings.window)

    def settle(decisions: Decisions) -> Settled:
        nonlocal failed_solves
        for failure in decisions.failures:
            complain(failure.describe())
        files.bad_records += len(decisions.failures)
        failed_solves += decisions.tally.failed_solves
        out_of_window.count(decisions)
        return matcher.ledger.settle(decisions)

    # The answers to a slow pipe must wait neither for workers that read ahead, nor for a parent that may never come.
    settled = map(settle, decide_in_order(matcher.pipeline, batches, jobs if are_files else 1))
    for final in (
        final_outcomes(settled) if are_files else (one for batch in settled for one in final_outcomes([batch]))
    ):
        write(final.decisions.posts, with_misses(final) if unmatched else final.records)
    if note := out_of_window.final_note():
        complain(note)
    return failed_solves
