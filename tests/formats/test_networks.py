"""Posts as X, Bluesky and Mastodon give them."""

import copy
import json
import random
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from newsecho.core.records import Post
from newsecho.formats.reading import encode_records, parse_message, read_file
from newsecho.text.languages import primary_language
from tests.formats import wire
from tests.formats.harness import basics, json_lines, read, read_basics, read_clean

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)
ARTICLE = "https://daily.example/flood?a=1&copy=2"
OPENING = "Rain &amp; wind " + "all night long, " * 20
SENT, CUT = f"{OPENING}in Petrópolis https://t.co/link https://t.co/photo", OPENING[:130] + "…"
WHOLE = Post("9", f"{OPENING.replace('&amp;', '&')}in Petrópolis {ARTICLE}", NOON, "en", "42", (ARTICLE,))
V2_LINKS = {
    "urls": [
        {"url": "https://t.co/link", "expanded_url": "https://short.example/1", "unwound_url": ARTICLE},
        {"url": "https://t.co/photo", "expanded_url": "https://x.com/a/status/1/photo/1", "media_key": "3_1"},
    ]
}
V1_LINKS = {"urls": [{"url": "https://t.co/link", "expanded_url": ARTICLE}], "media": [{"url": "https://t.co/photo"}]}
NOTE = {"text": SENT, "entities": V2_LINKS}
ORIGINAL = wire.x_post(1, CUT, author_id="7", note_tweet=NOTE)
RETWEETED = [{"type": "retweeted", "id": "1"}]
RETWEET = wire.x_post(9, f"RT @a: {CUT}", referenced_tweets=RETWEETED)
V1 = {"id": 9.0, "id_str": "9", "created_at": "Sat Jan 02 12:00:00 +0000 2027", "lang": "en", "user": {"id_str": "42"}}
V1_LONG = V1 | {"text": CUT, "entities": {"urls": []}, "extended_tweet": {"full_text": SENT, "entities": V1_LINKS}}
X_SHAPES = {
    "v2 long post": {"data": wire.x_post(9, CUT, note_tweet=NOTE), "matching_rules": []},
    "v2 retweet in a stream": {"data": RETWEET, "includes": {"tweets": [ORIGINAL]}},
    "v2 page": {"data": [RETWEET], "includes": {"tweets": [ORIGINAL]}, "meta": {}, "errors": [{"title": "x"}]},
    "v2 in the newer spelling": {
        "data": wire.x_post(9, "RT", referenced_posts=RETWEETED),
        "includes": {"posts": [wire.x_post(1, CUT, note_post=NOTE)]},
    },
    "v2 edit": {"data": wire.x_post(12, SENT, entities=V2_LINKS, edit_history_tweet_ids=["9", "12"])},
    "twarc flattened": RETWEET | {"author": {"id": "42"}, "referenced_tweets": [RETWEETED[0] | ORIGINAL]},
    "v1.1 long post": V1_LONG,
    "v1.1 retweet": V1 | {"text": "RT", "truncated": False, "retweeted_status": V1_LONG | {"id_str": "1"}},
    "v1.1 search": {"statuses": [V1 | {"full_text": SENT, "entities": V1_LINKS}], "search_metadata": {}},
}
STATUS = wire.mastodon_status(
    5,
    "",
    spoiler_text="Weather",
    language="pt-BR",
    content='<p>Rain &amp; <a href="https://social.example/tags/wind" class="mention hashtag">'
    "#<span>wind</span></a></p>"
    '<p>see<br><a href="https://daily.example/flood?a=1&amp;copy=2"><span class="invisible">https://</span>'
    '<span class="ellipsis">daily.example/fl</span><span class="invisible">ood</span></a></p>',
)
CARD_AND_QUOTE = wire.bluesky_commit(
    "k",
    "Chuva 🌧 daily.example/fl...",
    createdAt="2027-01-02T08:59:00-03:00",
    langs=["pt-BR", "en"],
    facets=[{"index": {"byteStart": 90, "byteEnd": 2}, "features": [{"uri": ARTICLE}, {"tag": "x"}]}],
    embed={
        "record": {"record": {"uri": "at://other"}},
        "media": {"external": {"uri": "https://b.example/", "title": "T"}},
    },
)


@pytest.mark.parametrize("name", X_SHAPES)
def test_x_posts_have_their_whole_text_and_expanded_links(name):
    value, whole = X_SHAPES[name], replace(WHOLE, edited_at=NOON if "edit" in name else None)
    assert basics(parse_message(json.dumps(value).encode(), Post)) == [whole]
    assert read_basics(json.dumps(value, indent=2)) == [whole]


