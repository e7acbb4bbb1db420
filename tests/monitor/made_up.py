"""Decisions made up for the monitor, with no matcher."""

import functools
from datetime import UTC, datetime, timedelta

import numpy as np

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.records import Article, Match, Post, stable_id
from newsecho.stages.setup import Setup
from newsecho.window.log import Upsert

START = datetime(2026, 5, 5, tzinfo=UTC)
LATER = START.timestamp() + 10**7

default_setup = functools.cache(Setup.load)


def at(minutes):
    return START + timedelta(minutes=minutes)


def upsert(article_id, story_id="story", title="A headline", minutes=0, **fields):
    return Upsert(Article(article_id, title, published=at(minutes), **fields), story_id, "", 0)


def said(post_id, minutes, author=None, text="some words", story="story", via="text", score=0.9):
    """A post and its match. The article has the story's name."""
    match = Match(stable_id(post_id, story), post_id, story, story, score, 0.5, via, "A headline", None, "m", ())
    return Post(post_id, text, at(minutes), author=author or f"by-{post_id}"), match


def decided(*events, reason=Reason.LOW_SCORE):
    """Each event is a post with its match, or a post alone."""
    pairs = [event if isinstance(event, tuple) else (event, None) for event in events]
    reasons = [Reason.MATCHED if match else Reason.DELETED if post.deleted else reason for post, match in pairs]
    matches = {place: [match] for place, (_, match) in enumerate(pairs) if match}
    return Decisions([post for post, _ in pairs], np.array(reasons, np.uint8), matches, Tally())
