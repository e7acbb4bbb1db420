"""Telegram, ActivityPub, Reddit, Zeeschuimer, ClaimReview and JSON Feed."""

import copy
import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from newsecho.core.records import Article, Post
from newsecho.formats.reading import encode_records, parse_message
from tests.formats import wire
from tests.formats.harness import basics, json_lines, read, read_basics, read_clean

WHEN, ISO, UNIX = datetime(2027, 1, 20, 15, 7, tzinfo=UTC), "2027-01-20T15:07:00Z", 1800457620
LINK, PUBLIC = "https://daily.example/ferry", "https://www.w3.org/ns/activitystreams#Public"
POST = Post("1", "Ferry strike", WHEN, None, "ana", (LINK,))
MESSAGE = {
    "id": 1,
    "type": "message",
    "date": "2027-01-20T12:07:00",
    "date_unixtime": str(UNIX),
    "from": "Ana",
    "from_id": "ana",
    "text": ["Ferry ", {"type": "text_link", "text": "strike", "href": LINK}],
}
CHAT = {"name": "Isles", "type": "public_channel", "id": 5, "messages": [MESSAGE | {"type": "service"}, MESSAGE]}
LEGACY = {"full_text": "Ferry…", "created_at": "Wed Jan 20 15:07:00 +0000 2027", "user_id_str": "ana"}
NOTE = {"text": "Ferry strike", "entity_set": {"urls": [{"url": "https://t.co/a", "expanded_url": LINK}]}}
TWEET = {
    "rest_id": "1",
    "legacy": LEGACY,
    "note_tweet": {"is_expandable": True, "note_tweet_results": {"result": NOTE}},
}
RETWEETED = {"result": {"__typename": "TweetWithVisibilityResults", "tweet": TWEET | {"rest_id": "8"}}}
REDDIT = {"id": "1", "title": "Ferry strike", "selftext": "", "created_utc": UNIX, "author": "ana", "url": LINK}
CREATE = {
    "id": "https://isles.example/1/activity",
    "type": "Create",
    "actor": "https://isles.example/users/ana",
    "to": [PUBLIC],
    "object": {"id": "1", "published": ISO, "content": f'<p>Ferry <a href="{LINK}">strike</a></p>'},
}
REVIEW = {
    "@type": "ClaimReview",
    "claimReviewed": "Ferries are free",
    "name": "No, they are not",
    "url": LINK,
    "datePublished": ISO,
    "author": {"@type": "Organization", "name": "Checker"},
}
CHECKED = {"url": LINK, "title": "No, they are not", "reviewDate": ISO, "publisher": {"name": "Checker"}}


def captured(data):
    return {"id": 77, "item_id": "1", "source_platform": "example.com", "timestamp_collected": 1, "data": data}


POSTS = {
    "telegram": CHAT,
    "reddit listing": {"kind": "Listing", "data": {"after": None, "children": [{"kind": "t3", "data": REDDIT}]}},
    "x's site": captured(TWEET),
    "a retweet there": captured({"rest_id": "1", "legacy": LEGACY | {"retweeted_status_result": RETWEETED}}),
    "tiktok": captured({"id": "1", "desc": POST.text, "createTime": UNIX, "author": {"uniqueId": "ana"}, "link": LINK}),
    "instagram": captured(
        {"id": "1", "caption": {"text": POST.text}, "taken_at": UNIX, "user": {"username": "ana"}, "link": LINK}
    ),
}
NEWS = {
    "review": REVIEW,
    "feed": {
        "@type": "DataFeed",
        "dataFeedElement": [{"@type": "", "url": "", "item": one} for one in (None, [REVIEW])],
    },
    "api": {"claims": [{"text": "Ferries are free", "claimDate": "2026-01-01T00:00:00Z", "claimReview": [CHECKED]}]},
}


@pytest.mark.parametrize("name", POSTS)
def test_an_export_of_posts(name):
    assert read_basics(json.dumps(POSTS[name], indent=1)) == read_basics(json_lines(POSTS[name])) == [POST]
    assert basics(parse_message(json.dumps(POSTS[name]).encode(), Post)) == [POST]


@pytest.mark.parametrize("name", NEWS)
def test_a_fact_check_has_its_claim_as_the_title(name):
    article = Article(LINK, "Ferries are free", "No, they are not", WHEN, LINK, "Checker")
    assert read_clean(json.dumps(NEWS[name], indent=1), Article) == [article]


def test_telegram_chats_of_any_length_and_a_whole_account():
    edited = MESSAGE | {"edited": "2027-01-20T12:08:00", "edited_unixtime": str(UNIX + 60)}
    posts = read_clean(json.dumps(CHAT | {"messages": [edited] * 3000}, indent=1), piece=8000)
    assert [post.edited_at for post in posts] == [WHEN + timedelta(minutes=1)] * 3000
    account = {"about": "", "chats": {"list": [CHAT, CHAT | {"id": 6}]}}
    assert [post.id for post in read_clean(json.dumps(account))] == ["5/1", "6/1"]


def test_an_outbox_gives_public_posts_and_deletions():
    others = [
        {"type": "Like", "object": "https://other.example/2"},
        {"to": ["https://isles.example/users/ana/followers"]},
        {"type": "Delete", "object": {"id": "1"}},
    ]
    outbox = {"id": "outbox.json", "orderedItems": [CREATE, *(CREATE | other for other in others)]}
    posts, [(_, cause)] = read(json.dumps(outbox))
    assert basics(posts) == [Post("1", POST.text, WHEN, None, "ana@isles.example", (LINK,)), Post("1", deleted=True)]
    assert "followers only" in cause


@pytest.mark.parametrize("tag", ["p", "span"])
def test_mastodons_quote_fallback_and_custom_emoji_are_not_the_posts_words(tag):
    quote = f'<{tag} class="quote-inline">RE: <a href="{LINK}"><span>https://</span><span>daily</span></a></{tag}>'
    status = wire.mastodon_status(
        1, "", content=f"{quote}<p>Ferry :strike: :blobcat:</p>", emojis=[{"shortcode": "blobcat"}]
    )
    [post] = read_clean(json_lines(status))
    assert (post.text, post.urls) == ("Ferry :strike:", ())


def test_exports_with_values_of_the_wrong_type_never_crash():
    chance = random.Random(1)
    samples = [(Post, one) for one in (*POSTS.values(), CREATE)] + [(Article, one) for one in NEWS.values()]
    for _ in range(1000):
        kind, value = copy.deepcopy(chance.choice(samples))
        inner = value
        while True:
            key = chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
            if not (inner[key] and isinstance(inner[key], dict | list)) or chance.random() < 0.2:
                break
            inner = inner[key]
        inner[key] = chance.choice([None, 3, 1.5, True, "", "x", [], [1], [{}], {}, {"a": []}])
        records, _ = read(json.dumps(value), kind, columns=chance.choice([{}, {"text": "data.legacy.full_text"}]))
        assert read_clean(encode_records(records), kind) == records