def test_x_notices_delete_or_are_passed_over():
    lines = json_lines(
        {"delete": {"status": {"id": 1.0, "id_str": "1", "user_id_str": "42"}}},
        {"data": {"delete": {"tweet": {"id": "2", "author_id": "42"}}}},
        {"id": "3", "action": "delete", "created_at": "2027-01-01T00:00:00Z", "reason": "protected"},
        {"id": "4", "action": "delete", "reason": "scrub_geo"},
        {"data": {"user_suspend": {"user": {"id": "42"}}}},
        {"limit": {"track": 5}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"meta": {"result_count": 0}},
    )
    deletions = [Post(number, author="42", deleted=True) for number in "12"]
    assert read_clean(lines) == [*deletions, Post("3", deleted=True), *map(Post.account_deletion, ["3", "42"])]


def test_a_bad_post_in_a_page_costs_only_itself():
    posts, [(_, cause)] = read(json_lines({"data": [wire.x_post(1, 5), wire.x_post(2, "fine")]}))
    assert [post.id for post in posts] == ["2"] and cause.startswith("item 1")


def test_an_archived_post_with_an_empty_text_is_kept():
    assert read_basics('window.YTD.tweets.part0 = [{"tweet": {"id_str": "9", "full_text": ""}}]') == [Post("9")]


def test_an_archive_takes_its_author_and_long_texts_from_the_files_beside_it(tmp_path):
    tweet = {"id_str": "9", "full_text": CUT, "lang": "en", "created_at": V1["created_at"], "entities": {"urls": []}}
    core = {"text": SENT.replace("&amp;", "&").removesuffix(" https://t.co/photo")}
    core["urls"] = [{"shortUrl": "https://t.co/link", "expandedUrl": ARTICLE}]
    for name, items in {
        "tweets": [{"tweet": tweet}, tweet | {"id_str": "10", "created_at": "Sun Jan 03 12:00:00 +0000 2027"}],
        "note-tweet": [{"noteTweet": {"createdAt": "2027-01-02T12:00:01.000Z", "core": core}}],
        "account": [{"account": {"accountId": "42"}}],
    }.items():
        (tmp_path / f"{name}.js").write_text(
            f"window.YTD.{name.replace('-', '_')}.part0 = {json.dumps(items, indent=2)}"
        )
    long, other = read_file(tmp_path / "tweets.js", Post)
    assert basics([long]) == [WHOLE]
    assert other.text == CUT.replace("&amp;", "&")
    assert "give tweets.js" in read((tmp_path / "account.js").read_bytes())[1][0][1]
    (tmp_path / "note-tweet.js").write_text("window.YTD.note_tweet.part0 = [{")
    bad = []
    assert [post.author for post in read_file(tmp_path / "tweets.js", Post, on_bad=bad.append)] == ["42", "42"]
    assert len(bad) == 1 and "note-tweet.js" in bad[0].cause


def test_a_long_page_of_x_still_completes_its_retweets():
    retweet = wire.x_post(1, "RT @a: cu…", referenced_tweets=[{"type": "retweeted", "id": "2"}])
    page = {"data": [retweet] * 4000, "includes": {"tweets": [wire.x_post(2, "cut no more")]}}
    for indent in (None, 1):
        assert {post.text for post in read_clean(json.dumps(page, indent=indent))} == {"cut no more"}


def test_a_status_from_mongodb_whose_numbers_are_objects():
    status = {"id": {"$numberLong": "9"}, "id_str": "9", "text": "a", "entities": {}}
    status["user"] = {"id": {"$numberLong": "42"}, "id_str": "42"}
    assert read_basics(json_lines(status)) == [Post("9", "a", author="42")]


def test_blueskys_search_and_feed_pages_give_the_same_post_as_jetstream():
    record = CARD_AND_QUOTE["commit"]["record"]
    [post] = read_clean(json_lines(wire.jetstream_frame(CARD_AND_QUOTE, 1)))
    view = {"uri": post.id, "author": {"did": post.author}, "record": record, "indexedAt": wire.iso(wire.NOON_US)}
    pages = {"posts": [view], "cursor": "1"}, {"feed": [{"post": view, "reason": {}}], "cursor": "1"}
    assert read_clean(json_lines(*pages)) == [post, post]


