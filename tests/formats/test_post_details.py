"""Context, parents and reach, in each format that has them."""

import copy
import io
import json
import random

import pytest
from click.testing import CliRunner

from newsecho.core.errors import InputError
from newsecho.core.records import Post, check_records
from newsecho.formats.post_details import MAX_CONTEXT_LINE, MAX_CONTEXT_LINES, count_of
from newsecho.formats.reading import encode_records, parse_message, read_file, read_records
from newsecho_services.cli.main import newsecho
from tests.formats import wire
from tests.formats.harness import json_lines, notes_on, read, read_clean

LINK, OTHER_LINK = "https://daily.example/ferry", "https://weekly.example/storm"
CARD = {"title": "Ferries stop", "description": "Crews\nwalk out."}
CARD_LINE, ALT, QUOTED = "Ferries stop. Crews walk out.", "An empty quay", "No boats today"
FULL = {
    "text": "Oh no",
    "context": f"{CARD_LINE}\n{QUOTED}\n{ALT}",
    "reply_to": "7",
    "quote_of": "8",
    "handle": "ana",
    "likes": 5,
    "reposts": 2,
    "followers": 1200,
}
X_FULL = FULL | {"permalink": "https://x.com/ana/status/9"}
X_USER = {"id": "42", "username": "ana", "public_metrics": {"followers_count": 1200}}
V2 = wire.x_post(
    9,
    "Oh no",
    entities={"urls": [{"url": "https://t.co/a", "expanded_url": LINK, **CARD}]},
    referenced_tweets=[{"type": "replied_to", "id": "7"}, {"type": "quoted", "id": "8"}],
    attachments={"media_keys": ["3_1"]},
    public_metrics={"like_count": 5, "retweet_count": 2},
)
INCLUDES = {"users": [X_USER], "tweets": [wire.x_post(8, QUOTED)], "media": [{"media_key": "3_1", "alt_text": ALT}]}
LEGACY = {
    "full_text": "Oh no",
    "in_reply_to_status_id_str": "7",
    "quoted_status_id_str": "8",
    "extended_entities": {"media": [{"ext_alt_text": ALT}]},
    "favorite_count": 5,
    "retweet_count": 2,
}
V1 = LEGACY | {
    "id_str": "9",
    "entities": {"urls": [{"url": "https://t.co/a", "unwound": {"url": LINK, **CARD}}]},
    "quoted_status": {"id_str": "8", "text": QUOTED},
    "user": {"id_str": "42", "screen_name": "ana", "followers_count": 1200},
}
SITE = {
    "rest_id": "9",
    "legacy": LEGACY | {"user_id_str": "42"},
    "core": {"user_results": {"result": {"core": {"screen_name": "ana"}, "legacy": {"followers_count": 1200}}}},
    "card": {"legacy": {"binding_values": [{"key": key, "value": {"string_value": CARD[key]}} for key in CARD]}},
    "quoted_status_result": {"result": {"rest_id": "8", "legacy": {"full_text": QUOTED}}},
}
SKY = wire.bluesky_commit(
    "9",
    "Oh no",
    reply={"root": {"uri": wire.bluesky_uri(1)}, "parent": {"uri": wire.bluesky_uri(7)}},
    embed={"record": {"record": {"uri": wire.bluesky_uri(8)}}, "media": {"external": {"uri": LINK, **CARD}}},
)
SKY_FIELDS = {
    "reply_to": wire.bluesky_uri(7),
    "quote_of": wire.bluesky_uri(8),
    "permalink": "https://bsky.app/profile/did:plc:author/post/9",
}
VIEW = {
    "uri": wire.bluesky_uri(9),
    "author": {"did": "did:plc:author", "handle": "ana", "followersCount": 1200},
    "record": SKY["commit"]["record"],
    "embed": {"record": {"record": {"value": {"text": QUOTED, "embed": {"images": [{"alt": ALT}, {"alt": ""}]}}}}},
    "likeCount": 5,
    "repostCount": 2,
}
STATUS = wire.mastodon_status(
    9,
    "Oh no",
    url="https://social.example/@ana/9",
    account={"acct": "ana", "followers_count": 1200},
    in_reply_to_id="7",
    card={"url": LINK, **CARD},
    media_attachments=[{"description": ALT}, {"description": None}],
    quote={"state": "accepted", "quoted_status": wire.mastodon_status(8, QUOTED)},
    favourites_count=5,
    reblogs_count=2,
)
NOTE = {
    "id": "9",
    "content": "<p>Oh no</p>",
    "url": STATUS["url"],
    "inReplyTo": "7",
    "quote": "8",
    "attachment": [{"name": ALT}],
    "likes": {"totalItems": 5},
}
ACTOR = "https://social.example/users/ana"
MESSAGE = {"id": 9, "type": "message", "date": "2027-01-20T12:07:00", "from": "Ana", "from_id": "user1", "text": "Oh"}
SHAPES = {
    "plain": (X_FULL | {"id": "9"}, X_FULL),
    "x v2": ({"data": V2, "includes": INCLUDES}, X_FULL),
    "twarc flattened": (
        V2
        | {"author": X_USER, "attachments": {"media": INCLUDES["media"]}}
        | {"referenced_tweets": [V2["referenced_tweets"][0], {"type": "quoted", "id": "8", "text": QUOTED}]},
        X_FULL,
    ),
    "x v1.1": (V1, X_FULL),
    "zeeschuimer": ({"item_id": "9", "source_platform": "twitter.com", "data": SITE}, X_FULL),
    "a retweet": (
        {"id_str": "10", "text": "RT", "retweet_count": 2, "retweeted_status": V1},
        {"context": FULL["context"], "quote_of": "9", "reply_to": None, "reposts": None},
    ),
    "jetstream 1": (wire.jetstream_frame(SKY, 1), SKY_FIELDS | {"text": "Oh no", "context": CARD_LINE}),
    "jetstream 2": (wire.jetstream_frame(SKY, 2), SKY_FIELDS | {"context": CARD_LINE}),
    "bluesky's api": ({"posts": [VIEW]}, FULL | SKY_FIELDS),
    "mastodon": (
        [wire.mastodon_status(7, "first"), STATUS],
        FULL
        | {"context": f"{CARD_LINE}\n{ALT}\n{QUOTED}", "handle": "ana@social.example", "permalink": STATUS["url"]}
        | {"reply_to": wire.mastodon_uri(7), "quote_of": wire.mastodon_uri(8)},
    ),
    "a boost": (wire.mastodon_status(10, "", reblog=STATUS), {"quote_of": wire.mastodon_uri(9), "likes": None}),
    "outbox": (
        {"type": "Create", "actor": ACTOR, "object": NOTE},
        {"context": ALT, "reply_to": "7", "quote_of": "8", "likes": 5, "permalink": STATUS["url"]},
    ),
    "a boost there": (
        {"id": "10", "type": "Announce", "actor": ACTOR, "object": "9"},
        {"id": "10", "text": "", "quote_of": "9", "handle": "ana@social.example"},
    ),
    "reddit": (
        {"id": "c", "body": "Oh", "author": "ana", "link_id": "t3_a", "parent_id": "t1_b", "permalink": "/r/x/c"}
        | {"likes": None, "score": 5},
        {"reply_to": "b", "handle": "ana", "likes": 5, "permalink": "https://www.reddit.com/r/x/c", "urls": ()},
    ),
    "telegram": (
        MESSAGE | {"reply_to_message_id": 7, "reactions": [{"count": 2}, {"count": 3}]},
        {"reply_to": "7", "handle": "Ana", "likes": 5},
    ),
    "telegram, another chat": (
        MESSAGE | {"reply_to_message_id": 7, "reply_to_peer_id": "channel2"},
        {"reply_to": None},
    ),
    "telegram's account": (
        {"about": "", "chats": {"list": [{"id": 5, "messages": [MESSAGE | {"reply_to_message_id": 7}]}]}},
        {"id": "5/9", "reply_to": "5/7"},
    ),
    "a scraper": (
        {"id": 9, "text": "Oh", "user": {"username": "ana", "followersCount": 1200}, "score": 3, "parent_id": 0},
        {"handle": "ana", "followers": 1200, "likes": None, "reply_to": None},
    ),
}
TABLES = {
    "twarc-csv": (
        "id,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id,referenced_tweets.quoted.id,author_id,text,"
        "public_metrics.retweet_count,public_metrics.like_count,attachments.media,author.username,"
        f'author.public_metrics.followers_count\n9,7.0,,8,42,Oh no,2,5,"[{{""alt_text"": ""{ALT}""}}]",ana,1200',
        FULL | {"context": ALT},
    ),
    "minet, x": (
        "id,user_screen_name,text,retweet_count,like_count,to_tweetid,user_name,user_followers,user_likes,quoted_id,"
        f"url,links,media_alt_texts\n9,ana,Oh no,2,5,7,Ana B,1200,99,8,{X_FULL['permalink']},,{ALT}|A gull",
        X_FULL | {"context": f"{ALT}\nA gull", "urls": ()},
    ),
    "minet, bluesky": (
        "uri,user_handle,text,to_post_uri,quoted_uri,card_title,card_description\n"
        "9,ana,Oh no,7,8,Ferries stop,Crews walk out.",
        {"handle": "ana", "reply_to": "7", "quote_of": "8", "context": CARD_LINE},
    ),
    "crowdtangle": (
        "User Name,Followers at Posting,Likes,Shares,URL,Message,Link,Link Text,Description\n"
        f'@ana,"1,200",5,2,https://social.example/9,,{LINK},Ferries stop,Crews walk out.',
        {"handle": "ana", "followers": 1200, "reposts": 2, "context": CARD_LINE, "urls": (LINK,)}
        | {"permalink": "https://social.example/9"},
    ),
    "a shared link": (f"id,text,url,permalink\n9,a,{LINK},javascript:alert(1)", {"urls": (LINK,), "permalink": None}),
}
CONTENTS = {name: (json_lines(value), fields) for name, (value, fields) in SHAPES.items()} | TABLES


