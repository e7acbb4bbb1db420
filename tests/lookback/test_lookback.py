import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.core.records import Article, Post
from newsecho.core.settings import CHARACTERS_A_POST, LONGEST_POST
from newsecho.lookback.lookback import FIRST_NOMINEES, MOST_NOMINEES, Lookback
from newsecho.stages.matcher import Matcher
from newsecho.window.indexer import Indexer
from tests.monitor.made_up import at, decided, default_setup, said
from tests.monitor.scripted_day import CHATTER, DAM_POSTS, DAM_TEXT, DAM_TITLE, EARLY, scripted_day

WINDOW = timedelta(hours=48)
DAM = Article("dam", DAM_TITLE, DAM_TEXT, at(200), "https://news.example/item?id=7")


def nominees(lookback, article=DAM, among=None):
    lookback.nominate(Indexer().index([article]), among)
    return lookback.take()


def holding(*posts, **options):
    lookback = Lookback(WINDOW, **options)
    lookback.observe(decided(*posts), 0)
    return lookback


def look_back(news_before, posts, news_after):
    """The matches that the later news brings, and how many posts went through the stages again."""
    matcher, lookback, matches, sent = Matcher(default_setup()), Lookback(WINDOW), [], 0
    matcher.add_news(news_before)
    lookback.observe(matcher.ledger.settle(matcher.decide(posts)).decisions, 0)
    entries = matcher.indexer.index(news_after)
    matcher.window.apply(entries)
    lookback.nominate(entries)
    while again := lookback.take():
        settled = matcher.ledger.settle(matcher.decide(again))
        lookback.observe(settled.decisions, 0)
        matches, sent = matches + settled.records, sent + len(again)
    return matches, sent


def test_early_posts_match_in_match_and_by_looking_back_and_say_by_how_long_they_led():
    day = scripted_day()
    matcher = Matcher(default_setup())
    matcher.add_news([*day.other_news, day.wire_copies[0]])
    in_match = {one.post_id: one for one in matcher.match(day.morning) if one.article_id == "dam-0"}
    looked_back, _ = look_back(day.other_news, day.morning, day.wire_copies[:1])
    assert in_match.pop("early-deleted").retracted
    for matches in (in_match.values(), looked_back):
        assert {one.post_id: one.led_by / 60 for one in matches} == dict(zip(EARLY, [80, 65, 50, 35, 30], strict=True))
    assert [one.score for one in looked_back] == pytest.approx([in_match[one.post_id].score for one in looked_back])


def test_a_crowd_of_early_posts_is_matched_up_to_the_bound():
    crowd = [Post(f"p{n}", f"{DAM_POSTS[n % 3]} {'!' * (n % 100)}", at(150)) for n in range(MOST_NOMINEES + 200)]
    matches, sent = look_back([], crowd, [DAM])
    assert len({match.post_id for match in matches}) == sent == MOST_NOMINEES


def test_an_article_that_nobody_posted_about_sends_few_posts_however_many_share_a_word():
    posts = [Post(f"p{n}", f"{CHATTER} on Tuesday {'!' * (n % 200)}", at(150)) for n in range(2000)]
    assert look_back([], posts, [DAM]) == ([], FIRST_NOMINEES)


def test_the_right_posts_are_found_among_many():
    rng = random.Random(0)
    common = ["water", "people", "school", "winter", "power", *(f"word{n}" for n in range(300))]
    chatter = [Post(f"c{n}", " ".join(rng.sample(common, 9)), at(150)) for n in range(20_000)]
    wanted = [Post(f"w{n}", text, at(150)) for n, text in enumerate(DAM_POSTS)]
    assert set(nominees(holding(*chatter[:9000], *wanted, *chatter[9000:], capacity=15_000))[:3]) == set(wanted)


def test_only_eligible_posts_and_links_to_that_very_page_are_nominated():
    lookback = holding(
        Post("too early", DAM_POSTS[0], at(79)),
        Post("just in time", DAM_POSTS[0], at(80)),
        Post("link", "", at(150), urls=("http://www.news.example/item?utm_source=x&id=7",)),
        Post("other link", "", at(150), urls=("https://news.example/item?id=8",)),
    )
    assert [post.id for post in nominees(lookback)] == ["link", "just in time"]


