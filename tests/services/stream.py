"""An invented stream, and what a subscriber should end up holding after it."""

import json
import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
import wordfreq

from newsecho.core.records import Article, Post
from newsecho.stages.matcher import Matcher

START = datetime(2024, 5, 1, tzinfo=UTC)
WORDS = [word for word in wordfreq.top_n_list("en", 12_000)[3000:] if word.isascii() and word.isalpha()]


def make_news(count=60, *, dated=True, seed=1):
    """Random words make articles that are easy to tell apart. Every tenth copies the one before."""
    chance, news = random.Random(seed), []
    for number in range(count):
        if number % 10 != 9:
            title, text = (" ".join(chance.sample(WORDS, size)) for size in (8, 50))
        published = START + timedelta(hours=70 * number / count) if dated else None
        news.append(
            Article(f"article-{seed}-{number}", title, text, published, f"https://news.example/{seed}/{number}")
        )
    return news


def make_events(news, count=600, *, dated=True, seed=2):
    """Posts about the news, links and chatter, with edits, deletions, replays and closed accounts among them."""
    chance, events, posts = random.Random(seed), [], []
    for number in range(count):
        article, kind = chance.choice(news), chance.random()
        about = " ".join(chance.sample(article.title.split(), 6) + chance.sample(article.text.split()[:20], 3))
        text = chance.choice(
            [about, about, f"{about} zürichsee", f"see {article.url}", " ".join(chance.sample(WORDS, 7))]
        )
        if kind < 0.08 and posts:
            events.append(Post(chance.choice(posts).id, deleted=True))
        elif kind < 0.16 and posts:
            events.append(msgspec.structs.replace(chance.choice(posts), text=text))
        elif kind < 0.17 and posts:
            events.append(Post.account_deletion(chance.choice(posts).author))
        else:
            # Some fall outside their article's window.
            created = article.published + timedelta(hours=chance.uniform(-4, 55)) if dated else None
            posts.append(Post(f"post-{seed}-{number}", text, created, author=f"user-{seed}-{number // 5}"))
            events.append(posts[-1])
    return events


def post_about(article, post_id, **fields):
    return Post(post_id, article.title, article.published, **fields)


def write(path, records):
    plain = [
        {"author": one.author, "deleted": True} if isinstance(one, Post) and one.deletes_account else one
        for one in records
    ]
    path.write_bytes(msgspec.json.Encoder().encode_lines(plain))
    return path


def standing(records):
    """What a subscriber holds: the last record of each id, unless it is a retraction."""
    return {id_: record for id_, record in {one["id"]: one for one in records}.items() if not record.get("retracted")}


def pairs(records):
    return {(match["post_id"], match["article_id"]) for match in standing(records).values()}


def matched_in_process(setup, news, events):
    matcher = Matcher(setup)
    matcher.add_news(news)
    return json.loads(msgspec.json.encode(matcher.match(events)))


def assert_same_matches(actual, expected):
    assert pairs(actual) == pairs(expected)
    actual = standing(actual)
    for match_id, match in standing(expected).items():
        for field in ("score", "wmd", "story_id", "via", "title", "url", "model", "text"):
            assert actual[match_id].get(field) == pytest.approx(match.get(field), abs=1e-4), field
