"""Each network's reposts, from its records to the monitor's figures."""

import pytest

from newsecho.monitor.digest import top_posts
from newsecho.monitor.mention import Mention
from newsecho.monitor.people import People
from tests.formats import wire
from tests.formats.harness import json_lines, read_clean

TEXT = "Ferries stop"


def on_x(counted):
    first = wire.x_post("1", TEXT, author_id="1", public_metrics={"retweet_count": counted})
    others = [("2", "retweeted", "RT @a: Fer…"), ("3", "retweeted", "RT @a: Fer…"), ("4", "quoted", "At last")]
    return [
        {"data": first},
        *(
            {"data": wire.x_post(number, text, author_id=number, referenced_tweets=[{"type": kind, "id": "1"}])}
            | ({"includes": {"tweets": [first]}} if number != "2" else {})
            for number, kind, text in others
        ),
    ]


def on_mastodon(counted):
    first = wire.mastodon_status(1, TEXT, reblogs_count=counted)
    quote = {"state": "accepted", "quoted_status": first}
    boosts = [wire.mastodon_status(number, "", reblog=first, account={"acct": f"u{number}"}) for number in (2, 3)]
    return [first, *boosts, wire.mastodon_status(4, "At last", quote=quote, account={"acct": "u4"})]


def on_bluesky():
    reposts = [wire.bluesky_repost("r", wire.bluesky_uri(1), did=f"did:plc:{name}") for name in "bc"]
    quote = wire.bluesky_commit("q", "At last", did="did:plc:d", embed={"record": {"uri": wire.bluesky_uri(1)}})
    return [wire.jetstream_frame(event, 1) for event in (wire.bluesky_commit("1", TEXT), *reposts, quote)]


def mentions_of(records):
    return [
        Mention(n, n, post.author, post_id=post.id, text=post.text, quote_of=post.quote_of, reposts=post.reposts)
        for n, post in enumerate(read_clean(json_lines(*records)), 1)
    ]


@pytest.mark.parametrize(
    ("records", "reposts"),
    [(on_x(0), 2), (on_x(2), 2), (on_x(9), 9), (on_mastodon(0), 2), (on_mastodon(2), 2), (on_bluesky(), 2)],
)
def test_a_repost_counts_once_and_not_as_a_quote(records, reposts):
    mentions = mentions_of(records)
    person = People(mentions).person(mentions[:1])
    assert (person.quotes, person.reposts, person.drew) == (1, reposts, reposts + 1)


@pytest.mark.parametrize(("rival", "leads"), [(2, False), (4, True)])
def test_authors_are_ranked_by_that_count(rival, leads):
    mentions = [*mentions_of(on_x(2)), Mention(9, 9, "rival", post_id="9", reposts=rival)]
    assert (People(mentions).ranked("drew")[0] == "rival") == leads


def test_a_tables_retweet_does_not_draw_the_originals_reposts():
    rows = [{"id": 1, "text": f"RT @ana: {TEXT}", "user": "bo"}, {"id": 2, "text": TEXT, "user": "ana"}]
    mentions = mentions_of(row | {"retweet_count": 9} for row in rows)
    assert [People(mentions).person([one]).reposts for one in mentions] == [0, 9]


def test_a_repost_with_no_text_is_no_top_post():
    assert {mention.text for mention in top_posts(mentions_of(on_bluesky()))} == {TEXT, "At last"}