@pytest.mark.parametrize("seed", range(8))
def test_held_posts_and_a_store_of_their_changes_equal_a_plain_model(seed):
    rng, capacity, keep = random.Random(seed), 20, 9
    lookback, truth, store = Lookback(None, timedelta(seconds=keep), capacity), {}, {}
    for now in range(80):
        truth = {key: held for key, held in truth.items() if held[0] >= now - keep}
        events = []
        for number in rng.sample(range(60), rng.choice([1, 3, 8, 45] if now % 9 == 0 else [1, 3])):
            post, match = said(f"p{number}", 0, f"a{number % 7}", f"kestrel {number} take{rng.randrange(2)}")
            gone = [(post, match), Post(post.id, deleted=True), Post.account_deletion(post.author)]
            events.append(event := rng.choices([post, *gone], [16, 2, 2, 1])[0])
            if event is not post or truth.get(post.id, (0, None))[1] != post:
                truth.pop(post.id, None)
            if event is post:
                truth.setdefault(post.id, (now, post))
            elif event is gone[2]:
                truth = {key: held for key, held in truth.items() if held[1].author != post.author}
        changes = lookback.observe(decided(*events), now)
        store |= {row.number: row for row in changes.added}
        store = {key: row for key, row in store.items() if key >= changes.first and key not in changes.removed}

        # Holes take up room, so the ring holds the newest posts: at least those of its last `capacity` numbers.
        held = [row.post for row in store.values()]
        assert held == [post for _, post in truth.values()][len(truth) - len(held) :]
        assert len(held) == len(truth) or lookback.held.end - lookback.held.first == capacity
        truth = {post.id: truth[post.id] for post in held}
        restored = Lookback(None, timedelta(seconds=keep), capacity)
        restored.restore(list(store.values()))
        assert (
            set(nominees(restored))
            == set(lookback.held.sharing({"kestrel": 1}, range(10**6), (0, 1e12), 99))
            == set(held)
        )


def test_a_range_of_numbers_limits_the_search_across_the_rings_seam():
    lookback = holding(*(Post(f"p{n}", f"kestrel {n}") for n in range(14)), capacity=10)
    assert {post.id for post in nominees(lookback, among=range(8, 12))} == {"p8", "p9", "p10", "p11"}


def test_an_edit_that_overtakes_a_nominee_is_decided_again():
    post, match = said("p", 150, text=DAM_POSTS[0])
    lookback, edit = holding(post), replace(post, text=CHATTER)
    assert nominees(lookback) + nominees(lookback) == [post, post]
    lookback.observe(decided(post, edit), 0)
    assert lookback.take() == []
    lookback.observe(decided((post, match)), 0)
    assert lookback.take() == [edit]


def test_no_capacity_holds_nothing():
    assert nominees(holding(Post("p", DAM_POSTS[0]), capacity=0)) == []


@pytest.mark.parametrize("bulk", [{"text": "kestrel " * 1250}, {"urls": ("u" * 10_000,)}, {"author": "a" * 10_000}])
def test_long_posts_push_the_oldest_out_before_the_ring_is_full(bulk):
    lookback, store = Lookback(None, capacity=1000), {}
    posts = [replace(Post(f"p{n}", "kestrel"), **bulk) for n in range(300)]
    for start in range(0, len(posts), 60):
        changes = lookback.observe(decided(*posts[start : start + 60]), 0)
        store |= {row.number: row.post for row in changes.added}
    room = 1000 * CHARACTERS_A_POST // 10_000 - 1
    assert [post for post in posts if lookback.held.get(post.id)] == posts[-room:]
    assert [post for number, post in store.items() if number >= changes.first] == posts[-room:]

    # Deleted posts give their room back.
    lookback.observe(decided(*(Post(post.id, deleted=True) for post in posts[-10:]), *posts[:10]), 0)
    assert [post for post in posts if lookback.held.get(post.id)] == posts[:10] + posts[-room:-10]


def test_a_huge_post_is_not_held_and_pushes_none_out():
    short, edited = Post("short", DAM_POSTS[0]), Post("edited", DAM_POSTS[1])
    lookback = holding(short, edited, capacity=10)
    lookback.observe(decided(replace(edited, text=edited.text + " " * LONGEST_POST)), 0)
    assert nominees(lookback) == [short]
