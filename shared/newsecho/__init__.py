"""Match social posts to the news articles they are about."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from newsecho.bridges.settings import Bridging
    from newsecho.errors import NewsechoError
    from newsecho.formats.reading import read_file
    from newsecho.matching.batches import Reason
    from newsecho.matching.settings import Settings
    from newsecho.pipeline.matcher import Matcher
    from newsecho.records import Article, Match, Post, Retraction
    from newsecho.text_distance import distance
    from newsecho.vectors.loading import load_model

__all__ = [
    "Article",
    "Bridging",
    "Match",
    "Matcher",
    "NewsechoError",
    "Post",
    "Reason",
    "Retraction",
    "Settings",
    "distance",
    "load_model",
    "read_file",
]

# Imported on first use: the numerical libraries take a second, which a program that needs only records is spared.
_MODULES = {
    "Bridging": "bridges.settings",
    "Matcher": "pipeline.matcher",
    "NewsechoError": "errors",
    "Reason": "matching.batches",
    "Settings": "matching.settings",
    "distance": "text_distance",
    "load_model": "vectors.loading",
    "read_file": "formats.reading",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'newsecho' has no attribute {name!r}")
    return getattr(importlib.import_module(f"newsecho.{_MODULES.get(name, 'records')}"), name)