@pytest.mark.parametrize("name", CONTENTS)
def test_each_format_gives_what_it_has_and_that_reads_back(name):
    content, fields = CONTENTS[name]
    posts = read_clean(content)
    assert {field: getattr(posts[-1], field) for field in fields} == fields
    assert read_clean(encode_records(posts)) == posts
    assert notes_on(content) == []


def test_a_value_of_the_wrong_type_never_crashes_or_passes_through():
    chance = random.Random(3)
    for _ in range(3000):
        inner = value = copy.deepcopy(chance.choice(list(SHAPES.values()))[0])
        while True:
            key = chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
            if not (inner[key] and isinstance(inner[key], dict | list)) or chance.random() < 0.2:
                break
            inner = inner[key]
        inner[key] = chance.choice([None, -3, 1.5, 10**30, True, "", "x", [], [1], [{}], [[]], {}, {"id": []}])
        check_records(read(json_lines(value))[0], Post)


def quote_page(*own_links, quoted_is_a_record=False):
    def entities(*links):
        return {"urls": [{"url": f"https://t.co/{len(link)}", "expanded_url": link} for link in links]}

    quoted = wire.x_post(8, QUOTED, entities=entities(LINK))
    quote = wire.x_post(9, "Oh", referenced_tweets=[{"type": "quoted", "id": "8"}], entities=entities(*own_links))
    return json_lines({"data": [quote, *[quoted] * quoted_is_a_record], "includes": {"tweets": [quoted]}})


