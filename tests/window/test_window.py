import math
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest

from newsecho import Article, Matcher, Post, Reason, Settings
from newsecho.retrieval.bm25 import by_terms
from newsecho.retrieval.means import by_means
from newsecho.retrieval.queries import make_queries, mean_vectors
from newsecho.text.terms import term_of
from newsecho.window.indexer import Indexer
from newsecho.window.log import Upsert
from tests.invented import SAMPLE_NEWS, SAMPLE_POSTS, START, Inventor, matcher_of

HOUR = timedelta(hours=1)


def churned(model, seed):
    """A matcher after random adds, copies, edits, deletions and expiries, and the entries that it should hold."""
    invent, held = Inventor(model, seed), {}
    matcher = Matcher(model, Settings(min_score=0, top=3, window=20 * HOUR), keep=40 * HOUR)
    for step in range(60):
        batch = []
        for _ in range(invent.draw.randint(1, 15)):
            name, article = f"a{invent.draw.randrange(400)}", invent.article("")
            if batch and invent.draw.random() < 0.15:
                article = invent.draw.choice(batch)
            published = invent.draw.choice([None, *[START + step * HOUR] * 9])
            batch.append(Article(name, article.title, article.text, published, deleted=invent.draw.random() < 0.15))
        entries = matcher.indexer.index(batch)
        matcher.window.apply(entries)
        held.update((entry.id, entry) for entry in entries)
    entries = [entry for entry in held.values() if isinstance(entry, Upsert)]
    return (
        matcher,
        entries,
        invent.posts([entry.article for entry in entries], 80, 70) + invent.posts([invent.article("")], 20),
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_churned_window_answers_like_a_fresh_one(model, seed):
    matcher, entries, posts = churned(model, seed)
    fresh = Matcher(matcher.setup)
    fresh.window.apply(reversed(entries))
    assert matcher.window.expired_through > 0
    assert len(matcher.window) == len(entries)
    assert matcher.match(posts) == fresh.match(posts) != []


@pytest.mark.parametrize("seed", range(2))
def test_retrieval_equals_brute_force_over_the_eligible_articles(model, seed):
    matcher, entries, posts = churned(model, seed)
    window, batch, places = matcher.window, matcher.pipeline.embedded(posts), np.arange(len(posts))
    queries = make_queries(batch, window, 20 * HOUR)
    slots, scores = by_terms(window.arrays(), queries, places, 3)
    means = mean_vectors(queries, places)
    nearest = by_means(window, queries, places, means, 1000)
    texts = {entry.id: entry.words.split() for entry in entries}
    mean_length = np.mean([len(words) for words in texts.values()])
    for place, post in enumerate(posts):
        tokens = batch.tokens[batch.offsets[place] : batch.offsets[place + 1]]
        idf = {batch.terms[token]: queries.words.idf[token] for token in reversed(tokens)}
        bm25, members = {}, {}
        for entry in entries:
            age = post.created_at and entry.article.published and post.created_at - entry.article.published
            if age is None or -2 * HOUR <= age <= 20 * HOUR:
                words = texts[entry.id]
                counts = Counter(map(term_of, words + 2 * words[: entry.title_length]))
                saturation = 1.2 * (0.25 + 0.75 * min(len(words) / mean_length, 3))
                score = sum(weight * 2.2 * counts[term] / (counts[term] + saturation) for term, weight in idf.items())
                bm25[entry.story_id] = max(score, bm25.get(entry.story_id, 0))
                mean = window.leads.means[window.slot_of(entry.id)]
                signs_apart = np.count_nonzero((mean > 0) != (means[place] > 0))
                members.setdefault(entry.story_id, []).append((signs_apart, entry.id, means[place] @ mean))
        cosines = {story: min(some)[2] for story, some in members.items()}
        assert scores[place] == pytest.approx(sorted(bm25.values(), reverse=True)[:3], rel=0.03, abs=0.1)
        assert [bm25[window[slot].story_id] for slot in slots[place] if slot >= 0] == pytest.approx(
            scores[place][slots[place] >= 0], rel=0.03, abs=0.1
        )
        found = [cosines[window[slot].story_id] for slot in nearest[place] if slot >= 0]
        assert found == pytest.approx(sorted(cosines.values(), reverse=True), abs=1e-5)


def test_document_frequencies_count_live_stories(model):
    matcher, entries, _ = churned(model, 5)
    pairs = {(term_of(word), entry.story_id) for entry in entries for word in entry.words.split()}
    expected, terms = Counter(term for term, _ in pairs), matcher.window.terms
    assert len(terms.vocabulary) == len(expected)
    assert terms.arrays().story_counts[terms.vocabulary.find(list(expected))].tolist() == list(expected.values())


def array_bytes(value):
    return sum(map(array_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def test_thirty_days_through_a_two_day_window_stay_level(model):
    invent, matcher, sizes = Inventor(model), matcher_of(model, [], keep=48 * HOUR, min_score=0), []
    for hour in range(0, 30 * 24, 4):
        now = START + hour * HOUR
        news = [Article(f"{hour}-{n}", invent.text(7), f"{invent.text(40)} code{hour}x{n}", now) for n in range(12)]
        matcher.add_news(news)
        assert all(now - match.published <= 49 * HOUR for match in matcher.match_text(invent.text(9)))
        sizes.append(array_bytes(matcher.window.arrays()))
    assert len(matcher.window) == len(matcher.indexer) == 13 * 12
    assert max(sizes[-40:]) <= 1.25 * max(sizes[20:60])


@pytest.mark.parametrize("now", [None, START + 12 * HOUR, START + timedelta(days=400)])
def test_an_article_from_the_far_future_does_not_empty_the_window(model, now):
    matcher = matcher_of(model, SAMPLE_NEWS, keep=48 * HOUR)
    matcher.add_news([Article("wrong", "Harbour reopens", published=START.replace(year=2099))], now)
    assert len(matcher.window) == len(SAMPLE_NEWS) + 1
    assert matcher.match(SAMPLE_POSTS[:1])[0].article_id == "flood"


def test_in_a_stream_an_undated_article_takes_its_first_arrival_time():
    indexer = Indexer(48 * HOUR)
    first, edit = (
        indexer.index([Article("a", title)], START + hours * HOUR)[0] for hours, title in enumerate(["One", "Two"])
    )
    assert first.article.published == edit.article.published == START


def test_a_post_whose_articles_expired_is_told_so(model):
    later = [Article(f"later{n}", "Harbour reopens", published=START + 200 * HOUR) for n in range(5)]
    matcher = matcher_of(model, SAMPLE_NEWS + later, keep=48 * HOUR)
    assert matcher.decide(SAMPLE_POSTS[:1]).reason(0) == Reason.TOO_OLD


@pytest.mark.parametrize(
    ("hours", "eligible"), [(-2.01, False), (-2, True), (48, True), (48.01, False), (math.nan, True)]
)
def test_eligibility_is_tested_before_the_cut(model, hours, eligible):
    flood = SAMPLE_NEWS[0]
    post = Post("p", SAMPLE_POSTS[0].text, None if math.isnan(hours) else flood.published + hours * HOUR)
    # Better matches than the eligible article, and enough to fill any list of candidates.
    invent = Inventor(model)
    old = [Article(f"old{n}", f"{post.text} {invent.text(5)}", invent.text(40), START - 900 * HOUR) for n in range(60)]
    found = matcher_of(model, [*(old if post.created_at else []), flood], min_score=0).match([post])
    assert [match.article_id for match in found] == ["flood"] * eligible
    assert [match.led_by for match in found] == [7200 if hours == -2 else None] * eligible
