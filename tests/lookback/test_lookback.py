import math
import random
from datetime import timedelta

import pytest
from msgspec.structs import replace

from newsecho.batches.kinds import Reason
from newsecho.core.records import Article, Match, Post
from newsecho.core.settings import CHARACTERS_A_POST, LONGEST_POST
from newsecho.lookback.lookback import FIRST_NOMINEES, Lookback
from newsecho.stages.changes import Closed, Deleted, Matched, Unmatched
from newsecho.stages.matcher import Matcher
from newsecho.stages.pipeline import Mode, Pipeline
from newsecho.stages.tokenize import Tokenize
from newsecho.text.terms import term_of
from newsecho.window.indexer import Indexer
from tests.monitor.made_up import at, default_setup
from tests.monitor.scripted_day import CHATTER, DAM_POSTS, DAM_TEXT, DAM_TITLE, EARLY, scripted_day

WINDOW = timedelta(hours=48)
DAM = Article("dam", DAM_TITLE, DAM_TEXT, at(200), "https://news.example/item?id=7")
STRIKE = Article("strike", "Rail strike halts trains across Vestland as drivers walk out", "", at(100))
CALLED_OFF = Article(
    "called-off",
    "Vestland rail strike called off after drivers accept pay deal",
    "The union called off the rail strike in Vestland after train drivers accepted a pay deal.",
    at(200),
    "https://news.example/called-off",
)


def unmatched(*posts, edited=False):
    batch = Tokenize().run(posts)
    keys = batch.term_keys(map(term_of, batch.words))
    return [Unmatched(post, Reason.LOW_SCORE, edited, own) for post, own in zip(posts, keys, strict=True)]


def nominees(lookback, article=DAM, among=None):
    lookback.nominate(Indexer().index([article]), among)
    return lookback.take()


def holding(*posts, **options):
    lookback = Lookback(WINDOW, **options)
    lookback.observe(unmatched(*posts), 0)
    return lookback


def held_of(lookback):
    return [lookback.held.get(number) for number in sorted(lookback.held.numbers.values())]


def look_back(news_before, posts, news_after):
    """Each post's last match before the later news, the matches that it brings, and how many posts went again."""
    matcher, lookback, matches, sent = Matcher(default_setup()), Lookback(WINDOW), [], 0
    pipeline = Pipeline(matcher.setup, matcher.window, Mode.LIVE)
    matcher.add_news(news_before)
    before = matcher.ledger.settle(pipeline.decide(posts))
    lookback.observe(before.changes, 0)
    entries = matcher.indexer.index(news_after)
    matcher.window.apply(entries)
    lookback.nominate(entries)
    while again := lookback.take():
        settled = matcher.ledger.settle(pipeline.decide(again))
        lookback.observe(settled.changes, 0)
        matches, sent = matches + [one for one in settled.records if isinstance(one, Match)], sent + len(again)
    assert lookback.first_unfinished() == math.inf
    return {one.post_id: one.article_id for one in before.records}, matches, sent


def test_early_posts_match_in_match_and_by_looking_back_and_say_by_how_long_they_led():
    day = scripted_day()
    matcher = Matcher(default_setup())
    matcher.add_news([*day.other_news, day.wire_copies[0]])
    in_match = {one.post_id: one for one in matcher.match(day.morning) if one.article_id == "dam-0"}
    looked_back = [one for one in look_back(day.other_news, day.morning, day.wire_copies[:1])[1] if one.led_by]
    assert in_match.pop("early-deleted").retracted
    for matches in (in_match.values(), looked_back):
        assert {one.post_id: one.led_by / 60 for one in matches} == dict(zip(EARLY, [80, 65, 50, 35, 30], strict=True))
    assert [one.score for one in looked_back] == pytest.approx([in_match[one.post_id].score for one in looked_back])


