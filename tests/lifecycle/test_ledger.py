"""The ledger alone, on decisions that are made up."""

import contextlib
import json
import random
from datetime import timedelta
from itertools import chain

import numpy as np
import pytest
from msgspec.structs import replace

from newsecho.batches.kinds import Decisions, Reason, Tally
from newsecho.core.records import Match, Post, stable_id
from newsecho.stages.changes import Closed, Deleted, Matched, Unmatched
from newsecho.stages.ledger import Ledger
from newsecho.stages.seen import SeenPosts
from newsecho_services.drivers.watch.time_order import TimeOrder
from tests.lifecycle.history import Lifecycle
from tests.services.stream import START


def decided(posts, reason=Reason.LOW_SCORE):
    """A post whose text is a capital letter matches the article of that name."""
    matches = {
        place: [Match(stable_id(post.id, post.text), post.id, post.text, "s", 0.9, 0.5, "text", "", None, "m", ())]
        for place, post in enumerate(posts)
        if post.text.isupper()
    }
    reasons = [Reason.MATCHED if place in matches else reason for place in range(len(posts))]
    return Decisions(posts, np.array(reasons, np.uint8), matches, Tally())


def random_records(seed, count=400):
    draw, sent = random.Random(seed), []
    for minute in range(count):
        kind, number, now = draw.random(), draw.randrange(minute // 3 + 1), START + timedelta(minutes=minute)
        # Some posts are dated ahead of their account's closing, and some not at all.
        made = START + timedelta(minutes=3 * number + 20) if number % 5 else None
        post = Post(f"p{number}", draw.choice("ABCxyz"), made, author=f"a{number % 11}")
        if kind < 0.04:
            post = Post(post.id, deleted=True)
        elif kind < 0.06:
            post = Post("", "", now if kind < 0.058 else None, author=post.author, deleted=True)
        elif kind < 0.15:
            post = replace(post, edited_at=now - timedelta(minutes=draw.randrange(200)))
        elif kind < 0.35 and sent:
            post = draw.choice(sent)
        sent.append(post)
    return sent


@pytest.mark.parametrize("seed", range(20))
def test_subscribers_and_followers_end_where_the_plain_rules_do_whatever_the_batches_and_restarts(seed):
    records, draw, reference = random_records(seed), random.Random(seed), Lifecycle()
    ledger, stored, subscribed, followed = Ledger(1000, journal=True), {}, {}, {}
    while records:
        batch, records = records[: (size := draw.choice([1, 3, 40]))], records[size:]
        settled = ledger.settle(decided(batch))
        subscribed |= {record.id: record for record in settled.records}
        for change in settled.changes:
            if isinstance(change, Closed):
                followed = {key: post for key, post in followed.items() if not change.takes(post)}
            elif isinstance(change, Deleted):
                followed.pop(change.post_id, None)
            else:
                followed[change.post.id] = change.post
        for record in batch:
            reference.read(record)
        assert followed == reference.standing
        assert {(one.post_id, one.article_id) for one in subscribed.values() if isinstance(one, Match)} == {
            (post.id, post.text) for post in reference.standing.values() if post.text.isupper()
        }

        # As a compacted topic keeps them: each fact's last value, in the order of writing.
        for fact, value in json.loads(json.dumps(list(ledger.facts.take_journal()))):
            stored.pop(tuple(fact), None)
            stored[tuple(fact)] = None if value is None else tuple(value)
        if draw.random() < 0.3:
            ledger = Ledger(1000, journal=True)
            for fact, value in stored.items():
                ledger.facts.restore(fact, value)


def test_only_what_changed_is_passed_on():
    ledger, post = Ledger(), Post("p", "A", START, author="ana")
    edit, closing = replace(post, text="x"), Post("", "", START + timedelta(hours=1), author="ana", deleted=True)
    late = replace(post, id="late")
    changes = ledger.settle(decided([post, edit, post, closing, closing, late, *[Post("q", deleted=True)] * 2])).changes
    assert [type(change) for change in changes] == [Matched, Unmatched, Closed, Deleted]
    assert [change.edited for change in changes[:2]] == [False, True]


@pytest.mark.parametrize("text", ["A", "x"])
def test_followers_learn_that_an_edit_with_no_date_has_gone_with_its_account(text):
    closing, reopened = Post("", "", START, author="ana", deleted=True), START + timedelta(hours=1)
    post = Post("p", text, reopened, author="ana")
    settled = Ledger().settle(decided([closing, post, Post("p", "B", author="ana"), post]))
    assert settled.changes[2:] == [Deleted("p")]


def test_a_closing_that_is_out_of_order_goes_by_the_dates_alone():
    dates = {"before": START - timedelta(hours=1), "undated": None, "after": START + timedelta(hours=1)}
    posts = [Post(f"{name} {text}", text, date, author="ana") for name, date in dates.items() for text in "Ax"]
    ledger = Ledger()
    *_, closed = ledger.settle(
        decided([*posts, Post("", "", START, None, "ana", deleted=True, arrived_at=START)])
    ).changes
    assert list(ledger.facts.matched) == ["after A"]
    assert [post for post in posts if not closed.takes(post)] == posts[4:]
    assert [change.post for change in ledger.follow(posts) if not isinstance(change, Deleted)] == posts[4:]


def test_a_late_edit_takes_the_match_away_and_a_late_repeat_does_not():
    ledger, post = Ledger(capacity=64), Post("p", "A")
    ledger.settle(decided([post]))
    ledger.settle(decided([Post(f"other-{number}", "x") for number in range(1000)]))
    late = decided([post], Reason.TOO_OLD)
    late.matches, late.reasons[0] = {}, Reason.TOO_OLD
    assert ledger.settle(late)[1:3] == ([], [])

    _, [retraction], [change], _ = ledger.settle(decided([replace(post, text="x")], Reason.TOO_OLD))
    assert (retraction.retracted, change.edited) == (True, True)
    assert ledger.settle(decided([post])).decisions.reason(0) == Reason.SUPERSEDED


def test_an_edit_with_a_time_can_bring_back_an_earlier_text():
    posts = [Post("p", "A"), Post("p", "B", edited_at=START), Post("p", "A", edited_at=START + timedelta(minutes=1))]
    assert Ledger().settle(decided(posts)).records[-1].article_id == "A"


@pytest.mark.parametrize("seed", range(5))
def test_the_posts_seen_are_the_latest_and_their_stored_pages_stay_few(seed):
    draw, seen, pages, first = random.Random(seed), SeenPosts(200), {}, {}
    for _ in range(60):
        ids = [draw.randrange(600) * 320 + draw.randrange(2) for _ in range(draw.choice([1, 7, 64, 400]))]
        digests, end = [draw.getrandbits(64) for _ in ids], seen.end
        for post, digest, number, is_new, known in zip(ids, digests, *seen.add(ids, digests), strict=True):
            if is_new:
                assert post not in first or first[post][0] < end - 200
                first[post], end = (end, digest), end + 1
            assert (number, known) == first[post]
        for name, page in seen.take_pages():
            pages.pop(name, None)
            pages[name] = page
        if draw.random() < 0.5:
            seen = SeenPosts(200)
            for page in pages.values():
                seen.restore(page)
    assert len(pages) <= 5


@pytest.mark.parametrize("seed", range(20))
def test_a_replay_in_order_of_time_leaves_the_posts_that_the_order_of_the_file_does(seed):
    records, in_file_order, in_time_order = random_records(seed), Lifecycle(), Lifecycle()
    with contextlib.closing(TimeOrder()) as order:
        order.add(records)
        for reference, ordered in ((in_file_order, records), (in_time_order, chain(*order.batches()))):
            for record in ordered:
                reference.read(record)
    assert in_time_order.standing == in_file_order.standing
