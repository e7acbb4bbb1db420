"""Match social posts to the news articles they are about."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from newsecho.batches.kinds import Reason
    from newsecho.core.errors import InputError, NewsechoError
    from newsecho.core.records import Article, Match, Post, Retraction
    from newsecho.core.settings import Bridging, Settings
    from newsecho.formats.entry_reader import BadRecord
    from newsecho.formats.options import ReadOptions
    from newsecho.formats.reading import read_file
    from newsecho.stages.grouping import Story, group_news
    from newsecho.stages.matcher import Matcher
    from newsecho.transport.distance import distance
    from newsecho.vectors.loading import load_model

__all__ = [
    "Article",
    "BadRecord",
    "Bridging",
    "InputError",
    "Match",
    "Matcher",
    "NewsechoError",
    "Post",
    "ReadOptions",
    "Reason",
    "Retraction",
    "Settings",
    "Story",
    "distance",
    "group_news",
    "load_model",
    "read_file",
]

# Imported on first use: the numerical libraries take a second, which a program that needs only records is spared.
_MODULES = {
    "BadRecord": "formats.entry_reader",
    "Bridging": "core.settings",
    "InputError": "core.errors",
    "Matcher": "stages.matcher",
    "NewsechoError": "core.errors",
    "ReadOptions": "formats.options",
    "Reason": "batches.kinds",
    "Settings": "core.settings",
    "Story": "stages.grouping",
    "distance": "transport.distance",
    "group_news": "stages.grouping",
    "load_model": "vectors.loading",
    "read_file": "formats.reading",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'newsecho' has no attribute {name!r}")
    return getattr(importlib.import_module(f"newsecho.{_MODULES.get(name, 'core.records')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
