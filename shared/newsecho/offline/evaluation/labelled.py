"""Folders of news, posts and the labels that pair them."""

from dataclasses import dataclass
from pathlib import Path

from newsecho.core.errors import InputError
from newsecho.core.records import Article, Post
from newsecho.formats.options import ReadOptions
from newsecho.formats.reading import Record, read_file
from newsecho.offline.evaluation.qrels import Grades, read_qrels

# Our names, then BEIR's.
_NEWS, _POSTS = ("news.*", "corpus.*"), ("posts.*", "queries.*")
_LABELS = ("qrels.*", "qrels", "qrels/test.tsv")


@dataclass(frozen=True)
class Labelled:
    """A post with no positive grade is about none of the articles."""

    name: str
    news: list[Article]
    posts: list[Post]
    grades: Grades

    def relevant(self, least_grade: int = 1) -> dict[str, set[str]]:
        """The articles of each post that has any."""
        found = {
            post: {article for article, grade in grades.items() if grade >= least_grade}
            for post, grades in self.grades.items()
        }
        return {post: articles for post, articles in found.items() if articles}


def load_labelled(
    folder: Path, options: ReadOptions | None = None, post_options: ReadOptions | None = None
) -> Labelled:
    """Read a folder of news, posts and qrels, or one in BEIR's layout."""
    news = load_news(folder, options)
    posts = _read_latest(_find(folder, _POSTS), Post, post_options)
    labels = _find(folder, _LABELS)
    grades = read_qrels(labels, posts.keys(), news.keys(), options.encoding if options else None)
    if not any(grade > 0 for by_article in grades.values() for grade in by_article.values()):
        raise InputError(f"{labels}: no pair has a grade above 0.")
    if labels.parent != folder:
        # BEIR keeps the queries of all its splits in one file, so the unlabelled ones are not known negatives.
        posts = {post_id: post for post_id, post in posts.items() if post_id in grades}
    return Labelled(folder.resolve().name, list(news.values()), list(posts.values()), grades)


def load_news(folder: Path, options: ReadOptions | None = None) -> dict[str, Article]:
    """The folder's articles by id, in their order, each in its last version."""
    return _read_latest(_find(folder, _NEWS), Article, options)


def has_posts(folder: Path) -> bool:
    """Whether the folder has a file of posts, and so is meant for measuring matching."""
    return any(any(folder.glob(pattern)) for pattern in _POSTS)


def _find(folder: Path, patterns: tuple[str, ...]) -> Path:
    for pattern in patterns:
        found = sorted(path for path in folder.glob(pattern) if path.is_file())
        if len(found) > 1:
            raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
        if found:
            return found[0]
    raise InputError(f"{folder} has no file named {' or '.join(patterns)}.")


def _read_latest(path: Path, kind: type[Record], options: ReadOptions | None) -> dict[str, Record]:
    latest = {record.id: record for record in read_file(path, kind, options)}
    return {record_id: record for record_id, record in latest.items() if not record.deleted}
