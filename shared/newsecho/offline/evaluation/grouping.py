"""How well stories agree with labelled events, by B-cubed (Bagga and Baldwin, 1998)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from newsecho.core.errors import InputError
from newsecho.core.records import Article
from newsecho.formats.options import ReadOptions
from newsecho.offline.evaluation.labelled import load_news
from newsecho.offline.evaluation.qrels import HEADING_LINES, fields_of, label_rows, named_columns

EVENTS_FILE = "events.tsv"
_NAMES = {"article": "articleid article newsid docid id", "event": "eventid event storyid story cluster label"}


class BCubed(NamedTuple):
    """Means over the articles. Precision is the share of an article's story that is its event; recall, the reverse."""

    f1: float
    precision: float
    recall: float


def b_cubed(events: Sequence[Hashable], stories: Sequence[Hashable]) -> BCubed:
    """For each article's event and story, in the same order."""
    pairs, in_event, in_story = Counter(zip(events, stories, strict=True)), Counter(events), Counter(stories)
    precision = sum(count**2 / in_story[story] for (_, story), count in pairs.items()) / len(events)
    recall = sum(count**2 / in_event[event] for (event, _), count in pairs.items()) / len(events)
    return BCubed(2 * precision * recall / (precision + recall), precision, recall)


def load_events(folder: Path, options: ReadOptions | None = None) -> tuple[list[Article], dict[str, str]]:
    """The folder's news, and the event of each article that `events.tsv` labels.

    Under a header that names the two columns, they may come in either order, among others and below a title.
    """
    news, path, events = load_news(folder, options), folder / EVENTS_FILE, dict[str, str]()
    rows, columns = list(label_rows(path, options.encoding if options else None, 2)), None
    for place, (_, cells) in enumerate(rows[:HEADING_LINES]):
        if columns := named_columns(cells, _NAMES):
            del rows[: place + 1]
            break
    for row, (number, cells) in enumerate(rows):
        if len(fields := list(filter(None, fields_of(cells, columns)))) != 2:
            raise InputError(f"{path}:{number}: expected an article id and an event id.")
        article, event = fields
        if article not in news:
            if row == 0 and not columns and _may_be_header(fields, rows[1:], news):
                continue
            raise InputError(f"{path}:{number}: no article has the id {article[:80]!r}.")
        if events.setdefault(article, event) != event:
            raise InputError(f"{path}:{number}: an earlier line gives this article another event. Keep one.")
    if not events:
        raise InputError(f"{path}: no article has an event.")
    return list(news.values()), events


def _may_be_header(names: list[str], rows: list[tuple[int, list[str]]], ids: Iterable[str]) -> bool:
    """Not a first label with a mistyped id: that has a digit, an id in another case, or an event of a later row."""
    article, event = names
    is_id = any(map(str.isdigit, article)) or article.casefold() in map(str.casefold, ids)
    return not (is_id or any(event in cells for _, cells in rows))