def test_a_quote_borrows_links_only_if_it_has_none_and_the_quoted_post_is_no_record():
    page = "https://x.com/ana/status/8"
    assert read_clean(quote_page(page))[0].urls == (page, LINK)
    assert read_clean(quote_page(OTHER_LINK))[0].urls == (OTHER_LINK,)
    quote, _ = read_clean(quote_page(quoted_is_a_record=True))
    assert (quote.urls, quote.context, quote.quote_of) == ((), "", "8")


def test_a_reply_to_an_edit_names_the_posts_first_id():
    edit = wire.x_post(8, "new", edit_history_tweet_ids=["7", "8"])
    reply = wire.x_post(9, "Oh", referenced_tweets=[{"type": "replied_to", "id": "8"}])
    assert read_clean(json_lines(edit, reply))[1].reply_to == "7"
    assert read_clean(json_lines({"data": reply, "includes": {"tweets": [edit]}}))[0].reply_to == "7"


def test_an_archive_has_its_handle_beside_it_and_a_quote_as_a_last_link(tmp_path):
    link = {"url": "https://t.co/q", "expanded_url": "https://twitter.com/bo/status/8"}
    tweet = {"id_str": "9", "full_text": "Oh https://t.co/q", "entities": {"urls": [link]}, "favorite_count": "5"}
    (tmp_path / "tweets.js").write_text(f"window.YTD.tweets.part0 = {json.dumps([{'tweet': tweet}])}")
    (tmp_path / "account.js").write_text(
        'window.YTD.account.part0 = [{"account": {"accountId": "4", "username": "ana"}}]'
    )
    [post] = read_file(tmp_path / "tweets.js", Post)
    assert (post.handle, post.quote_of, post.likes) == ("ana", "8", 5)