def test_a_late_article_wins_posts_that_had_matched_an_older_one():
    posts = [
        Post("link", f"{STRIKE.title} {CALLED_OFF.url}", at(150)),
        Post("text", "Vestland rail strike called off, train drivers accept the pay deal", at(150)),
        Post("stays", STRIKE.title, at(150)),
    ]
    before, after, _ = look_back([STRIKE], posts, [CALLED_OFF])
    assert before == dict.fromkeys(["link", "text", "stays"], "strike")
    assert before | {one.post_id: one.article_id for one in after} == {
        "link": "called-off",
        "text": "called-off",
        "stays": "strike",
    }


def test_every_post_that_links_is_matched_whichever_of_its_links_it_is():
    others = tuple(f"https://other.example/{number}" for number in range(6))
    crowd = [Post(f"p{n}", f"look {n}", at(150), urls=(*others[: n % 7], DAM.url)) for n in range(5000)]
    assert len({match.post_id for match in look_back([], crowd, [DAM])[1]}) == 5000


def test_a_post_is_matched_whose_link_leaves_out_what_the_outlets_articles_share():
    earlier = Article("e", "Library reopens", "", at(100), "https://news.example/view.php?no=6&ito=1490")
    later = replace(DAM, url="https://news.example/view.php?no=7&ito=1490")
    post = Post("p", "", at(150), urls=("https://news.example/view.php?no=7",))
    assert [match.via for match in look_back([earlier], [post], [later])[1]] == ["link"]


@pytest.mark.parametrize("texts", [3, 3000])
def test_a_burst_is_followed_to_its_end(texts):
    crowd = [Post(f"p{n}", f"{DAM_POSTS[n % 3]} https://t.example/{n % texts}", at(150)) for n in range(3000)]
    _, matches, sent = look_back([], crowd, [DAM])
    assert len({match.post_id for match in matches}) == sent == 3000


def test_an_article_that_nobody_posted_about_sends_few_posts_however_many_share_a_word():
    posts = [Post(f"p{n}", f"{CHATTER} on Tuesday {'!' * (n % 200)}", at(150)) for n in range(2000)]
    assert look_back([], posts, [DAM])[1:] == ([], FIRST_NOMINEES)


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
    # No more than an article nominates at once.
    rng, capacity, keep = random.Random(seed), FIRST_NOMINEES, 9
    lookback, truth, store = Lookback(None, timedelta(seconds=keep), capacity), {}, {}
    for now in range(80):
        truth = {key: held for key, held in truth.items() if held[0] >= now - keep}
        changes = []
        for number in rng.sample(range(60), rng.choice([1, 3, 8, 45] if now % 9 == 0 else [1, 3])):
            post = Post(f"p{number}", f"kestrel {number} take{rng.randrange(2)}", author=f"a{number % 7}")
            [decided] = unmatched(post, edited=truth.get(post.id, (0, post))[1] != post)
            changes.append(change := rng.choices([decided, Deleted(post.id), Closed(post.author, 0)], [16, 3, 1])[0])
            if change is not decided or decided.edited:
                truth.pop(post.id, None)
            if change is decided:
                truth.setdefault(post.id, (now, post))
            elif isinstance(change, Closed):
                truth = {key: held for key, held in truth.items() if held[1].author != post.author}
        stored = lookback.observe(changes, now)
        store |= {row.number: row for row in stored.added}
        store = {key: row for key, row in store.items() if key >= stored.first and key not in stored.removed}

        # Holes take up room, so the ring holds the newest posts: at least those of its last `capacity` numbers.
        held = [row.post for row in store.values()]
        assert held == held_of(lookback) == [post for _, post in truth.values()][len(truth) - len(held) :]
        assert len(held) == len(truth) or lookback.held.end - lookback.held.first == capacity
        truth = {post.id: truth[post.id] for post in held}
        restored = Lookback(None, timedelta(seconds=keep), capacity)
        restored.restore(list(store.values()))
        assert set(nominees(restored)) == set(nominees(lookback)) == set(held)


def test_a_range_of_numbers_limits_the_search_across_the_rings_seam():
    lookback = holding(*(Post(f"p{n}", f"kestrel {n}") for n in range(14)), capacity=10)
    assert {post.id for post in nominees(lookback, among=range(8, 12))} == {"p8", "p9", "p10", "p11"}


