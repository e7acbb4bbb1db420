"""Changes made up for the monitor, with no matcher."""

import functools
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.records import Article, Match, Post, stable_id
from newsecho.monitor.clock import Clock
from newsecho.monitor.digest import DistinctiveWords
from newsecho.stages.changes import Matched, Unmatched
from newsecho.stages.setup import Setup
from newsecho.window.log import Upsert
from newsecho_services.monitor.queries import Queries
from newsecho_services.monitor.settings import MonitorSettings

START = datetime(2026, 5, 5, tzinfo=UTC)
LATER = START.timestamp() + 10**7

default_setup = functools.cache(Setup.load)


def at(minutes):
    return START + timedelta(minutes=minutes)


def upsert(article_id, story_id="story", title="A headline", minutes=0, **fields):
    return Upsert(Article(article_id, title, published=at(minutes), **fields), story_id, "", 0)


def said(post_id, minutes, author=None, text="some words", story="story", via="text", score=0.9, **fields):
    """A matched post. The article has the story's name."""
    match = Match(stable_id(post_id, story), post_id, story, story, score, 0.5, via, "A headline", None, "m", ())
    created_at = None if minutes is None else at(minutes)
    return Matched(Post(post_id, text, created_at, author=author or f"by-{post_id}", **fields), [match])


def missed(*arguments, **fields):
    return Unmatched(said(*arguments, **fields).post, Reason.LOW_SCORE)


def edited(change):
    return replace(change, edited=True)


def later_clock():
    """A replay's, long after every post."""
    return Clock(lambda: LATER, running=False)


def open_monitor(folder, *destinations, clock=None, **choices):
    settings = MonitorSettings(folder, destinations=destinations, **choices)
    return settings.open(default_setup().model, clock or later_clock())


def queries_of(monitor):
    return Queries(monitor, DistinctiveWords(default_setup().model))


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
