"""Replies and quotes in the ledger, on decisions that are made up."""

import json
import random
from datetime import timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.errors import InputError
from newsecho.core.iteration import batched
from newsecho.core.records import Match, Post, Retraction, WordPair, stable_id
from newsecho.stages.changes import Closed, Deleted, Matched, Unmatched
from newsecho.stages.final import final_outcomes
from newsecho.stages.inheritance import LEVELS, Inheritance
from newsecho.stages.ledger import Ledger
from newsecho.stages.threads import Offers
from tests.lifecycle.history import Lifecycle, with_inherited
from tests.lifecycle.test_ledger import random_records
from tests.services.stream import START

RULE, HOUR = Inheritance(timedelta(hours=48), 0.5), timedelta(hours=1)
SCORES = {"A": 0.9, "B": 0.8, "C": 0.7, "x": 0.3, "y": 0.2, "z": 0.1}


def match_of(post, **fields):
    """A post whose text or context is one of those letters has the article of that name as its best candidate."""
    name, pairs = post.context or post.text, (WordPair("a", "b", 1, 0),)
    match = Match(stable_id(post.id, name), post.id, name, "s", SCORES.get(name, -1), 0.5, "text", "", None, "m", pairs)
    return replace(match, **fields)


def decided(posts, min_score=0.5, **fields):
    best = [match_of(post, **fields) for post in posts]
    matches = {place: [match] for place, match in enumerate(best) if match.score >= min_score}
    reasons = [Reason.MATCHED if place in matches else Reason.LOW_SCORE for place in range(len(posts))]
    return Decisions(list(posts), np.array(reasons, np.uint8), matches, Tally())


def standing(records):
    last = {record.id: record for record in records}.values()
    return {one.post_id: (one.article_id, one.via, one.score) for one in last if isinstance(one, Match)}


def threaded_records(seed, count=400):
    """With chains, cycles, and parents that come late or never."""
    draw, parents = random.Random(seed), {}
    for number in range(count):
        near = [f"p{number + draw.choice([-3, -1, -1, -1, 0, 1, 2])}" for _ in range(2)]
        parents[f"p{number}"] = draw.choice([(None, None), (near[0], None), (near[0], None), (None, near[1]), near])
    records = [
        post if post.deleted else replace(post, reply_to=parents[post.id][0], quote_of=parents[post.id][1])
        for place, post in enumerate(random_records(seed, count))
        if post.id or (place % 2 and post.created_at)
    ]
    # Most say nothing firm, so that chains are long.
    return [replace(post, text=post.text.lower()) if post.id[-1:] in "1235679" else post for post in records]


def expected(records):
    reference = Lifecycle()
    for record in records:
        reference.read(record)
    posts = list(reference.standing.values())
    matches = with_inherited(posts, {post.id: match_of(post) for post in posts if post.text.isupper()})
    return {post_id: (match.article_id, match.via, match.score) for post_id, match in matches.items()}


def store(ledger, stored):
    """As a compacted topic keeps them: each fact's last value, in the order of writing."""
    for fact, value in json.loads(json.dumps(list(ledger.facts.take_journal()))):
        stored.pop(tuple(fact), None)
        stored[tuple(fact)] = None if value is None else tuple(value)
    return stored


def restored(stored, inheritance=RULE):
    ledger = Ledger(4000, journal=True, inheritance=inheritance)
    for fact, value in stored.items():
        ledger.facts.restore(fact, value)
    return ledger


@pytest.mark.parametrize("partitions", [1, 3])
@pytest.mark.parametrize("seed", range(12))
def test_ledgers_that_share_offers_end_where_the_plain_rules_do_whatever_the_batches_and_restarts(seed, partitions):
    records, draw, stored = threaded_records(seed), random.Random(seed), [{} for _ in range(partitions)]
    sent, followed, done = [], {}, 0

    def start():
        ledgers, offers = [restored(facts) for facts in stored], Offers()
        for ledger in ledgers:
            ledger.threads.join(offers)
        return ledgers

    def take(settled):
        sent.extend(settled.records)
        for change in settled.changes:
            if isinstance(change, Matched):
                followed[change.post.id] = change.matches
            elif not isinstance(change, Closed):
                followed.pop(change.post_id if isinstance(change, Deleted) else change.post.id, None)

    ledgers = start()
    while batch := records[done : done + draw.choice([1, 3, 40])]:
        done += len(batch)
        for number, ledger in enumerate(ledgers):
            own = [post for post in batch if not post.id or int(post.id[1:]) % partitions == number]
            take(ledger.settle(decided(own), most=draw.choice([0, 2, 1000])))
            store(ledger, stored[number])
        # Some replies are still due.
        if draw.random() < 0.3:
            ledgers = start()
        while any(ledger.threads.due for ledger in ledgers):
            take(draw.choice(ledgers).catch_up(most=2))
        assert (
            standing(sent) == standing(match for one in followed.values() for match in one) == expected(records[:done])
        )
    assert {"reply", "quote"} & {one.via for one in sent if isinstance(one, Match)}