@pytest.mark.parametrize("version", [1, 2])
def test_a_bluesky_repost_is_a_post_with_no_text_until_it_is_deleted(version):
    events = wire.bluesky_repost("r", wire.bluesky_uri(8)), wire.bluesky_repost("r")
    repost, deletion = read_clean(json_lines(*(wire.jetstream_frame(event, version) for event in events)))
    assert (repost.text, repost.quote_of, repost.author) == ("", wire.bluesky_uri(8), "did:plc:author")
    assert (deletion.id, deletion.deleted) == (repost.id, True)
    item = {"post": VIEW, "reason": {"by": {"did": "did:plc:bo", "handle": "bo"}, "uri": repost.id}}
    post, repost = read_clean(json_lines({"feed": [item]}))
    assert (repost.id, repost.quote_of, repost.handle) == (deletion.id, post.id, "bo")


@pytest.mark.parametrize("between", [0, 3000])
def test_a_mastodon_reply_finds_a_parent_that_comes_later_in_the_file(between):
    others = [wire.mastodon_status(100 + number, "other") for number in range(between)]
    posts = read_clean(json_lines(STATUS, *others, wire.mastodon_status(7, "first")))
    assert [post.reply_to for post in posts] == [wire.mastodon_uri(7), *[None] * (between + 1)]


def test_a_mastodon_reply_that_two_pages_list_keeps_its_parent():
    posts = read_clean(json_lines(STATUS, STATUS, wire.mastodon_status(7, "first")))
    assert [post.reply_to for post in posts[:2]] == [wire.mastodon_uri(7)] * 2


def test_a_mastodon_reply_or_deletion_finds_a_status_of_an_earlier_file(tmp_path):
    (tmp_path / "monday").write_text(json_lines(wire.mastodon_status(7, "first")))
    (tmp_path / "tuesday").write_text(json_lines(STATUS, {"event": "delete", "payload": "7"}))
    result = CliRunner().invoke(newsecho, ["read", "--posts", str(tmp_path / "monday"), str(tmp_path / "tuesday")])
    first, reply, deletion = read_clean(result.stdout)
    assert reply.reply_to == deletion.id == first.id