@pytest.mark.parametrize("tag", ["pt", "PT-BR", "pt_BR", "por", "Portuguese", "Português (Brasil)"])
def test_a_language_is_known_by_its_tag_or_its_name(tag):
    assert primary_language(tag) == "pt"


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream(version):
    like = copy.deepcopy(CARD_AND_QUOTE)
    like["commit"]["collection"] = "app.bsky.feed.like"
    events = [
        CARD_AND_QUOTE,
        like,
        wire.bluesky_commit("f", "", createdAt="2099-01-01T00:00:00Z", embed={"external": {"title": "Headline"}}),
        wire.bluesky_commit("k", operation="delete"),
        wire.bluesky_account("did:plc:back", None),
        wire.bluesky_account("did:plc:gone", "takendown"),
    ]
    author, uri = "did:plc:author", wire.bluesky_uri("k")
    text, written = CARD_AND_QUOTE["commit"]["record"]["text"], NOON.replace(hour=11, minute=59)
    assert read_basics(json_lines(*(wire.jetstream_frame(event, version) for event in events))) == [
        Post(uri, text, written, "pt", author, (ARTICLE, "https://b.example/")),
        Post(wire.bluesky_uri("f"), "Headline", NOON, author=author),
        Post(uri, author=author, deleted=True),
        Post("", created_at=NOON, author="did:plc:gone", deleted=True),
    ]


def test_mastodon():
    text = "Weather\nRain & #wind\nsee\nhttps://daily.example/flood"
    post = Post(wire.mastodon_uri(5), text, NOON, "pt", "reader@social.example", (ARTICLE,))
    frames = [
        {"stream": ["public"], "event": "update", "payload": json.dumps(STATUS)},
        {"event": "delete", "payload": "5"},
    ]
    assert read_basics(json.dumps([STATUS])) == [post]
    assert read_basics(json_lines(*frames, {"event": "filters_changed"})) == [post, Post(post.id, deleted=True)]
    [boost] = read_clean(json_lines(wire.mastodon_status(6, "", reblog=STATUS)))
    assert (boost.id, boost.text, boost.urls) == (wire.mastodon_uri(6), text, post.urls)
    assert read(json_lines(STATUS | {"visibility": "direct"}))[0] == []


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield value, key
        yield from places(child)


def test_a_value_of_the_wrong_type_anywhere_is_a_value_error_or_harmless():
    chance, refused = random.Random(2), 0
    shapes = [*X_SHAPES.values(), STATUS, *(wire.jetstream_frame(CARD_AND_QUOTE, version) for version in (1, 2))]
    shapes += [{"tweet": V1_LONG}, {"event": "update", "payload": STATUS}, {"delete": {"status": {"id_str": "1"}}}]
    for _ in range(4000):
        value = copy.deepcopy(chance.choice(shapes))
        holder, key = chance.choice(list(places(value)))
        holder[key] = chance.choice([None, 0, -1e300, 10**30, True, "", "x", [], [None], {}, {"id": {}}])
        try:
            posts = parse_message(json.dumps(value).encode(), Post)
        except ValueError:
            refused += 1
        else:
            assert read_clean(encode_records(posts)) == posts
    assert 0 < refused < 4000


def test_an_edit_says_when_it_was_made_and_an_original_does_not():
    later = "2027-01-02T12:30:00Z"
    edit_id = str((1_798_893_000_000 - 1_288_834_974_657) << 22)
    history = {"edit_history_tweet_ids": ["1", edit_id]}
    update = wire.bluesky_commit("a", "new", operation="update")
    originals_and_edits = [
        (wire.x_post(1, "old", **history), wire.x_post(edit_id, "new", created_at=later, **history)),
        (wire.x_post(1, "old"), wire.x_post(edit_id, "new", created_at=None, **history)),
        (wire.mastodon_status(1, "old"), wire.mastodon_status(1, "new", edited_at=later)),
        (
            wire.jetstream_frame(wire.bluesky_commit("a", "old"), 2),
            wire.jetstream_frame(update, 2, 1_798_893_000_000_000),
        ),
        ({"id": 1, "text": "old", "edited": False}, {"id": 1, "text": "new", "edited": 1_798_893_000.0}),
        ({"id": 1, "text": "old", "arrived_at": later}, {"id": 1, "text": "new", "edited_at": later}),
    ]
    for pair in originals_and_edits:
        posts = read_clean(json_lines(*pair))
        assert [(post.edited_at, post.arrived_at) for post in posts] == [
            (None, None),
            (datetime.fromisoformat(later), None),
        ]