@pytest.mark.parametrize("seed", range(12))
def test_any_threshold_up_to_the_default_gives_the_output_of_no_threshold_cut(seed):
    posts = threaded_records(seed)
    whole = standing(Ledger(inheritance=RULE).settle(decided(posts, 0)).records)
    assert {via for _, via, score in whole.values() if score < 0.5} > {"text"}
    for least in (0.15, 0.25, 0.5):
        cut = standing(Ledger(inheritance=RULE).settle(decided(posts, least)).records)
        assert cut == {post_id: match for post_id, match in whole.items() if match[2] >= least}


@pytest.mark.parametrize("min_score", [0, 0.5])
@pytest.mark.parametrize("seed", range(8))
def test_withheld_replies_come_once_in_any_order_and_nothing_is_retracted(seed, min_score):
    posts = list({post.id: post for post in threaded_records(seed) if not post.deleted}.values())
    plain = Ledger(inheritance=RULE).settle(decided(posts, min_score)).records
    random.Random(seed).shuffle(posts)
    ledger = Ledger(inheritance=RULE)
    finals = list(final_outcomes(ledger.settle(decided(some, min_score)) for some in batched(posts, 7)))
    records = [record for final in finals for record in final.records]
    assert standing(records) == standing(plain)
    assert len(records) == len(standing(records))
    assert sorted(post.id for final in finals for post in final.decisions.posts) == sorted(post.id for post in posts)
    assert records == [match for final in finals for matches in final.decisions.matches.values() for match in matches]


@pytest.mark.parametrize("capacity", [3, 1000])
@pytest.mark.parametrize("seed", range(8))
def test_withholding_loses_no_edit_or_deletion(seed, capacity):
    records, ledger = threaded_records(seed), Ledger(inheritance=RULE)
    finals = final_outcomes((ledger.settle(decided(some)) for some in batched(records, 9)), capacity)
    assert standing(record for final in finals for record in final.records) == expected(records)


def test_withheld_replies_are_given_before_an_error_is_raised():
    def batches():
        yield Ledger(inheritance=RULE).settle(decided([Post("p", "A"), Post("r", reply_to="p")]))
        raise InputError("unreadable")

    finals = final_outcomes(batches())
    assert [record.post_id for record in next(finals).records] == ["p", "r"]
    with pytest.raises(InputError):
        next(finals)


def test_an_inherited_match_has_its_parents_score_and_nothing_of_its_parents_words():
    posts = [Post("p", "A", START), Post("r", "so true", START - HOUR, reply_to="p")]
    ledger = Ledger(inheritance=replace_rule(include_text=True))
    parent, reply = ledger.settle(decided(posts, published=START, text="A", alignment="v1")).records
    own = {"id": stable_id("r", "A"), "post_id": "r", "via": "reply", "text": "so true", "led_by": 3600}
    assert reply == replace(parent, **own, wmd=None, explanation=(), alignment=None)


def replace_rule(**changes):
    return Inheritance(**vars(RULE) | changes)


def test_a_chain_stops_at_the_limit_and_a_match_of_its_own_starts_another():
    chain = [Post(f"p{n}", "A" if n in (0, 7) else "", reply_to=f"p{n - 1}") for n in range(14)]
    found = standing(Ledger(inheritance=RULE).settle(decided(chain[::-1])).records)
    assert found.keys() == {f"p{start + level}" for start in (0, 7) for level in range(LEVELS + 1)}


@pytest.mark.parametrize(
    ("hours", "until", "window", "inherits"),
    [(47, None, 48, True), (49, None, 48, False), (-3, None, 48, False), (70, 24, 48, True), (999, None, None, True)],
)
def test_a_reply_must_itself_be_in_the_articles_window(hours, until, window, inherits):
    posts = [Post("p", "A", START), Post("r", "", START + hours * HOUR, reply_to="p"), Post("undated", reply_to="p")]
    decisions = decided(posts, published=START, published_until=until and START + until * HOUR)
    found = standing(Ledger(inheritance=replace_rule(window=window and window * HOUR)).settle(decisions).records)
    assert ("r" in found, "undated" in found) == (inherits, True)