def test_a_nominee_that_is_deleted_on_its_way_leaves_its_turn_to_a_copy():
    first, copy = (Post(name, DAM_POSTS[0], at(150)) for name in ("first", "copy"))
    lookback = holding(first, copy)
    assert nominees(lookback) == [first]
    lookback.observe([Deleted("first")], 0)
    assert lookback.take() == [copy]


def test_an_edit_replaces_the_held_text_even_if_the_ledger_never_knew_the_first():
    lookback, edit = holding(Post("p", DAM_POSTS[0])), Post("p", DAM_POSTS[1])
    lookback.observe(unmatched(edit, edited=False), 0)
    assert nominees(lookback) == [edit]


def test_a_decision_that_was_under_way_when_the_article_came_does_not_end_its_burst():
    first, copy = (Post(name, DAM_POSTS[0], at(150)) for name in ("first", "copy"))
    lookback = holding(first, copy)
    lookback.nominate(Indexer().index([DAM]), place=7)
    assert lookback.take() == [first]
    lookback.observe(unmatched(first), 0, met=7)
    assert lookback.first_unfinished() == 7
    match = Match("id", first.id, DAM.id, "story", 0.9, 0.5, "text", DAM.title, DAM.url, "model", ())
    lookback.observe([Matched(first, [match])], 0, met=8)
    assert lookback.take() == [copy]


def test_a_closing_that_is_out_of_order_leaves_the_later_posts_held():
    posts = [Post(f"p{minute}", DAM_POSTS[0], at(minute), author="ana") for minute in (100, 150, 101, 151)]
    lookback = holding(*posts[:2])
    lookback.observe([*unmatched(*posts[2:]), Closed("ana", at(120).timestamp(), in_order=False)], 0)
    assert held_of(lookback) == posts[1::2]


def test_no_capacity_holds_nothing():
    assert nominees(holding(Post("p", DAM_POSTS[0]), capacity=0)) == []


def test_one_accounts_flood_does_not_push_out_the_posts_of_others():
    lookback = holding(early := Post("early", DAM_POSTS[0], author="ana"), capacity=3000)
    for start in range(0, 9000, 250):
        lookback.observe(unmatched(*(Post(f"p{start + n}", "buy this now", author="bot") for n in range(250))), 0)
    assert nominees(lookback) == [early]


@pytest.mark.parametrize("bulk", [{"text": "kestrel " * 1250}, {"urls": ("u" * 1940,) * 5}, {"lang": "a" * 10_000}])
def test_long_posts_push_the_oldest_out_before_the_ring_is_full(bulk):
    lookback, store = Lookback(None, capacity=1000), {}
    posts = [replace(Post(f"p{n}", "kestrel dam"), **bulk) for n in range(300)]
    for start in range(0, len(posts), 60):
        changes = lookback.observe(unmatched(*posts[start : start + 60]), 0)
        store |= {row.number: row.post for row in changes.added}
    room = 1000 * CHARACTERS_A_POST // 10_000 - 1
    assert held_of(lookback) == [post for number, post in store.items() if number >= changes.first] == posts[-room:]

    # Deleted posts give their room back.
    lookback.observe([*(Deleted(post.id) for post in posts[-10:]), *unmatched(*posts[:10])], 0)
    assert held_of(lookback) == posts[-room:-10] + posts[:10]


def test_a_huge_post_is_not_held_and_a_huge_link_is_cut_yet_still_matches():
    short, edited = Post("short", DAM_POSTS[0]), Post("edited", DAM_POSTS[1])
    lookback = holding(short, edited, capacity=10)
    lookback.observe(unmatched(replace(edited, text=edited.text + " " * LONGEST_POST), edited=True), 0)
    assert nominees(lookback) == [short]

    linking = Post("p", "", at(150), urls=(f"{DAM.url}&utm_source={'x' * 40_000}",))
    assert len(held_of(holding(linking))[0].urls[0]) == 2000
    assert [match.via for match in look_back([], [linking], [DAM])[1]] == ["link"]
