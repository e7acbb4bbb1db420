"""Right and wrong marks, kept as a labelled folder that `calibrate` reads."""

import io
import string
import zipfile
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from newsecho.core.errors import NewsechoError
from newsecho.core.records import Article, Post
from newsecho.formats.entries import Record
from newsecho.monitor.timeline import Mention
from newsecho.text.tokenizer import Tokenizer
from newsecho.window.log import Upsert

_NEWS, _POSTS, _QRELS = "news.jsonl", "posts.jsonl", "qrels.tsv"
# qrels.tsv has no quoting, so white space in an id is percent-encoded, in all three files.
_PLAIN_IN_IDS = string.punctuation.replace("%", "").replace('"', "")


class Marks:
    """The folder is the only copy. Every change is written at once, a deletion too."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._right: dict[tuple[str, str], bool] = {}
        self._posts: dict[str, Post] = {}
        self._articles: dict[str, Article] = {}
        if (folder / _QRELS).exists():
            self._load()

    def __len__(self) -> int:
        return len(self._right)

    def of(self, mention: Mention) -> bool | None:
        """The mark on this match, unless the post has been edited since."""
        marked = self._posts.get(mention.post_id)
        return self._right.get((marked.id, mention.article_id)) if marked and marked.text == mention.text else None

    def set(self, mention: Mention, article: Article, right: bool | None) -> None:
        """Mark a match, or with None take the mark back."""
        time = datetime.fromtimestamp(mention.time, UTC)
        post = Post(mention.post_id, mention.text, time, mention.lang, mention.author, mention.urls)
        if post.id in self._posts and self._posts[post.id].text != post.text:
            self._right = {pair: old for pair, old in self._right.items() if pair[0] != post.id}
        self._posts[post.id], self._articles[article.id] = post, article
        self._right.pop((post.id, article.id), None)
        if right is not None:
            self._right[post.id, article.id] = right
        self._save()

    def honour(self, deletions: Iterable[Post]) -> None:
        gone = set()
        for deletion in deletions:
            if deletion.deletes_account:
                gone |= {post.id for post in self._posts.values() if post.author == deletion.author}
            elif deletion.id in self._posts:
                gone.add(deletion.id)
        if gone:
            self._right = {pair: right for pair, right in self._right.items() if pair[0] not in gone}
            self._save()

    def zipped(self) -> bytes:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for name, content in self._files().items():
                files.writestr(f"marks/{name}", content)
        return archive.getvalue()

    def _files(self) -> dict[str, bytes]:
        def lines(records: Iterable[Post | Article]) -> bytes:
            return msgspec.json.Encoder().encode_lines([msgspec.structs.replace(r, id=_plain(r.id)) for r in records])

        grades = [f"{_plain(post)}\t{_plain(article)}\t{right:d}\n" for (post, article), right in self._right.items()]
        return {
            _NEWS: lines(self._articles.values()),
            _POSTS: lines(self._posts.values()),
            _QRELS: "".join(grades).encode(),
        }

    def _save(self) -> None:
        self._posts = {post: self._posts[post] for post, _ in self._right}
        self._articles = {article: self._articles[article] for _, article in self._right}
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in self._files().items():
            # Under a fixed name, a draft left by a crash is replaced, and cannot outlive a deleted post.
            draft = self.folder / f".{name}.draft"
            draft.write_bytes(content)
            draft.replace(self.folder / name)

    def _load(self) -> None:
        try:
            self._posts, self._articles = _read(self.folder / _POSTS, Post), _read(self.folder / _NEWS, Article)
            for line in filter(None, (self.folder / _QRELS).read_text("utf-8").splitlines()):
                post, article, grade = map(unquote, line.split("\t"))
                # A crash between two of the files can leave a mark with no post.
                if post in self._posts and article in self._articles:
                    self._right[post, article] = int(grade) > 0
        except ValueError as error:
            raise NewsechoError(f"Cannot read the marks in {self.folder}: {error}. Mend or move them.") from error
        if len(self._posts) != len({post for post, _ in self._right}):
            self._save()


def whole_article(entry: Upsert) -> Article:
    """The log keeps an article's opening and its words. This text has the same words as the original."""
    opening, body = entry.article.text, entry.words.split()[entry.title_length :]
    tokenize = Tokenizer()
    if tokenize(opening) == body:
        return entry.article
    opening = opening.rpartition(" ")[0]
    return msgspec.structs.replace(entry.article, text=" ".join([opening, *body[len(tokenize(opening)) :]]))


def _read(path: Path, kind: type[Record]) -> dict[str, Record]:
    records = (msgspec.json.decode(line, type=kind) for line in path.read_bytes().splitlines() if line)
    return {unquote(record.id): msgspec.structs.replace(record, id=unquote(record.id)) for record in records}


def _plain(record_id: str) -> str:
    return quote(record_id, safe=_PLAIN_IN_IDS)