def test_followers_learn_when_a_parent_took_the_match_away():
    replies = [Post(name, "", START + hours * HOUR, reply_to="p") for name, hours in (("before", 1), ("after", 3))]
    deletion = Post("p", created_at=START + 2 * HOUR, deleted=True)
    changes = Ledger(inheritance=RULE).settle(decided([Post("p", "A", START), *replies, deletion])).changes
    assert changes[-2:] == [
        Unmatched(replies[0], Reason.LOW_SCORE, True, b"", True, deletion.created_at.timestamp()),
        Unmatched(replies[1], Reason.LOW_SCORE, False, b"", True),
    ]


def test_a_repeat_that_scores_much_the_same_does_not_send_its_replies_again():
    ledger, post = Ledger(inheritance=RULE), Post("p", "A")
    ledger.settle(decided([post, Post("r", reply_to="p")]))
    assert [one.post_id for one in ledger.settle(decided([post], score=0.92)).records] == ["p"]
    assert [one.score for one in ledger.settle(decided([post], score=0.7)).records] == [0.7, 0.7]


@pytest.mark.parametrize("parent_first", [True, False])
def test_a_full_table_of_replies_pushes_out_neither_their_parent_nor_each_other(parent_first):
    ledger, parent = Ledger(4000, inheritance=RULE), [Post("p", "A")]
    replies = [Post(f"r{n}", reply_to="p") for n in range(1000)]
    chatter = [Post(f"c{n}", author=f"a{n}", reply_to=f"nobody{n}") for n in range(3000)]
    records = ledger.settle(decided([*(parent + replies if parent_first else replies + parent), *chatter])).records
    assert len(standing(records)) == 1001
    assert len(ledger.threads.by_parent) == 1001
    assert not standing(records + ledger.settle(decided([Post("p", deleted=True)])).records)


def test_a_reply_keeps_its_match_when_its_parent_is_forgotten_and_still_loses_it_with_the_parent():
    ledger, reply = Ledger(400, inheritance=RULE), Post("r", reply_to="p")
    ledger.settle(decided([Post("p", "A"), reply, *(Post(f"other{n}", "B") for n in range(200))]))
    assert ledger.threads.offers.get("p") is None
    assert standing(ledger.settle(decided([reply])).records).keys() == {"r"}
    assert ledger.settle(decided([Post("p", deleted=True)])).records[-1] == Retraction(stable_id("r", "A"), "r", "A")


def test_long_replies_are_fewer_and_a_huge_one_is_cut():
    ledger = Ledger(4000, inheritance=RULE)
    ledger.settle(decided([Post(f"r{n}", "w" * (900_000 if n == 99 else 40_000), reply_to="p") for n in range(100)]))
    assert len(ledger.threads.by_parent["p"]) == 25
    assert len(ledger.threads.reply("r99").post.text) == 2000


@pytest.mark.parametrize("how", ["deleted", "closed", "edited", "expired", "turned off"])
def test_no_text_of_a_reply_stays_stored_once_it_is(how):
    ledger, reply = Ledger(journal=True, inheritance=RULE), Post("r", "secret", author="ana", reply_to="p")
    ledger.expire(0, HOUR)
    ledger.settle(decided([reply]))
    ledger.expire(7000, HOUR)
    stored = store(ledger, {})
    assert "secret" in str(stored)
    ledger = restored(stored, None if how == "turned off" else RULE)
    ledger.expire(7300 if how == "expired" else 7000, HOUR)
    ends = {
        "deleted": Post("r", deleted=True),
        "closed": Post.account_deletion("ana"),
        "edited": replace(reply, text="x"),
    }
    ledger.settle(decided([ends[how]] if how in ends else []))
    assert "secret" not in str(store(ledger, stored))


def test_a_match_from_a_write_that_was_cut_short_is_retracted_though_the_reply_does_not_come_again():
    ledger = Ledger(inheritance=RULE)
    ledger.settle(decided([Post("r", reply_to="p")]))
    ledger.assume_sent("r", "A")
    assert ledger.catch_up().records == [Retraction(stable_id("r", "A"), "r", "A")]


def test_a_link_card_that_comes_later_is_no_edit_and_a_repeat_without_it_undoes_nothing():
    ledger, bare = Ledger(), Post("p", "look", likes=1)
    card, edit = replace(bare, context="A", likes=5), replace(bare, text="B")
    settled = ledger.settle(decided([bare, card, bare, replace(card, likes=9), edit, card]))
    assert [(type(one), one.edited) for one in settled.changes] == [
        (Unmatched, False),
        *[(Matched, False)] * 2,
        (Matched, True),
    ]
    assert settled.decisions.reason(2) == settled.decisions.reason(5) == Reason.SUPERSEDED
