"""Right and wrong marks, kept as a labelled folder that `calibrate` reads."""

import contextlib
import io
import os
import string
import zipfile
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from newsecho.core.errors import InputError
from newsecho.core.records import Article, Post, epoch_seconds
from newsecho.formats.entries import Record
from newsecho.monitor.monitor import Monitor
from newsecho.monitor.timeline import Mention, kept_links, kept_text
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

    def of(self, mention: Mention) -> bool | None:
        """The mark on this match, unless the post has been edited since."""
        marked = self._marked.get(mention.post_id)
        grade = marked.grades.get(mention.article_id) if marked and marked.post.text == mention.text else None
        return grade[1] if grade else None

    def set(self, mention: Mention, article: Article, right: bool | None) -> None:
        """Mark a match, or with None take the mark back."""
        time = datetime.fromtimestamp(mention.time, UTC)
        post = Post(mention.post_id, mention.text, time, mention.lang, mention.author, mention.urls)
        earlier = self._marked.get(post.id)
        grades = dict(earlier.grades) if earlier and earlier.post.text == post.text else {}
        grades.pop(article.id, None)
        if right is not None:
            grades[article.id] = article, right
        self._save(self._marked | {post.id: _Marked(post, grades)})
        self._withdrawn.pop(post.id, None)

    def follow(self, changes: Iterable[Change]) -> None:
        """Take out the posts that are gone, and those that no longer say what was marked."""
        if not (known := self._marked | self._withdrawn):
            return
        edited = {*self._withdrawn}
        for change in changes:
            if isinstance(change, Closed):
                known = {key: one for key, one in known.items() if not _is_closed(one.post, change)}
            elif isinstance(change, Deleted):
                known.pop(change.post_id, None)
            elif marked := known.get(change.post.id):
                (edited.add if _differs(marked.post, change) else edited.discard)(change.post.id)
        standing = {key: marked for key, marked in known.items() if key not in edited}
        if standing.keys() != self._marked.keys():
            self._save(standing)
        self._withdrawn = {key: known[key] for key in edited if key in known}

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


def _is_closed(post: Post, closing: Closed) -> bool:
    return post.author == closing.author and not epoch_seconds(post.created_at) > closing.through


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
