"""Right and wrong marks, kept as a labelled folder that `calibrate` reads."""

import contextlib
import io
import os
import string
import zipfile
from collections.abc import Collection, Container, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from newsecho.core.errors import InputError
from newsecho.core.records import Article, Post
from newsecho.formats.entries import Record
from newsecho.monitor.corrections import Corrections
from newsecho.monitor.mention import UNDATED, Mention, kept_links, kept_text
from newsecho.monitor.monitor import Monitor
from newsecho.offline.evaluation.qrels import read_qrels
from newsecho.stages.changes import Change, Closed, Deleted, Matched, Unmatched
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.log import Upsert
from newsecho_services.monitor.store.database import StateError

_NEWS, _POSTS, _QRELS = "news.jsonl", "posts.jsonl", "qrels.tsv"
_MEND = "Mend that, or move the folder away."
# qrels.tsv has no quoting, so white space in an id is percent-encoded, in all three files.
_PLAIN_IN_IDS = string.punctuation.replace("%", "").replace('"', "")


class _Marked(NamedTuple):
    post: Post
    # Whether the match is right, by article.
    grades: dict[str, tuple[Article, bool]]


class Marks:
    """The folder is the only copy. Every change is written at once; one that cannot be raises `StateError`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._marked: dict[str, _Marked] = {}
        # Of posts last seen with another text, in memory alone. A stream that is read again passes through a post's
        # earlier versions before it reaches the one that was marked.
        self._withdrawn: dict[str, _Marked] = {}
        if (folder / _QRELS).exists():
            self._load()

    def __len__(self) -> int:
        return sum(len(marked.grades) for marked in self._marked.values())

    def corrections(self) -> Corrections:
        """What the marks mean for the counts."""
        return Corrections(
            (marked.post, {key: right for key, (_, right) in marked.grades.items()}) for marked in self._marked.values()
        )

    def set(self, mention: Mention, spared: Container[str], grades: Iterable[tuple[Article, bool]]) -> None:
        """Give a post these marks, in place of all it has but those on the articles with the ids `spared`."""
        time = None if mention.time == UNDATED else datetime.fromtimestamp(mention.time, UTC)
        post = Post(mention.post_id, mention.text, time, mention.lang, mention.author, mention.urls)
        if mention.parent:
            post = msgspec.structs.replace(
                post, **{"reply_to" if mention.via == "reply" else "quote_of": mention.parent}
            )
        earlier = self._marked.get(post.id)
        kept = earlier.grades if earlier and earlier.post.text == post.text else {}
        kept = {key: grade for key, grade in kept.items() if key in spared}
        self._save(self._marked | {post.id: _Marked(post, kept | {grade[0].id: grade for grade in grades})})
        self._withdrawn.pop(post.id, None)

    def follow(self, changes: Iterable[Change]) -> bool:
        """Take out the posts that are gone, and those that no longer say what was marked. True if the marks change."""
        if not (known := self._marked | self._withdrawn):
            return False
        edited = {*self._withdrawn}
        for change in changes:
            if isinstance(change, Closed):
                known = {key: one for key, one in known.items() if not change.takes(one.post, same_sequence=False)}
            elif isinstance(change, Deleted):
                known.pop(change.post_id, None)
            elif marked := known.get(change.post.id):
                (edited.add if _differs(marked.post, change) else edited.discard)(change.post.id)
        standing = {key: marked for key, marked in known.items() if key not in edited}
        if changed := standing.keys() != self._marked.keys():
            self._save(standing)
        self._withdrawn = {key: known[key] for key in edited if key in known}
        return changed

    def tidy(self, monitor: Monitor) -> None:
        """Take out the posts that are counted with another text, and what a crash has left: drafts and bare posts."""
        standing = {
            key: marked
            for key, marked in self._marked.items()
            if marked.grades and all(mention.text == marked.post.text for mention in monitor.mentions_of(key))
        }
        if len(standing) < len(self._marked) or self._has_drafts():
            self._withdrawn = {key: marked for key, marked in self._marked.items() if key not in standing}
            self._save(standing)

    def zipped(self) -> bytes:
        """The three files, in a folder `marks` of a zip file."""
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for name, content in _files(self._marked.values()).items():
                files.writestr(f"marks/{name}", content)
        return archive.getvalue()

    def _save(self, marks: dict[str, _Marked]) -> None:
        marks = {key: marked for key, marked in marks.items() if marked.grades}
        # Under fixed names, drafts left by a crash are replaced, and cannot outlive a deleted post.
        drafts = {name: self.folder / f".{name}.draft" for name in (_NEWS, _POSTS, _QRELS)}
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, content in _files(marks.values()).items():
                with drafts[name].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for name, draft in drafts.items():
                draft.replace(self.folder / name)
        except OSError as error:
            for draft in drafts.values():
                with contextlib.suppress(OSError):
                    draft.unlink()
            remedy = "Give the folder room and make it writable, then try again; the earlier marks are kept."
            raise StateError(f"Cannot save the marks in {self.folder}: {error.strerror}. {remedy}") from error
        self._marked = marks

    def _load(self) -> None:
        """Whatever cannot be read stops the start, since the next save would lose a user's work for good."""
        try:
            posts, articles = _read(self.folder / _POSTS, Post), _read(self.folder / _NEWS, Article)
            # A crash between two of the files can leave a mark with no post.
            grades = read_qrels(self.folder / _QRELS, posts, articles, lenient=self._has_drafts())
        except (InputError, OSError) as error:
            raise StateError(f"Cannot read the marks. {str(error).rstrip('.')}. {_MEND}") from error
        for key, post in posts.items():
            own = {articles[one].id: (articles[one], grade > 0) for one, grade in grades.get(key, {}).items()}
            self._marked[post.id] = _Marked(post, own)

    def _has_drafts(self) -> bool:
        return any(self.folder.glob(".*.draft"))


def whole_article(entry: Upsert) -> Article:
    """The log keeps an article's opening and its words. This text has the same words as the original."""
    opening, body = entry.article.text, entry.words.split()[entry.title_length :]
    tokenize = Tokenizer()
    if tokenize(opening) == body:
        return entry.article
    opening = opening.rpartition(" ")[0]
    return msgspec.structs.replace(entry.article, text=" ".join([opening, *body[len(tokenize(opening)) :]]))


def _differs(post: Post, change: Matched | Unmatched) -> bool:
    other_links = change.edited and kept_links(post.urls) != kept_links(change.post.urls)
    return other_links or post.text != kept_text(change.post.text)


def _files(marks: Collection[_Marked]) -> dict[str, bytes]:
    def lines(records: Iterable[Post | Article]) -> bytes:
        return msgspec.json.Encoder().encode_lines([msgspec.structs.replace(r, id=_plain(r.id)) for r in records])

    grades = [(marked.post, *grade) for marked in marks for grade in marked.grades.values()]
    qrels = [f"{_plain(post.id)}\t{_plain(article.id)}\t{right:d}\n" for post, article, right in grades]
    return {
        _NEWS: lines({article.id: article for _, article, _ in grades}.values()),
        _POSTS: lines(marked.post for marked in marks),
        _QRELS: "".join(qrels).encode(),
    }


def _read(path: Path, kind: type[Record]) -> dict[str, Record]:
    """By id, as the files spell it."""
    records = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                record = msgspec.json.decode(text, type=kind)
                records[record.id] = msgspec.structs.replace(record, id=unquote(record.id))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}:{number}: {error}") from error
    return records


def _plain(record_id: str) -> str:
    return quote(record_id, safe=_PLAIN_IN_IDS)
