"""What a user can choose about posts whose words are not the news's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Bridging:
    # A post model and its matrix, by the posts' language. The pair under None takes every other post.
    post_models: Mapping[str | None, tuple[str | Path, str | Path]] = field(default_factory=dict)
    # What a model of several languages translates into, or "none". The multilingual model's default is "en".
    news_lang: str | None = None
    # The folder that `align refresh` publishes to.
    refreshed: str | Path | None = None
    # Told when a refreshed version is taken up or refused.
    notify: Callable[[str], object] = lambda _: None
