"""The labelled folders that a command is given."""

from pathlib import Path

from newsecho.core.records import Article, Post, epoch_seconds, last_moment
from newsecho.core.settings import Settings, eligible_ages
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.console.terminal import complain


def read_labelled(folder: Path, settings: Settings) -> Labelled:
    """Stops at a bad record: figures from part of a folder would mislead."""
    files = InputFiles()
    stream = load_labelled(folder, files.options(Article), files.options(Post))
    if settings.window is not None:
        news, posts = {one.id: one for one in stream.news}, {post.id: post for post in stream.posts}
        pairs = [(posts[post], news[one]) for post, articles in stream.relevant().items() for one in articles]
        youngest, oldest = eligible_ages(settings.window)
        outside = sum(
            last_moment(post) - epoch_seconds(article.published) < youngest
            or epoch_seconds(post.created_at) - last_moment(article) > oldest
            for post, article in pairs
        )
        if outside:
            complain(
                f"Note: {outside:,} of the {len(pairs):,} right pairs in {folder} fall outside the window, "
                "and cannot be found. --window none ignores times."
            )
    return stream
