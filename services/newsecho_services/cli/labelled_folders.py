"""The labelled folders that a command is given."""

from pathlib import Path

from newsecho.core.records import Article, Post, epoch_seconds
from newsecho.core.settings import Settings, eligible_ages
from newsecho.offline.evaluation.labelled import Labelled, load_labelled
from newsecho_services.infra.console.files import InputFiles
from newsecho_services.infra.console.terminal import complain


def read_labelled(folder: Path, settings: Settings) -> Labelled:
    """Stops at a bad record: figures from part of a folder would mislead."""
    files = InputFiles()
    stream = load_labelled(folder, files.options(Article), files.options(Post))
    if settings.window is not None:
        published = {article.id: epoch_seconds(article.published) for article in stream.news}
        created = {post.id: epoch_seconds(post.created_at) for post in stream.posts}
        ages = [created[post] - published[one] for post, articles in stream.relevant().items() for one in articles]
        youngest, oldest = eligible_ages(settings.window)
        outside = sum(age < youngest or age > oldest for age in ages)
        if outside:
            complain(
                f"Note: {outside:,} of the {len(ages):,} right pairs in {folder} fall outside the window, "
                "and cannot be found. --window none ignores times."
            )
    return stream