def test_bad_lines_do_not_pile_up_behind_a_reply_that_waits_for_its_parent():
    stream = io.BytesIO((json_lines(STATUS) + f"{{{'x' * 200}\n" * 30_000).encode())
    next(read_records(stream, "file", Post))
    assert stream.tell() < len(stream.getvalue())


@pytest.mark.parametrize(
    "quote",
    [
        STATUS["quote"] | {"state": "revoked"},
        {"state": "accepted", "quoted_status": wire.mastodon_status(8, QUOTED, visibility="private")},
        {"state": "accepted", "quoted_status": wire.mastodon_status(8, QUOTED, account={"noindex": True})},
    ],
)
def test_a_quoted_status_that_is_not_for_everyone_is_not_context(quote):
    assert QUOTED not in read_clean(json_lines(STATUS | {"quote": quote}))[0].context


@pytest.mark.parametrize(
    "content",
    [
        "id,text,reply_to\n9,a,1.44E+18\n",
        json_lines({"id_str": "9", "text": "a", "entities": {}, "quoted_status_id": 1.44e18}),
    ],
)
def test_a_rounded_parent_is_reported_and_the_post_is_kept(content):
    [post], [(_, cause)] = read(content)
    assert (post.id, post.reply_to, post.quote_of) == ("9", None, None) and "parent's id" in cause


def test_context_is_bounded_and_is_enough_for_a_post():
    row = {"id": "1", "context": "\n".join(f"{number} {'x' * 5000}" for number in range(50))}
    [post] = read_clean(json_lines(row))
    assert list(map(len, post.context.split("\n"))) == [MAX_CONTEXT_LINE] * MAX_CONTEXT_LINES
    assert parse_message(json.dumps(row).encode(), Post) == [post] and notes_on(json_lines(row)) == []


def test_a_spreadsheets_row_of_sums_is_no_post():
    assert read_clean("id,text,likes\nTotal,Oh,5\nTotal,,5\n") == [Post("Total", "Oh", likes=5)]


def test_counts_are_read_as_people_write_them():
    assert {
        *map(count_of, [1200, 1200.0, "1200", "1200.0", "1,200", "1.200", "1 200", "1.2K", "1.2E+03", "1,2 mil"])
    } == {1200}
    assert {*map(count_of, [True, -1, 1.5, "many", "1.5", 10**30, "9" * 5000, [1]])} == {None}


@pytest.mark.parametrize("field", [{"context": None}, {"reply_to": 7}, {"likes": "5"}, {"permalink": 1}])
def test_a_field_of_the_wrong_type_is_refused_in_python(field):
    with pytest.raises(InputError, match=f"{next(iter(field))} must be"):
        check_records([Post("1", **field)], Post)


@pytest.mark.parametrize("between", [0, 6000])
def test_a_parent_is_renamed_with_its_post_when_files_share_ids(tmp_path, between):
    def rows(words, numbers):
        return [{"id": number, "text": f"{words}{number}", "author": words} for number in numbers]

    early, late = ({"id": name, "text": "Oh", "reply_to": 9, "quote_of": 1} for name in ("early", "late"))
    files = {
        "a": [*rows("ferry", range(10)), early | {"id": "own"}],
        "b": [*rows("storm", range(5)), early, *rows("storm", range(10, 10 + between)), *rows("storm", [9]), late],
    }
    for name, records in files.items():
        (tmp_path / name).write_text(json_lines(*records))
    posts = read_clean(
        CliRunner().invoke(newsecho, ["read", "--posts", *(str(tmp_path / name) for name in files)]).stdout
    )
    texts = {post.id: post.text for post in posts}
    assert {post.id: (texts[post.reply_to], texts[post.quote_of]) for post in posts if post.reply_to} == {
        "own": ("ferry9", "ferry1"),
        "early": ("storm9", "storm1"),
        "late": ("storm9", "storm1"),
    }
